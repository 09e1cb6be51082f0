//! Layers: `:raw`, `:utf8`, `:crlf`, `:encoding(...)` and `:via(...)`.
//!
//! A layer that translates is a [filter](filters) of the stream, unless it must [run a program's code](callback_layer). The
//! rest are only names that `PerlIO::get_layers` lists.

pub mod callback;
mod filters;
mod parsing;

use std::rc::Rc;

pub use filters::ConversionErrors;
pub use parsing::{NAMES, parse, starts_list};

use self::callback::{CallbackLayer, LayerSpec};
use self::filters::{LineEnds, Transcoder, Translation};
use super::channel::Content;
use super::{Channel, Handle, Mode};
use crate::runtime::perl::convert;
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

#[derive(Clone)]
pub enum Layer {
    Unix,
    Buffer,
    Stdio,
    Variable,
    LineEnds,
    Encoding(Rc<Translation>),
    Callback(Rc<CallbackLayer>),
}

impl Layer {
    pub(super) fn defaults(device: &Device) -> Vec<(Layer, Content)> {
        match device {
            Device::File(_) => vec![(Layer::Unix, Content::Bytes), (Layer::Buffer, Content::Bytes)],
            Device::Memory(_) => vec![(Layer::Variable, Content::Bytes)],
            Device::Relay(_) => Vec::new(),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Layer::Unix => "unix",
            Layer::Buffer => "perlio",
            Layer::Stdio => "stdio",
            Layer::Variable => "scalar",
            Layer::LineEnds => "crlf",
            Layer::Encoding(_) => "encoding",
            Layer::Callback(callback_layer) => callback_layer.recipe.name,
        }
    }

    pub fn argument(&self) -> Option<Str> {
        match self {
            Layer::Encoding(translation) => Some(translation.name.clone()),
            Layer::Callback(callback_layer) => callback_layer.recipe.label.clone(),
            _ => None,
        }
    }

    fn translates(&self) -> bool {
        matches!(self, Layer::LineEnds | Layer::Encoding(_) | Layer::Callback(_))
    }
}

/// Each layer from the device up, and what it carries.
pub fn stack(channel: &Channel) -> impl Iterator<Item = (&Layer, Content)> {
    let above = channel.layers.iter().skip(1).map(|(_, content_below)| *content_below).chain([channel.content]);
    channel.layers.iter().map(|(layer, _)| layer).zip(above)
}

/// One item of a list such as `:raw:utf8`.
#[derive(Clone)]
pub enum Change {
    Push(Layer),
    Drive(LayerSpec),
    Pop,
    Raw,
    Carry(Content),
}

/// Returns whether every layer agreed to be pushed.
pub fn apply(host: &mut dyn Host, handle: &Handle, changes: impl IntoIterator<Item = Change>) -> Flow<bool> {
    for change in changes {
        let Some(mode) = with_channel(handle, |channel| channel.mode) else { break };
        match change {
            Change::Push(Layer::Callback(callback_layer)) => callback_layer.push(host, handle)?,
            Change::Push(layer) => _ = with_channel(handle, |channel| push(channel, layer)),
            Change::Drive(recipe) => match CallbackLayer::make(host, recipe, mode, Some(handle))? {
                Some(callback_layer) => callback_layer.push(host, handle)?,
                None => return Ok(false),
            },
            Change::Pop => pop(host, handle)?,
            Change::Raw => make_raw(host, handle)?,
            Change::Carry(content) => carry(handle, content),
        }
    }
    Ok(true)
}

/// Makes the drivers that `changes` need, ahead of opening a file. Gives nothing if one refuses.
pub(super) fn make_drivers(host: &mut dyn Host, mode: Mode, changes: Vec<Change>) -> Flow<Option<Vec<Change>>> {
    let prepare = |change| match change {
        Change::Drive(recipe) => {
            Ok(CallbackLayer::make(host, recipe, mode, None)?.map(Layer::Callback).map(Change::Push))
        }
        other => Ok(Some(other)),
    };
    changes.into_iter().map(prepare).collect()
}

pub fn carry(handle: &Handle, content: Content) {
    with_channel(handle, |channel| channel.content = content);
}

fn with_channel<T>(handle: &Handle, action: impl FnOnce(&mut Channel) -> T) -> Option<T> {
    handle.channel.borrow_mut().as_mut().map(action)
}

fn top(handle: &Handle) -> Option<Layer> {
    Some(handle.channel.borrow().as_ref()?.layers.last()?.0.clone())
}

fn push(channel: &mut Channel, layer: Layer) {
    let content_below = channel.content;
    match (&layer, channel.layers.last().map(|(top, _)| top)) {
        (Layer::LineEnds, Some(Layer::LineEnds)) | (Layer::Buffer, Some(Layer::Buffer)) | (Layer::Variable, _) => {
            return;
        }
        (Layer::Buffer, Some(Layer::Variable | Layer::Unix)) => channel.stream.buffering = Buffering::Block,
        (Layer::Unix | Layer::Stdio, _) => {
            channel.layers.retain(|(layer, _)| !matches!(layer, Layer::Unix | Layer::Buffer | Layer::Stdio));
            if matches!(layer, Layer::Unix) {
                channel.stream.buffering = Buffering::None;
            }
        }
        (Layer::LineEnds, _) => channel.stream.push_filter(Box::new(LineEnds)),
        (Layer::Encoding(translation), _) => {
            let complaints = channel.complaints.get_or_insert_default().clone();
            channel.stream.push_filter(Box::new(Transcoder { translation: (**translation).clone(), complaints }));
            channel.content = Content::Characters;
        }
        (Layer::Buffer | Layer::Callback(_), _) => {}
    }
    channel.layers.push((layer, content_below));
}

fn pop(host: &mut dyn Host, handle: &Handle) -> Flow<()> {
    if let Some(Layer::Callback(callback_layer)) = top(handle) {
        return callback_layer.pop(host, handle).map(drop);
    }
    if let Some(channel) = &mut *handle.channel.borrow_mut()
        && let Some((layer, content_below)) = channel.layers.pop()
    {
        channel.content = content_below;
        if layer.translates() {
            channel.stream.pop_filter();
        }
    }
    Ok(())
}

fn make_raw(host: &mut dyn Host, handle: &Handle) -> Flow<()> {
    while with_channel(handle, |channel| channel.layers.iter().any(|(layer, _)| layer.translates())) == Some(true) {
        if let Some(Layer::Callback(callback_layer)) = top(handle)
            && callback_layer.agrees(host, "is_binary", &[])?
        {
            break;
        }
        pop(host, handle)?;
    }
    carry(handle, Content::Bytes);
    Ok(())
}

/// What gives a duplicate of a channel the same layers.
pub(super) fn changes_to_copy(original: &Channel) -> Vec<Change> {
    let change = |layer: &Layer| match layer {
        Layer::Callback(callback_layer) => Change::Drive(callback_layer.recipe.clone()),
        other => Change::Push(other.clone()),
    };
    let translating = stack(original).filter(|(layer, _)| layer.translates());
    translating.map(|(layer, _)| change(layer)).chain([Change::Carry(original.content)]).collect()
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
        None if host.io.unicode.contains(switch) => vec![Change::Carry(Content::Characters)],
        None => Vec::new(),
    };
    let changes = [host.io.base_layers.clone(), changes].concat();
    apply(host, handle, changes).map(drop)
}
