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
    Variable,
    LineEnds,
    Encoding(Encoding),
}

impl Layer {
    pub(super) fn defaults(device: &Device) -> Vec<Layer> {
        if matches!(device, Device::Memory(_)) { vec![Layer::Variable] } else { vec![Layer::Unix, Layer::Buffer] }
    }

    pub fn name(self) -> String {
        match self {
            Layer::Unix => "unix".into(),
            Layer::Buffer => "perlio".into(),
            Layer::Variable => "scalar".into(),
            Layer::LineEnds => "crlf".into(),
            Layer::Encoding(encoding) => format!("encoding({})", encoding.name()),
        }
    }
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
            ("perlio" | "stdio" | "scalar" | "mmap", _) => Change::Push(Layer::Buffer),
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
                while channel.layers.iter().any(|layer| matches!(layer, Layer::LineEnds | Layer::Encoding(_))) {
                    pop(channel);
                }
                channel.content = Content::Bytes;
            }
        }
    }
}

fn push(channel: &mut Channel, layer: Layer) {
    let top = channel.layers.last().copied();
    match layer {
        Layer::Buffer | Layer::LineEnds
            if top == Some(layer) || top == Some(Layer::Variable) && layer == Layer::Buffer =>
        {
            return;
        }
        Layer::Unix => {
            channel.stream.buffering = Buffering::None;
            channel.layers.retain(|layer| !matches!(layer, Layer::Unix | Layer::Buffer));
        }
        Layer::LineEnds => channel.stream.push_filter(Box::<LineEnds>::default()),
        Layer::Encoding(encoding) => {
            if !encoding.is_utf8() {
                channel.stream.push_filter(Box::new(Transcoder::new(encoding)));
            }
            channel.content = Content::CheckedCharacters;
        }
        Layer::Buffer | Layer::Variable => {}
    }
    channel.layers.push(layer);
}

fn pop(channel: &mut Channel) {
    match channel.layers.pop() {
        Some(Layer::LineEnds) => channel.stream.pop_filter(),
        Some(Layer::Encoding(encoding)) => {
            if !encoding.is_utf8() {
                channel.stream.pop_filter();
            }
            if !channel.layers.iter().any(|layer| matches!(layer, Layer::Encoding(_))) {
                channel.content = Content::Bytes;
            }
        }
        _ => {}
    }
}

pub(super) fn copy(original: &Channel, copy: &mut Channel) {
    let translating = original.layers.iter().filter(|layer| matches!(layer, Layer::LineEnds | Layer::Encoding(_)));
    translating.for_each(|layer| push(copy, *layer));
    copy.content = original.content;
}

/// The layers that `use open` or `-C` gives to a file that is opened with none.
pub fn apply_defaults(host: &mut dyn Host, handle: &Handle, mode: Mode) -> Flow<()> {
    let (key, switch) = match mode {
        Mode::Read | Mode::Update => ("open<", Unicode::INPUT_FILES),
        _ => ("open>", Unicode::OUTPUT_FILES),
    };
    let changes = match host.site().pragmas.hint(key).map(convert::plain_text) {
        Some(list) => parse(host, &list)?.unwrap_or_default(),
        None if host.io.unicode.contains(switch) => vec![Change::Utf8],
        None => Vec::new(),
    };
    apply(handle, changes);
    Ok(())
}
