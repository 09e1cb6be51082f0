//! Layers that run a program's code: `:via`, encodings that are written in Perl, and tied scalars as files.
//!
//! Pushing one moves the handle's channel to a handle of its own, which the code reads and writes, and leaves in its
//! place a channel on a [`Relay`]. So no channel is borrowed while the code runs.
//!
//! The code is reached through a *driver*, an object of a class that is written in Perl beside the layer's module.
//! `PerlIO::Driver` lists its methods. If the handle goes away unclosed, the driver's `DESTROY` closes the layer.

use std::io;
use std::rc::Rc;

use super::Layer;
use crate::runtime::perl::io::channel::Content;
use crate::runtime::perl::io::{Channel, Handle, Mode};
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::{convert, methods};
use crate::runtime::stream::{Device, Inbox, Relay};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Glob, Str, Value};

/// What it takes to push such a layer.
#[derive(Clone)]
pub struct LayerSpec {
    /// `via`, `encoding` or `scalar`.
    pub name: &'static str,
    /// What `PerlIO::get_layers` shows in brackets.
    pub label: Option<Str>,
    /// What the driver is made from.
    pub subject: Value,
}

pub struct CallbackLayer {
    pub recipe: LayerSpec,
    mode: Mode,
    driver: Value,
    below: Handle,
}

fn with_relay<T>(handle: &Handle, action: impl FnOnce(&mut Relay) -> T) -> Option<T> {
    handle.channel.borrow_mut().as_mut()?.stream.relay().map(action)
}

impl CallbackLayer {
    /// Gives nothing if the driver refuses. It may look at `open`, the handle that the layer is for, if that is open.
    pub fn make(
        host: &mut dyn Host,
        recipe: LayerSpec,
        mode: Mode,
        open: Option<&Handle>,
    ) -> Flow<Option<Rc<CallbackLayer>>> {
        host.require(&format!("PerlIO/{}/Driver.pm", recipe.name).into())?;
        let below = host.io.handle(Glob::named("main".into(), Str::default()));
        let arguments = [recipe.subject.clone(), mode.letters().into(), Value::GlobRef(below.glob.clone())];
        let class = format!("PerlIO::{}::Driver", recipe.name).into();
        open.inspect(|handle| handle.channel.swap(&below.channel));
        let driver = methods::call_scalar(host, &class, "new", &arguments);
        open.inspect(|handle| handle.channel.swap(&below.channel));
        driver.map(|driver| driver.is_reference().then(|| Rc::new(CallbackLayer { recipe, mode, driver, below })))
    }

    /// Puts the layer on a handle, which is closed if the layer has itself opened the file.
    pub fn push(self: &Rc<CallbackLayer>, host: &mut dyn Host, handle: &Handle) -> Flow<()> {
        self.below.channel.replace(handle.channel.take());
        let relay = Relay { descriptor: self.below.descriptor(), ..Relay::default() };
        let mut channel = Channel::new(Device::Relay(relay), self.mode);
        let content_below = self.below.channel.borrow().as_ref().map_or(Content::Bytes, |lower| {
            channel.layers.clone_from(&lower.layers);
            lower.content
        });
        channel.layers.push((Layer::Callback(self.clone()), content_below));
        channel.callback_layer = Some(self.clone());
        handle.install(channel);
        if self.agrees(host, "begin", &[])? {
            super::carry(handle, Content::Characters);
        }
        Ok(())
    }

    /// The highest such layer of a handle.
    pub fn of(handle: &Handle) -> Option<Rc<CallbackLayer>> {
        handle.channel.borrow().as_ref()?.callback_layer.clone()
    }

    pub fn call(&self, host: &mut dyn Host, method: &str, arguments: &[Value]) -> Flow<Value> {
        Ok(methods::call(host, &self.driver, method, arguments, Want::Scalar)?.pop().into())
    }

    pub fn agrees(&self, host: &mut dyn Host, method: &str, arguments: &[Value]) -> Flow<bool> {
        self.call(host, method, arguments).map(|answer| convert::plain_truth(&answer))
    }

    /// Calls a method that loses output if it fails. The handle remembers that, for `close` to report.
    pub fn insist(&self, host: &mut dyn Host, handle: &Handle, method: &str, with: &[Value]) -> Flow<io::Result<()>> {
        if self.agrees(host, method, with)? {
            return Ok(Ok(()));
        }
        let code = if host.errno == 0 { libc::EIO } else { host.errno };
        handle.channel.borrow_mut().iter_mut().for_each(|channel| channel.stream.failure = Some(code));
        Ok(Err(io::Error::from_raw_os_error(code)))
    }

    /// Hands the driver what has been written, and gets from it what a read is waiting for.
    pub fn serve(&self, host: &mut dyn Host, handle: &Handle) -> Flow<io::Result<()>> {
        let written = with_relay(handle, |relay| std::mem::take(&mut relay.outbox)).unwrap_or_default();
        if !written.is_empty() {
            return self.insist(host, handle, "write", &[written.as_slice().into()]);
        }
        let inbox = match with_relay(handle, |relay| std::mem::take(&mut relay.inbox)) {
            Some(Inbox::Awaited) => match self.call(host, "fill", &[])? {
                Value::Undef => Inbox::Ended,
                text => Inbox::Holding(convert::text(host, &text)?.bytes().to_vec().into()),
            },
            Some(Inbox::Holding(bytes)) => Inbox::Holding(bytes),
            // The read that met the end is over, and the next may find more.
            _ => Inbox::Empty,
        };
        with_relay(handle, |relay| relay.inbox = inbox);
        Ok(Ok(()))
    }

    /// The bytes that the driver has given, and the program has not read.
    pub fn unread(handle: &Handle) -> Value {
        let mut channel = handle.channel.borrow_mut();
        let Some(stream) = channel.as_mut().map(|channel| &mut channel.stream) else { return Value::Undef };
        let mut bytes = stream.unread().to_vec();
        if let Some(Relay { inbox: Inbox::Holding(waiting), .. }) = stream.relay() {
            bytes.extend(waiting.iter());
        }
        bytes.as_slice().into()
    }

    /// Removes the layer, and any above it. Returns whether it could write all that it held.
    pub fn pop(&self, host: &mut dyn Host, handle: &Handle) -> Flow<io::Result<()>> {
        let unread = CallbackLayer::unread(handle);
        let outcome = self.insist(host, handle, "pop", &[unread])?;
        handle.channel.replace(self.below.channel.take());
        Ok(outcome)
    }

    /// Closes the layer, and all below it.
    pub fn close(&self, host: &mut dyn Host, handle: &Handle) -> Flow<bool> {
        let own = handle.channel.take().map_or(Ok(()), |channel| channel.close().0);
        let is_closed = self.agrees(host, "close", &[])?;
        Ok(own.or_errno(host).is_some() && is_closed)
    }
}
