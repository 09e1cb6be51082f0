//! Backtraces. A built-in method is listed once, at the place that called it, however the library has written it.

use super::Activation;
use crate::machine::Machine;
use crate::optree::OpRef;
use crate::optree::ruby::{Scope, ScopeKind};
use crate::runtime::ruby::{Backtrace, Error, Location};
use crate::runtime::{Cause, Unwind};
use crate::value::ruby::{Method, Module, Symbol};
use smallvec::SmallVec;

fn lasting(owner: Module) -> Option<Module> {
    owner.unpinned().is_none().then_some(owner)
}

impl Activation {
    /// Where the frame is while it runs `op`.
    pub fn location(&self, op: OpRef) -> Location {
        let (Scope { name, block_depth, .. }, site, span) = (self.scope, op.site.get(), op.span.get());
        Location {
            file: site.pragmas.file.clone(),
            line: site.line.get(),
            name: *name,
            owner: self.context.method.filter(|(_, method)| method == name).and_then(|(owner, _)| lasting(owner)),
            block_depth: *block_depth,
            span: span.start as usize..span.end as usize,
        }
    }
}

impl Machine {
    /// Runs a native method, which backtraces meanwhile show as called by the running frame.
    #[inline(always)]
    pub fn running_native<R>(&mut self, method: &'static Method, run: impl FnOnce(&mut Machine) -> R) -> R {
        let mut outer = None;
        if let Some(activation) = self.frames.last_mut().and_then(|frame| frame.activation.as_mut()) {
            outer = activation.native;
            activation.native = outer.or(Some(method));
        }
        let result = run(self);
        if let Some(activation) = self.frames.last_mut().and_then(|frame| frame.activation.as_mut()) {
            activation.native = outer;
        }
        result
    }

    pub(super) fn locations(&self, most: usize) -> Vec<Location> {
        let (mut locations, mut built_ins) =
            (Vec::with_capacity(most.min(self.frames.len())), SmallVec::<[_; 8]>::new());
        for (frame, op) in self.positions().filter_map(|(index, op)| Some((self.frames[index].activation?, op))) {
            if frame.scope.is_built_in {
                built_ins.push(if frame.scope.kind == ScopeKind::Method { frame.context.method } else { None });
                continue;
            }
            built_ins.extend(frame.native.map(|native| Some((native.owner, native.name))));
            let place = frame.location(op);
            let called = |(owner, name)| Location { owner: lasting(owner), name, block_depth: 0, ..place.clone() };
            locations.extend(self.shown(&built_ins).map(called));
            locations.push(place);
            built_ins.clear();
            if locations.len() >= most {
                break;
            }
        }
        locations.truncate(most);
        locations
    }

    /// Of the built-in methods that one call has led to, innermost first, those that CRuby would have frames for.
    fn shown(&self, methods: &[Option<(Module, Symbol)>]) -> impl Iterator<Item = (Module, Symbol)> {
        let core = self.ruby_side.state.map(|state| &state.core);
        let is_hidden = |(owner, name): &(Module, Symbol)| {
            core.is_some_and(|core| *owner == core.support.object().class.get())
                || name.name().starts_with("__")
                || matches!(name.name(), "raise" | "method_missing" | "const_missing" | "bind_call")
        };
        let outermost = methods.last().copied().flatten().filter(|method| !is_hidden(method));
        let iterates = outermost.zip(core).is_some_and(|((owner, _), core)| owner == core.enumerable);
        let each = if iterates { methods.iter().flatten().find(|(_, name)| name.name() == "each") } else { None };
        each.copied().into_iter().chain(outermost)
    }

    /// Adds the frame that could not take its arguments to the backtrace of that error.
    #[cold]
    pub(super) fn add_callee_to_backtrace(&mut self, activation: Activation, unwind: Unwind) -> Unwind {
        if let Cause::Exception(exception) = &*unwind.0
            && let Some(Backtrace(locations)) = exception.payload()
            && !activation.scope.is_built_in
            && self.ruby().is_raising(&unwind, Error::Argument)
        {
            locations.borrow_mut().insert(0, activation.location(activation.scope.body.root.get()));
        }
        unwind
    }
}
