//! Starting blocks and procs.

use super::arguments::Strictness;
use super::{Activation, Invocation, Role};
use crate::machine::{FrameKind, Machine, Next};
use crate::optree::OpRef;
use crate::optree::ruby::{Calling, LINK_SLOT, SELF_SLOT, Scope};
use crate::runtime::Flow;
use crate::runtime::ruby::{Closure, ProcKind, Signature, raise};
use crate::value::Marks;
use crate::value::Value;
use crate::value::ruby::{Context, LentBlock};

/// A block's code, and the first two slots of its frame.
pub struct BlockStart {
    pub activation: Activation,
    pub receiver: Value,
    pub link: Value,
}

#[inline(always)]
fn self_of(link: &Value) -> Value {
    let Value::Environment(environment) = link else { return link.clone() };
    environment.slots.borrow().get(SELF_SLOT as usize).cloned().unwrap_or_default()
}

/// Gives `bind` the values of a proc's first parameters, if finding them takes no more than spreading or dropping
/// arguments.
#[inline(always)]
fn with_leading_parameters(signature: &Signature, arguments: &[Value], bind: impl FnOnce(&[Value])) -> Option<()> {
    let parts = match arguments {
        _ if signature.exact == Signature::INEXACT => return None,
        [Value::ArrayRef(parts)] if signature.spreads && parts.header().has(Marks::SHARING) => return None,
        [Value::ArrayRef(parts)] if signature.spreads => Some(parts.elements.try_borrow().ok()?),
        [Value::Object(_)] if signature.spreads => return None,
        [_, _, ..] if signature.gathers => return None,
        _ => None,
    };
    let given = parts.as_ref().map_or(arguments, |parts| parts);
    bind(&given[..given.len().min(signature.exact)]);
    Some(())
}

impl Machine {
    /// Runs the running block again in the same frame, on copies of `arguments`. It must be a proc whose locals have not
    /// moved. Gives `None`, having changed nothing, if the arguments need more work.
    #[inline(always)]
    pub fn restart_block(&mut self, scope: &'static Scope, arguments: &[Value]) -> Option<OpRef> {
        let base = self.stack.base();
        with_leading_parameters(&scope.signature, arguments, |parameters| {
            self.stack.truncate(base + LINK_SLOT as usize + 1);
            parameters.iter().for_each(|argument| self.stack.push_in_room(argument.clone()));
        })?;
        self.stack.fill_in_room(base + scope.body.slot_count.get() as usize);
        scope.body.start.get()
    }

    /// The block with this index among those of a frame.
    #[inline(always)]
    pub fn lent_by(frame: usize, index: u32) -> Value {
        Value::Block(LentBlock { frame: frame as u32, index })
    }

    #[inline(always)]
    pub fn scope_of_lent(&self, block: LentBlock) -> Option<&'static Scope> {
        self.frames.get(block.frame as usize)?.activation.as_ref()?.scope.inner.get(block.index as usize).copied()
    }

    #[inline(always)]
    pub fn open_lent(&self, block: LentBlock, scope: &'static Scope) -> Option<BlockStart> {
        let frame = self.frames.get(block.frame as usize)?;
        let (home, first) = (frame.activation.as_ref()?, self.stack.slot_at(frame.base as usize, SELF_SLOT));
        let link = if home.is_moved { first.clone() } else { Value::Slot(frame.base as usize) };
        Some(BlockStart {
            activation: Activation::new(scope, home.context, Role::Ordinary),
            receiver: self_of(first),
            link,
        })
    }

    #[inline(always)]
    fn open_block(&self, block: &Value) -> Option<BlockStart> {
        match block {
            Value::Block(lent) => self.open_lent(*lent, self.scope_of_lent(*lent)?),
            Value::Object(proc) => {
                let (closure, link) = (block.payload::<Closure>()?, proc.field_at(0));
                let role = if closure.kind == ProcKind::Lambda { Role::Lambda } else { Role::Ordinary };
                Some(BlockStart {
                    activation: Activation::new(closure.scope.get()?, closure.context, role),
                    receiver: self_of(&link),
                    link,
                })
            }
            _ => None,
        }
    }

    /// Starts a block on copies of `arguments`, unless that takes more than spreading, gathering, padding or dropping them.
    #[inline(always)]
    pub fn start_block_fast_path(
        &mut self,
        block: &Value,
        arguments: &[Value],
        call: OpRef,
        kind: FrameKind,
    ) -> Option<OpRef> {
        let start = self.open_block(block)?;
        let (scope, base) = (start.activation.scope, self.stack.height());
        let signature = &scope.signature;
        let is_lambda = start.activation.role == Role::Lambda;
        if scope.block_slot.is_some() || !self.has_room_for(scope) || is_lambda && arguments.len() != signature.exact {
            return None;
        }
        if signature.gathers && arguments.len() > 1 && !is_lambda {
            self.stack.insert_in_room(
                0,
                [start.receiver, start.link, crate::value::Array::holding(arguments.to_vec()).into()],
            );
            self.stack.extend(signature.notes_gathering.then_some(Value::True));
            return self.enter_scope(start.activation, base, call, kind);
        }
        let bind = |parameters: &[Value]| {
            self.stack.push_in_room(start.receiver);
            self.stack.push_in_room(start.link);
            parameters.iter().for_each(|argument| self.stack.push_in_room(argument.clone()));
        };
        if is_lambda {
            bind(arguments)
        } else {
            with_leading_parameters(signature, arguments, bind)?
        }
        self.enter_scope(start.activation, base, call, kind)
    }

    /// Whether the block takes a pair in the same way as its two parts.
    pub(super) fn spreads(&self, block: &Value) -> bool {
        self.open_block(block)
            .is_some_and(|start| start.activation.scope.signature.spreads && start.activation.role != Role::Lambda)
    }

    /// Starts a block on the arguments from `invocation.bottom` up. It may be given another `self` and context.
    #[inline]
    pub fn start_block(
        &mut self,
        block: &Value,
        invocation: Invocation,
        moved: Option<(Value, &'static Context)>,
    ) -> Flow<Next> {
        let Some(mut start) = self.open_block(block) else { return self.start_symbol(block, invocation) };
        if let Some((receiver, context)) = moved {
            // The block keeps the constants and the method of the place where it was written.
            let using = if context.using.is_empty() { start.activation.context.using } else { context.using };
            let context = Context { definee: context.definee, using, visibility: None, ..*start.activation.context };
            (start.receiver, start.activation.context) = (receiver, self.ruby_state().context(context));
        }
        self.enter_block(start, invocation)
    }

    fn start_symbol(&mut self, block: &Value, invocation: Invocation) -> Flow<Next> {
        let Value::Symbol(name) = block else {
            return Err(self.ruby().local_jump("no block given (yield)", "noreason", Value::Undef));
        };
        if self.stack.height() == invocation.bottom {
            raise!(self.ruby(), Argument, "no receiver given");
        }
        let method = self.find_callable(*name, Calling::Publicly, invocation.bottom)?;
        self.start_method(method, invocation)
    }

    /// Whether a block of `Enumerable`'s is passing on, as one array, as many values as the signature takes.
    fn yields_gathered(&self, signature: &Signature, bottom: usize) -> bool {
        let [Value::ArrayRef(values)] = &self.stack.all()[bottom..] else { return false };
        let gathers = |it: Activation| {
            it.scope.is_built_in
                && it.scope.signature.gathers
                && it
                    .context
                    .method
                    .zip(self.ruby_side.state)
                    .is_some_and(|((owner, _), state)| owner == state.core.enumerable)
        };
        values.length() == signature.exact && signature.spreads && self.frame().activation.is_some_and(gathers)
    }

    /// `Proc#call`
    pub(super) fn start_proc(&mut self, invocation: Invocation) -> Flow<Next> {
        let proc = self.stack.remove(invocation.bottom);
        self.start_block(&proc, invocation, None)
    }

    /// A method that `define_method` made.
    pub(super) fn start_proc_as_method(
        &mut self,
        proc: &Value,
        context: &'static Context,
        invocation: Invocation,
    ) -> Flow<Next> {
        let Some(mut start) = self.open_block(proc) else { return self.start_symbol(proc, invocation) };
        start.receiver = self.stack.remove(invocation.bottom);
        (start.activation.context, start.activation.role) = (context, Role::Lambda);
        self.enter_block(start, invocation)
    }

    #[inline]
    fn enter_block(&mut self, mut start: BlockStart, invocation: Invocation) -> Flow<Next> {
        let (scope, bottom) = (start.activation.scope, invocation.bottom);
        let is_strict = start.activation.role == Role::Lambda && !self.yields_gathered(&scope.signature, bottom);
        let strictness = if is_strict { Strictness::Strict } else { Strictness::Lenient };
        let notes_gathering = scope.signature.notes_gathering && self.stack.height() > bottom + 1;
        self.bind(&scope.signature, bottom, invocation.has_keywords, strictness)?;
        self.stack.extend(notes_gathering.then_some(Value::True));
        self.make_room_for(scope)?;
        // Binding may have called `to_ary`, which may have moved the frame that the link is to.
        if let Value::Slot(base) = start.link
            && let environment @ Value::Environment(_) = &self.stack.all()[base]
        {
            start.link = environment.clone();
        }
        self.stack.insert_in_room(self.stack.height() - bottom, [start.receiver, start.link]);
        let first = self.enter_scope(start.activation, bottom, self.current, invocation.kind);
        self.give_block(scope, invocation.block);
        Ok(first)
    }
}
