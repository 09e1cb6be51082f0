//! Layers: `:raw`, `:utf8`, `:crlf` and `:encoding(...)`.
//!
//! A layer that translates is a filter of the stream. The rest are only names that `PerlIO::get_layers` lists.

use super::channel::Content;
use super::encodings::{Encoding, LineEnds, Transcoder};
use super::{Channel, Handle, Mode};
use crate::runtime::perl::convert;
use crate::runtime::perl::errors;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::stream::{Buffering, Device};
use crate::runtime::{Flow, Host};
use crate::value::Str;

bitflags::bitflags! {
    /// What `-C` makes UTF-8. The values are those of `${^UNICODE}`.
    #[derive(Clone, Copy)]
    pub struct Unicode: u32 {
        const STDIN = 1;
        const STDOUT = 2;
        const STDERR = 4;
        const INPUT_FILES = 8;
        const OUTPUT_FILES = 16;
        const ARGUMENTS = 32;
        const ONLY_IN_UTF8_LOCALE = 64;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Unix,
    Buffer,
    Stdio,
    Variable,
    LineEnds,
    Encoding(Encoding),
}

impl Layer {
    pub(super) fn defaults(device: &Device) -> Vec<(Layer, Content)> {
        let layers: &[Layer] =
            if matches!(device, Device::Memory(_)) { &[Layer::Variable] } else { &[Layer::Unix, Layer::Buffer] };
        layers.iter().map(|layer| (*layer, Content::Bytes)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Layer::Unix => "unix",
            Layer::Buffer => "perlio",
            Layer::Stdio => "stdio",
            Layer::Variable => "scalar",
            Layer::LineEnds => "crlf",
            Layer::Encoding(_) => "encoding",
        }
    }

    pub fn argument(self) -> Option<String> {
        if let Layer::Encoding(encoding) = self { Some(encoding.name()) } else { None }
    }
}

/// Everything that may follow a colon.
pub const NAMES: &[&str] = &["raw", "utf8", "bytes", "pop", "crlf", "unix", "perlio", "stdio", "scalar", "encoding"];

/// Each layer from the device up, and whether it carries characters.
pub fn stack(channel: &Channel) -> impl Iterator<Item = (Layer, bool)> {
    let above = channel.layers.iter().skip(1).map(|(_, content_below)| *content_below).chain([channel.content]);
    channel.layers.iter().zip(above).map(|((layer, _), content)| (*layer, content != Content::Bytes))
}

/// One item of a list such as `:raw:utf8`.
pub enum Change {
    Push(Layer),
    Pop,
    Raw,
    Utf8,
    Bytes,
}

/// Gives nothing, after a warning, if a layer is unknown.
pub fn parse(host: &mut dyn Host, list: &Str) -> Flow<Option<Vec<Change>>> {
    let mut changes = Vec::new();
    for item in list.to_string().split([':', ' ', '\t', '\n']).filter(|item| !item.is_empty()) {
        let argument = item.strip_suffix(')').and_then(|item| item.split_once('('));
        changes.push(match (item, argument) {
            ("raw", _) => Change::Raw,
            ("utf8", _) => Change::Utf8,
            ("bytes", _) => Change::Bytes,
            ("pop", _) => Change::Pop,
            ("crlf", _) => Change::Push(Layer::LineEnds),
            ("unix", _) => Change::Push(Layer::Unix),
            ("stdio", _) => Change::Push(Layer::Stdio),
            ("perlio" | "scalar" | "mmap", _) => Change::Push(Layer::Buffer),
            (_, Some(("encoding", name))) => match Encoding::named(name) {
                Some(encoding) => Change::Push(Layer::Encoding(encoding)),
                None => return reject(host, libc::EINVAL, format!("Cannot find encoding \"{name}\"")),
            },
            (_, Some(("via", _))) => return Err(errors::unsupported(host, "the :via layer")),
            _ => return reject(host, libc::ENOENT, format!("Unknown PerlIO layer \"{item}\"")),
        });
    }
    Ok(Some(changes))
}

fn reject<T>(host: &mut dyn Host, errno: i32, message: String) -> Flow<Option<T>> {
    warnings::warn(host, Category::Layer, message)?;
    host.errno = errno;
    Ok(None)
}

pub fn apply(handle: &Handle, changes: Vec<Change>) {
    let Some(channel) = &mut *handle.channel.borrow_mut() else { return };
    for change in changes {
        match change {
            Change::Push(layer) => push(channel, layer),
            Change::Pop => pop(channel),
            Change::Utf8 if channel.is_wide() => {}
            Change::Utf8 => channel.content = Content::Characters,
            Change::Bytes => channel.content = Content::Bytes,
            Change::Raw => {
                while channel.layers.iter().any(|(layer, _)| matches!(layer, Layer::LineEnds | Layer::Encoding(_))) {
                    pop(channel);
                }
                channel.content = Content::Bytes;
            }
        }
    }
}

fn push(channel: &mut Channel, layer: Layer) {
    let (top, content_below) = (channel.layers.last().map(|(top, _)| *top), channel.content);
    match (layer, top) {
        (Layer::LineEnds, Some(Layer::LineEnds)) | (Layer::Buffer, Some(Layer::Buffer | Layer::Variable)) => return,
        (Layer::Unix | Layer::Stdio, _) => {
            channel.layers.retain(|(layer, _)| !matches!(layer, Layer::Unix | Layer::Buffer | Layer::Stdio));
            if layer == Layer::Unix {
                channel.stream.buffering = Buffering::None;
            }
        }
        (Layer::LineEnds, _) => channel.stream.push_filter(Box::<LineEnds>::default()),
        (Layer::Encoding(encoding), _) => {
            if !encoding.is_utf8() {
                channel.stream.push_filter(Box::new(Transcoder::new(encoding)));
            }
            channel.content = Content::CheckedCharacters;
        }
        (Layer::Buffer | Layer::Variable, _) => {}
    }
    channel.layers.push((layer, content_below));
}

fn pop(channel: &mut Channel) {
    let Some((layer, content_below)) = channel.layers.pop() else { return };
    channel.content = content_below;
    if layer == Layer::LineEnds || matches!(layer, Layer::Encoding(encoding) if !encoding.is_utf8()) {
        channel.stream.pop_filter();
    }
}

pub(super) fn copy(original: &Channel, copy: &mut Channel) {
    let translating = original.layers.iter().filter(|(layer, _)| matches!(layer, Layer::LineEnds | Layer::Encoding(_)));
    translating.for_each(|(layer, _)| push(copy, *layer));
    copy.content = original.content;
}

/// The keys under which `use open` keeps the layers for input and for output.
pub(super) const DEFAULT_HINTS: [&str; 2] = ["open<", "open>"];

/// The layers that `use open` or `-C` gives to a file that is opened with none.
pub fn apply_defaults(host: &mut dyn Host, handle: &Handle, mode: Mode) -> Flow<()> {
    let (key, switch) = match mode {
        Mode::Read | Mode::Update => (DEFAULT_HINTS[0], Unicode::INPUT_FILES),
        _ => (DEFAULT_HINTS[1], Unicode::OUTPUT_FILES),
    };
    let changes = match host.site().pragmas.hint(key).map(convert::plain_text) {
        Some(list) => parse(host, &list)?.unwrap_or_default(),
        None if host.io.unicode.contains(switch) => vec![Change::Utf8],
        None => Vec::new(),
    };
    apply(handle, changes);
    Ok(())
}
