//! Frames: entering and leaving subs, files and string evals.

use crate::optree::path::Accessor;

use super::captures::Captures;
use super::stack::{out_of_bounds, push_in_room};
use super::{Machine, Next};
use crate::optree::{Body, OpRef};
use crate::runtime::perl::destruction;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::{Flow, Want, limits};
use crate::value::{Code, Definition, Label, Value, released};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum FrameKind {
    /// A sub called by an op, which goes on afterwards.
    Sub,
    /// A sub called by native code, which is waiting for its run loop to end. So are all that follow.
    Callback,
    /// The name in its code's label is the source text.
    Eval,
    /// The name in its code's label is the name that was asked for.
    File,
    /// The main program, or the frame that stands below everything.
    Program,
}

/// Where a frame's `@_` is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Arguments {
    /// Still on the stack, from `first_argument` up to the base. Most subs never need more.
    Window,
    /// In the global `@_`, which the frame will restore.
    Exposed,
    /// In the global `@_`, which belongs to a frame further out.
    Inherited,
}

pub struct Frame {
    /// Absent only in the outermost frame.
    pub code: Option<Code>,
    pub captures: Captures,
    /// The op that was running when the frame was pushed.
    pub call: OpRef,
    pub bottom: u32,
    pub first_argument: u32,
    pub base: u32,
    pub marks: u32,
    /// Objects that were released before the call are temporaries of the caller's statement.
    pub release_floor: u32,
    pub want: Want,
    pub kind: FrameKind,
    pub arguments: Arguments,
    /// Native code is going to call the sub again, so a plain return leaves the frame standing.
    pub is_repeated: bool,
    /// Present in the frames of Ruby code, which use none of Perl's fields.
    pub activation: Option<super::ruby::Activation>,
}

impl Frame {
    #[inline(always)]
    pub fn outermost(call: OpRef) -> Frame {
        let (want, kind, arguments) = (Want::Void, FrameKind::Program, Arguments::Inherited);
        Frame {
            code: None,
            captures: Captures::NONE,
            call,
            bottom: 0,
            first_argument: 0,
            base: 0,
            marks: 0,
            release_floor: 0,
            want,
            kind,
            arguments,
            is_repeated: false,
            activation: None,
        }
    }

    #[inline]
    pub fn body(&self) -> Option<&'static Body> {
        body_of(self.code.as_ref()?)
    }

    /// Whether it is the `DB::sub` that a debugged call has gone through.
    pub fn is_debugger_wrapper(&self) -> bool {
        self.call.has(crate::optree::Flags::DEBUGGED)
            && self.code.as_ref().is_some_and(crate::runtime::perl::debugger::is_wrapper)
    }

    pub fn pattern_block(&self) -> Option<crate::value::PatternBlock> {
        self.code.as_ref()?.label().pattern_block
    }

    /// The body that it runs, in either language.
    pub fn any_body(&self) -> Option<&'static Body> {
        self.activation.map(|activation| &activation.scope.body).or_else(|| self.body())
    }

    /// What reports call the code that it runs.
    pub fn name(&self) -> Option<String> {
        if let Some(activation) = self.activation {
            return Some(activation.location(activation.scope.body.root.get()).label());
        }
        let label = self.code.as_ref()?.label();
        Some(match (self.kind, &label.origin) {
            (FrameKind::Program, _) => "(main)".into(),
            (FrameKind::Eval, _) => "(eval)".into(),
            (FrameKind::File, _) => format!("(require {})", label.name),
            (_, Some((file, line))) if label.name == *"__ANON__" => format!("{}[{file}:{line}]", label.full_name()),
            _ => label.full_name().to_string(),
        })
    }

    pub fn is_sub(&self) -> bool {
        matches!(self.kind, FrameKind::Sub | FrameKind::Callback)
    }
}

/// The body of a sub written in the language.
#[inline(always)]
pub fn body_of(code: &Code) -> Option<&'static Body> {
    if let Definition::Compiled { body, .. } = &*code.definition.try_borrow().ok()? { body.get() } else { None }
}

/// The field that a sub reads, if it has run before and [does no more](Body::accessor).
#[inline(always)]
pub fn accessor_of(code: &Code) -> Option<&'static Accessor> {
    body_of(code)?.accessor.get()
}

/// The depth at which a sub's recursion is warned of.
pub const DEEP_RECURSION: u32 = 100;

impl Machine {
    #[inline(always)]
    pub fn frame(&self) -> &Frame {
        self.frames.last().unwrap_or_else(|| out_of_bounds())
    }

    #[inline(always)]
    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().unwrap_or_else(|| out_of_bounds())
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// For native code to find its way in.
    #[cfg(feature = "jit")]
    pub fn frame_storage(&self) -> &Vec<Frame> {
        &self.frames
    }

    /// The context that `op` runs in this time.
    #[inline(always)]
    pub fn want(&self, op: OpRef) -> Want {
        match op.want() {
            Want::Caller => self.frame().want,
            want => want,
        }
    }

    /// Starts a compiled sub whose arguments are above `bottom`. `None` means that it is not compiled.
    pub fn enter(&mut self, code: &Code, bottom: usize, want: Want, kind: FrameKind) -> Flow<Next> {
        let Some(body) = body_of(code) else { return Ok(None) };
        if self.frames.len() >= limits::CALL_DEPTH {
            fail!(self, "Deep recursion: more than {} nested calls", limits::CALL_DEPTH);
        }
        errors::check_size(self, bottom, size_of::<Value>(), "stack extend")?;
        let start = match body.start.get() {
            Some(start) => start,
            None => (self.stages.prepare)(body).map_err(|fault| errors::error(self, fault))?,
        };
        // Growing stops at the limit, so that the quick path need only check for room.
        if self.frames.len() == self.frames.capacity() {
            self.frames.reserve_exact(self.frames.len().min(limits::CALL_DEPTH - self.frames.len()));
        }
        self.stack.reserve(body.slot_count.get() as usize);
        body.start.set(Some(start));
        self.push_frame(code.clone(), body, self.current, bottom, want, kind);
        let seeds = body.seeds.take();
        // Native code takes it that a new frame's locals are undefined.
        let is_bypassed = !seeds.is_empty() && matches!(start.instruction(), crate::optree::Instruction::Native(_));
        seeds.into_iter().for_each(|(slot, variable)| *self.stack.local_mut(slot) = variable);
        Ok(if is_bypassed { start.next.get() } else { Some(start) })
    }

    /// Whether `code` can be entered with nothing to prepare, grow or refuse.
    #[inline(always)]
    pub fn can_enter_fast_path(&self, code: &Code) -> bool {
        let is_ready = |body: &Body| body.start.get().is_some() && self.stack.has_room(body.slot_count.get() as usize);
        self.frames.len() < self.frames.capacity()
            && code.depth.get() != DEEP_RECURSION - 1
            && body_of(code).is_some_and(is_ready)
    }

    /// As [`enter`](Self::enter), once [`can_enter_fast_path`](Self::can_enter_fast_path) has agreed.
    #[inline(always)]
    pub fn enter_fast_path(&mut self, code: Code, call: OpRef, bottom: usize) -> Next {
        let body = body_of(&code)?;
        self.push_frame(code, body, call, bottom, self.want(call), FrameKind::Sub);
        body.start.get()
    }

    /// As [`enter_fast_path`](Self::enter_fast_path), for native code.
    #[inline(always)]
    pub(super) fn enter_callback(&mut self, code: &Code, bottom: usize, want: Want) -> Next {
        let body = body_of(code)?;
        self.push_frame(code.clone(), body, self.current, bottom, want, FrameKind::Callback);
        body.start.get()
    }

    #[inline(always)]
    fn push_frame(&mut self, code: Code, body: &Body, call: OpRef, bottom: usize, want: Want, kind: FrameKind) {
        let base = self.stack.height();
        code.depth.update(|depth| depth + 1);
        let frame = Frame {
            captures: Captures::of(self, &code),
            code: Some(code),
            call,
            bottom: bottom as u32,
            first_argument: bottom as u32,
            base: base as u32,
            marks: self.marks.len() as u32,
            release_floor: released::length() as u32,
            want,
            kind,
            arguments: if matches!(kind, FrameKind::Sub | FrameKind::Callback) {
                Arguments::Window
            } else {
                Arguments::Inherited
            },
            is_repeated: false,
            activation: None,
        };
        push_in_room(&mut self.frames, frame);
        self.stack.set_base(base);
        self.stack.fill_in_room(base + body.slot_count.get() as usize);
    }

    /// Runs `compile` under a frame that `caller` reports, and that sees the variables of the frame at `seen`.
    pub fn while_compiling<R>(
        &mut self,
        kind: FrameKind,
        name: &crate::value::Str,
        seen: usize,
        compile: impl FnOnce(&mut Machine) -> R,
    ) -> R {
        let code = Some(Code::with(Label::new(name.clone(), name.clone()), Definition::Declared));
        let Frame { captures, base, .. } = self.frames[seen];
        let own_base = (seen + 1 < self.frames.len()).then(|| self.stack.base());
        if own_base.is_some() {
            self.stack.set_base(base as usize);
        }
        self.frames.push(Frame { code, captures, base, kind, ..Frame::outermost(self.current) });
        let result = compile(self);
        self.current = self.frame().call;
        self.frames.pop();
        if let Some(own_base) = own_base {
            self.stack.set_base(own_base);
        }
        result
    }

    /// Where the running frame's operands start.
    #[inline]
    pub fn operand_base(&self) -> usize {
        self.stack.base() + self.frame().body().map_or(0, |body| body.slot_count.get() as usize)
    }

    /// Removes the running frame and its locals, and leaves its arguments on the stack.
    #[inline(always)]
    pub fn pop_frame(&mut self) {
        self.stack.truncate(self.stack.base());
        let Some(frame) = self.frames.pop() else { return };
        self.marks.truncate(frame.marks as usize);
        self.stack.set_base(self.frame().base as usize);
        self.current = frame.call;
        frame.code.as_ref().inspect(|code| code.depth.update(|depth| depth - 1));
        match frame.code {
            Some(code) if code.header().count() == 1 => self.retire(code),
            Some(code) => Value::CodeRef(code).discard_shared(),
            None => {}
        }
    }

    /// Removes the frame of a sub that an op has called, and its arguments, if that frees and restores nothing. When it
    /// declines, some of its values may have gone, and [`pop_frame`](Self::pop_frame) must follow.
    #[inline(always)]
    pub fn pop_frame_fast_path(&mut self) -> bool {
        let Frame { call, bottom, marks, release_floor, kind, code: Some(ref code), .. } = *self.frame() else {
            return false;
        };
        let is_simple = kind == FrameKind::Sub
            && code.header().count() > 1
            && !self.matches.reaches(self.frame_scope())
            && released::length() <= release_floor as usize;
        if !is_simple || !self.stack.truncate_shared(bottom as usize) {
            return false;
        }
        if let Some(Frame { code: Some(code), .. }) = self.frames.pop() {
            code.depth.update(|depth| depth - 1);
            Value::CodeRef(code).discard_shared();
        }
        self.marks.truncate(marks as usize);
        self.stack.set_base(self.frame().base as usize);
        self.current = call;
        true
    }

    /// Puts the running frame back as it was when it was pushed. Returns whether no destructor is waiting.
    #[inline(always)]
    pub fn rewind_frame(&mut self) -> bool {
        let Frame { marks, release_floor, .. } = *self.frame();
        let scope = self.frame_scope();
        self.matches.leave(scope);
        self.marks.truncate(marks as usize);
        self.stack.truncate(self.stack.base());
        self.stack.fill_in_room(self.operand_base());
        released::length() <= release_floor as usize
    }

    #[cold]
    fn retire(&mut self, code: Code) {
        if let Definition::Compiled { body, .. } = &*code.definition.borrow() {
            self.retired = Some(body.clone());
        }
    }

    /// Ends the running frame: its `local`s are undone and its variables destroyed, even if one of them fails.
    pub fn abandon_frame(&mut self) -> Flow<()> {
        let Frame { bottom, release_floor, .. } = *self.frame();
        let restored = self.restore(self.frame_scope());
        self.pop_frame();
        let destroyed = destruction::drain(self, release_floor as usize);
        // The arguments go last: a temporary among them lives to the end of the caller's statement.
        self.stack.truncate(bottom as usize);
        restored.and(destroyed)
    }

    /// As [`abandon_frame`](Self::abandon_frame), and keeps the values above `height` for the caller.
    #[inline(always)]
    fn abandon_frame_under(&mut self, height: usize) -> Flow<()> {
        if self.stack.height() == height + 1 {
            let (result, left) = (self.stack.pop(), self.abandon_frame());
            self.stack.push(result);
            return left;
        }
        let mut results = std::mem::take(&mut self.spare_list);
        self.stack.move_above(height, &mut results);
        let left = self.abandon_frame();
        self.stack.extend(results.drain(..));
        self.keep_spare(results);
        left
    }

    /// Returns the values above `height` from the running frame.
    pub fn leave(&mut self, height: usize) -> Flow<Next> {
        let Frame { call, want, kind, .. } = *self.frame();
        let keeps_aliases = call.access() != crate::optree::Access::Read
            && self.frame().body().is_some_and(|body| body.label.is_lvalue);
        self.shape_result(height, want);
        if keeps_aliases {
            self.promote_above(height)
        } else {
            self.fetch_above(height)?
        }
        let left = self.abandon_frame_under(height);
        if kind == FrameKind::Sub {
            return left.map(|()| call.next.get());
        }
        self.failure = left.err();
        Ok(None)
    }

    /// Makes the list above `height` into what `want` asks for.
    #[inline]
    pub fn shape_result(&mut self, height: usize, want: Want) {
        match want {
            Want::Void => self.stack.truncate(height),
            Want::Scalar if self.stack.height() != height + 1 => {
                let last = if self.stack.height() > height { self.stack.pop() } else { Value::Undef };
                self.stack.truncate(height);
                self.stack.push(last);
            }
            _ => {}
        }
    }

    /// Runs compiled code to its end, and leaves its results above `bottom`.
    pub fn run_frame(&mut self, code: &Code, bottom: usize, want: Want, kind: FrameKind) -> Flow<()> {
        self.check_native_depth()?;
        let start = self.enter(code, bottom, want, kind)?;
        self.run(start)
    }
}
