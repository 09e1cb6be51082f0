//! Entering and leaving the frames of Ruby code.

use super::{Activation, Role};
use crate::machine::push_in_room;
use crate::machine::{Frame, FrameKind, Machine, Next, Pp};
use crate::optree::OpRef;
use crate::optree::ruby::{SELF_SLOT, Scope};
use crate::runtime::process::signals;
use crate::runtime::ruby::raise;
use crate::runtime::{Flow, Want, limits};
use crate::value::Value;
use crate::value::ruby::Context;

/// Room for the operands that instructions read for themselves, and may have to push after all.
const SPARE_ROOM: u32 = 4;

impl Activation {
    #[inline(always)]
    pub fn new(scope: &'static Scope, context: &'static Context, role: Role) -> Activation {
        Activation { scope, context, role, is_moved: false, native: None }
    }
}

impl Machine {
    /// Whether `scope` can be entered with nothing to prepare, grow, refuse or attend to.
    #[inline(always)]
    pub fn has_room_for(&self, scope: &Scope) -> bool {
        self.frames.len() < self.frames.capacity()
            && self.stack.has_room(scope.frame_size.get() as usize)
            && !signals::are_pending()
    }

    #[inline]
    pub fn make_room_for(&mut self, scope: &'static Scope) -> Flow<()> {
        if self.has_room_for(scope) { Ok(()) } else { self.grow_for(scope) }
    }

    #[cold]
    fn grow_for(&mut self, scope: &'static Scope) -> Flow<()> {
        signals::poll(self)?;
        let depth = self.frames.len();
        if depth >= limits::RUBY_CALL_DEPTH || self.stack.height() > limits::ALLOCATION / size_of::<Value>() {
            raise!(self.ruby(), Stack, "stack level too deep");
        }
        self.prepare_scope(scope)?;
        if depth == self.frames.capacity() {
            self.frames.reserve_exact(depth.min(limits::RUBY_CALL_DEPTH - depth));
        }
        self.stack.reserve(scope.frame_size.get() as usize);
        Ok(())
    }

    /// Makes a scope ready to run, and returns its first op.
    pub fn prepare_scope(&mut self, scope: &'static Scope) -> Flow<OpRef> {
        if let Some(start) = scope.body.start.get() {
            return Ok(start);
        }
        let (start, depth) = match (self.stages.ruby.prepare)(scope) {
            Ok(prepared) => prepared,
            Err(fault) => raise!(self.ruby(), Script, "{fault}"),
        };
        let side = &mut self.ruby_side;
        (self.stages.ruby.link)(scope, if scope.is_built_in { &[] } else { &side.redefined });
        if side.linked.len() == side.linked.capacity() {
            side.linked.retain(|(arena, _)| arena.strong_count() > 0);
            side.linked.reserve(side.linked.len());
        }
        side.linked.extend((!scope.is_built_in).then(|| (scope.owner.clone(), scope)));
        scope.depth.set(depth);
        scope.frame_size.set(scope.body.slot_count.get() + depth + SPARE_ROOM);
        scope.body.start.set(Some(start));
        Ok(start)
    }

    /// Starts a frame whose first slots are already on the stack, from `base` up. There must be room for it.
    #[inline(always)]
    pub fn enter_scope(&mut self, activation: Activation, base: usize, call: OpRef, kind: FrameKind) -> Next {
        let frame = Frame { base: base as u32, kind, activation: Some(activation), ..Frame::outermost(call) };
        push_in_room(&mut self.frames, frame);
        self.stack.set_base(base);
        self.stack.fill_in_room(base + activation.scope.body.slot_count.get() as usize);
        activation.scope.body.start.get()
    }

    /// Gives the frame that has just been entered its block, if it has any use for one.
    #[inline(always)]
    pub fn give_block(&mut self, scope: &Scope, block: Value) {
        match scope.block_slot {
            Some(slot) => std::mem::forget(std::mem::replace(self.stack.local_mut(slot), block)),
            None => block.discard(),
        }
    }

    /// Removes the running frame, and returns the op that called it and whether native code is waiting.
    #[inline(always)]
    pub(super) fn pop_scope(&mut self) -> (OpRef, bool) {
        let Frame { base, call, kind, .. } = *self.frame();
        std::mem::forget(self.frames.pop());
        self.current = call;
        self.stack.truncate(base as usize);
        self.find_locals();
        (call, kind != FrameKind::Sub)
    }

    /// Points the stack at the locals of the running frame, wherever they are.
    #[inline(always)]
    pub fn find_locals(&mut self) {
        let frame = self.frame();
        match (frame.base as usize, &frame.activation) {
            (base, Some(Activation { is_moved: true, .. })) => {
                // SAFETY: the environment has a slot for each of the frame's locals, and stays at `base` while it runs.
                #[expect(unsafe_code, reason = "the one way in which the stack's base can leave it")]
                unsafe {
                    self.stack.follow_base(base)
                }
            }
            (base, _) => self.stack.set_base(base),
        }
    }

    /// Returns from the running frame.
    #[inline(always)]
    pub fn leave_scope(&mut self, mut result: Value) -> Next {
        if let Some(Activation { role: Role::Constructor, .. }) = self.frame().activation {
            result.overwrite(self.stack.local(SELF_SLOT).clone());
        }
        let (call, is_awaited) = self.pop_scope();
        if is_awaited || call.want() != Want::Void {
            self.stack.push_in_room(result)
        } else {
            result.discard()
        }
        if is_awaited { None } else { call.next.get() }
    }

    /// As [`leave_scope`](Self::leave_scope), as far as that frees nothing. `rest` goes on from there, with the result
    /// on the stack. It calls nothing else, and so needs no native frame.
    #[inline(always)]
    pub fn leave_scope_fast_path(&mut self, result: Value, op: OpRef, rest: Pp) -> Next {
        let Frame { base, call, kind, activation, .. } = *self.frame();
        let is_wanted = kind != FrameKind::Sub || call.want() != Want::Void;
        if matches!(activation, Some(Activation { role: Role::Constructor, .. }))
            || !self.stack.truncate_shared(base as usize)
            || !is_wanted && result.is_last_owner()
        {
            self.stack.push_in_room(result);
            return rest(self, op);
        }
        if is_wanted {
            self.stack.push_in_room(result)
        } else {
            result.discard_shared()
        }
        std::mem::forget(self.frames.pop());
        self.current = call;
        self.find_locals();
        if kind == FrameKind::Sub { call.next.get() } else { None }
    }

    /// Runs what `start` begins, with the operands above `bottom`, and returns its result.
    #[inline]
    pub fn run_to_result(&mut self, bottom: usize, start: impl FnOnce(&mut Machine) -> Flow<Next>) -> Flow<Value> {
        let first = self.check_ruby_native_depth().and_then(|()| start(self));
        match first.and_then(|first| if first.is_some() { self.run(first) } else { Ok(()) }) {
            Ok(()) => Ok(self.stack.pop()),
            Err(unwind) => {
                self.stack.truncate(bottom);
                Err(unwind)
            }
        }
    }

    #[inline]
    pub(super) fn check_ruby_native_depth(&mut self) -> Flow<()> {
        if self.native_depth >= limits::NATIVE_DEPTH {
            raise!(self.ruby(), Stack, "stack level too deep");
        }
        Ok(())
    }
}
