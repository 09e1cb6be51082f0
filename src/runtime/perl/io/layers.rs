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
#[derive(Clone, Copy)]
pub enum Change {
    Push(Layer),
    Pop,
    Raw,
    Utf8,
    Bytes,
}

/// Gives nothing, after a warning, if a layer is unknown.
pub fn parse(host: &mut dyn Host, list: &Str) -> Flow<Option<Vec<Change>>> {
    let (list, mut changes) = (list.to_string(), Vec::new());
    let mut rest = list.as_str();
    loop {
        rest = rest.trim_start_matches(|next: char| next == ':' || next.is_whitespace());
        let (name, after) =
            rest.split_at(rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len()));
        let argument;
        (argument, rest) = match (name, after.chars().next(), after.split_once(')')) {
            ("", None, _) => return Ok(Some(changes)),
            ("", Some(stray), _) => {
                let quote = if stray == '\'' { '"' } else { '\'' };
                let message =
                    format!("Invalid separator character {quote}{stray}{quote} in PerlIO layer specification {rest}");
                return reject(host, libc::EINVAL, message);
            }
            (_, Some('('), Some((argument, after))) => (&argument[1..], after),
            (_, Some('('), None) => {
                return reject(host, libc::EINVAL, format!("Argument list not closed for PerlIO layer \"{rest}\""));
            }
            _ => ("", after),
        };
        let Some(change) = change_named(host, name, argument)? else { return Ok(None) };
        changes.push(change);
    }
}

fn change_named(host: &mut dyn Host, name: &str, argument: &str) -> Flow<Option<Change>> {
    Ok(Some(match name {
        "raw" => Change::Raw,
        "utf8" => Change::Utf8,
        "bytes" => Change::Bytes,
        "pop" => Change::Pop,
        "crlf" => Change::Push(Layer::LineEnds),
        "unix" => Change::Push(Layer::Unix),
        "stdio" => Change::Push(Layer::Stdio),
        "scalar" => Change::Push(Layer::Variable),
        "perlio" | "mmap" => Change::Push(Layer::Buffer),
        "encoding" => match Encoding::named(argument.trim()) {
            Some(encoding) => Change::Push(Layer::Encoding(encoding)),
            None => return reject(host, libc::EINVAL, format!("Cannot find encoding \"{argument}\"")),
        },
        "via" => return Err(errors::unsupported(host, "the :via layer")),
        _ => return reject(host, libc::ENOENT, format!("Unknown PerlIO layer \"{name}\"")),
    }))
}

fn reject<T>(host: &mut dyn Host, errno: i32, message: String) -> Flow<Option<T>> {
    warnings::warn(host, Category::Layer, message)?;
    host.errno = errno;
    Ok(None)
}

pub fn apply(handle: &Handle, changes: impl IntoIterator<Item = Change>) {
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
        (Layer::LineEnds, Some(Layer::LineEnds)) | (Layer::Buffer, Some(Layer::Buffer)) | (Layer::Variable, _) => {
            return;
        }
        (Layer::Buffer, Some(Layer::Variable)) => channel.stream.buffering = Buffering::Block,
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
        (Layer::Buffer, _) => {}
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

/// The layers that `PERLIO`, and then `use open` or `-C`, give to a file that is opened with none.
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
    apply(handle, host.io.base_layers.iter().copied().chain(changes));
    Ok(())
}
