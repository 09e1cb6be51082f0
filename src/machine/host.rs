//! The machine's side of the doors through which the runtime and the front ends call it.

use super::{Arguments, Frame, FrameKind, Machine, Save};
use crate::optree::Capture;
use crate::optree::{CompileHost, Lexical, OpCode, OpRef, Region, RegionKind};
use crate::runtime::perl::phases;
use crate::runtime::{Called, Caller, Flow, Host, ScopeKey, Site, Want};
use crate::value::{Array, Code, Str, Value};

/// One step of the call stack, as `caller` sees it.
enum CallerEntry {
    /// An `eval` block, by its exit op.
    EvalBlock(OpRef),
    Frame,
    /// The `eval` that perl puts around `BEGIN` and its like.
    AroundPhase,
}

impl Host for Machine {
    #[inline]
    fn site(&self) -> &Site {
        self.current.site.get()
    }

    fn own_site(&self) -> &Site {
        self.positions().map(|(_, op)| op.site.get()).find(|site| !site.is_built_in()).unwrap_or(self.site())
    }

    #[inline]
    fn match_scope(&self) -> ScopeKey {
        self.region_scope(Region::keeping_matches(self.current.region.get()))
    }

    fn span(&self) -> std::ops::Range<usize> {
        // Looking up a method is part of the call that follows.
        let is_lookup = matches!(self.current.code(), OpCode::MethodNamed | OpCode::Method);
        let op = if is_lookup { self.current.next.get().unwrap_or(self.current) } else { self.current };
        let span = op.span.get();
        span.start as usize..span.end as usize
    }

    #[inline]
    fn scope(&self) -> ScopeKey {
        self.region_scope(self.current.region.get()) + 1
    }

    fn call(&mut self, code: &Code, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
        let bottom = self.call_back(code, arguments, want)?;
        self.take_values(bottom)
    }

    fn call_scalar(&mut self, code: &Code, arguments: &[Value]) -> Flow<Value> {
        self.call_back(code, arguments, Want::Scalar)?;
        self.pop_value()
    }

    fn call_block(&mut self, code: &Code, want: Want) -> Flow<Vec<Value>> {
        self.check_native_depth()?;
        let bottom = self.stack.height();
        let start = self.enter_block_sub(code, want)?;
        self.run(start)?;
        self.take_values(bottom)
    }

    fn call_repeatedly(
        &mut self,
        code: &Code,
        goes_on: &mut dyn FnMut(&mut dyn Host, Value) -> Flow<bool>,
    ) -> Flow<()> {
        self.check_native_depth()?;
        let (depth, mut start) = (self.frames.len(), None);
        let mut repeat = || loop {
            if self.frames.len() == depth {
                start = self.enter_block_sub(code, Want::Scalar)?;
                self.frames[depth..].iter_mut().for_each(|frame| frame.is_repeated = true);
            }
            self.run(start)?;
            let result = self.pop_value()?;
            if !goes_on(self, result)? {
                return Ok(());
            }
        };
        let outcome = repeat();
        if self.frames.len() > depth { self.abandon_frame().and(outcome) } else { outcome }
    }

    fn call_keeping_locals(&mut self, code: &Code) -> Flow<Value> {
        let outer = self.keeping_scope.replace((self.frames.len() as u64 + 1) << 32);
        let result = self.call_scalar(code, &[]);
        self.keeping_scope = outer;
        result
    }

    fn kept_locals(&self) -> usize {
        self.kept.len()
    }

    fn end_kept_locals(&mut self, count: usize) -> Flow<()> {
        let ended = self.kept.split_off(count.min(self.kept.len()));
        // All are undone, even after one fails.
        ended
            .into_iter()
            .rev()
            .map(|save| self.undo(save))
            .reduce(|earlier, later| later.and(earlier))
            .unwrap_or(Ok(()))
    }

    fn caller(&self, level: usize) -> Option<Caller> {
        let (index, level) = self.levels().nth(level)?;
        let frame = &self.frames[index];
        if let CallerEntry::AroundPhase = level {
            return Some(Caller { site: frame.call.site.get().clone(), called: Called::EvalBlock, want: Want::Void });
        }
        if let CallerEntry::EvalBlock(exit) = level {
            let want = if exit.want() == Want::Caller { frame.want } else { exit.want() };
            return Some(Caller { site: exit.site.get().clone(), called: Called::EvalBlock, want });
        }
        let code = frame.code.clone()?;
        // What the debugger's wrapper calls takes its place.
        let index = index - usize::from(frame.is_sub() && self.frames[index - 1].is_debugger_wrapper());
        let frame = &self.frames[index];
        let called = match frame.kind {
            FrameKind::Eval => Called::EvalText(code.label().name.clone()),
            FrameKind::File => Called::File(code.label().name.clone()),
            _ => Called::Sub { code, arguments: self.arguments_of(index) },
        };
        Some(Caller { site: frame.call.site.get().clone(), called, want: frame.want })
    }

    fn is_in_eval(&self) -> bool {
        let catches = |region: &Region| matches!(region.kind, RegionKind::Eval | RegionKind::Try);
        self.positions().any(|(index, op)| {
            self.frames[index].kind == FrameKind::Eval || Region::outward(op.region.get()).any(catches)
        })
    }

    fn expose_arguments(&mut self) {
        let Some(owner) = self.frames.iter().rposition(|frame| frame.arguments != Arguments::Inherited) else { return };
        let Frame { first_argument, base, arguments: Arguments::Window, .. } = self.frames[owner] else { return };
        let height = self.stack.height();
        for index in first_argument..base {
            let argument = self.stack.all()[index as usize].clone();
            self.stack.push(argument);
        }
        let own = Array::holding(self.take_places(height));
        let hidden = self.globals.topic.slots().array.replace(Some(own));
        self.frames[owner].arguments = Arguments::Exposed;
        self.save_under((owner as u64 + 1) << 32, Save::Arguments(hidden));
    }

    fn require(&mut self, file: &Str) -> Flow<Value> {
        self.require_file(file)
    }

    fn as_ruby(&mut self) -> crate::runtime::ruby::Ruby<'_> {
        self.ruby()
    }

    fn as_any(&mut self) -> &mut dyn std::any::Any {
        self
    }

    fn operation(&self) -> Str {
        super::perl::uninitialized::operation(self.current)
    }

    fn undefined_operand(&mut self) -> crate::runtime::perl::warnings::UndefinedUse {
        super::perl::uninitialized::next_undefined(self)
    }
}

impl CompileHost for Machine {
    fn move_to(&mut self, op: OpRef) -> OpRef {
        std::mem::replace(&mut self.current, op)
    }

    fn capture(&mut self, lexical: &Lexical) -> Value {
        match self.share(lexical.home, lexical.sigil()) {
            Value::Weak(weak) => Capture::revived(&weak),
            variable => variable,
        }
    }
}

impl Machine {
    /// Starts a sub for native code, with the `@_` of the running one.
    #[inline]
    fn enter_block_sub(&mut self, code: &Code, want: Want) -> Flow<super::Next> {
        let start = self.invoke(code, self.stack.height(), want, FrameKind::Callback)?;
        if start.is_some() {
            self.frame_mut().arguments = Arguments::Inherited;
        }
        Ok(start)
    }
    /// Calls a sub for native code, and returns the height above which its results are.
    #[inline(always)]
    fn call_back(&mut self, code: &Code, arguments: &[Value], want: Want) -> Flow<usize> {
        let bottom = self.stack.height();
        self.stack.extend(arguments.iter().cloned());
        let outcome = self.check_native_depth().and_then(|()| match self.can_enter_fast_path(code) {
            true => Ok(self.enter_callback(code, bottom, want)),
            false => self.invoke(code, bottom, want, FrameKind::Callback),
        });
        let outcome = outcome.and_then(|start| self.run(start));
        if outcome.is_err() {
            self.stack.truncate(bottom);
        }
        // A signal's handler may have interrupted Ruby code, whose locals need not be on the stack.
        if self.frame().activation.is_some() {
            self.find_locals();
        }
        outcome.map(|()| bottom)
    }

    /// Each frame by index, innermost first, with the op at which it stands.
    pub(super) fn positions(&self) -> impl Iterator<Item = (usize, OpRef)> {
        (0..self.frames.len())
            .rev()
            .map(|index| (index, self.frames.get(index + 1).map_or(self.current, |inner| inner.call)))
    }

    /// What `caller` counts, with the index of the frame that each is in. The frames of Ruby code are not among them.
    fn levels(&self) -> impl Iterator<Item = (usize, CallerEntry)> {
        self.positions().flat_map(|(index, op)| {
            let Frame { kind, code, .. } = &self.frames[index];
            let is_phase = *kind == FrameKind::Callback
                && code.as_ref().is_some_and(|code| phases::is_block_name(&code.label().name));
            let blocks = Region::outward(op.region.get()).filter(|region| region.kind == RegionKind::Eval);
            let is_inline = self.frames[index].pattern_block() == Some(crate::value::PatternBlock::Inline);
            let frame = (*kind != FrameKind::Program
                && code.is_some()
                && !is_inline
                && !self.frames[index].is_debugger_wrapper())
            .then_some(CallerEntry::Frame);
            let levels = blocks.filter_map(|region| region.targets.exit.get()).map(CallerEntry::EvalBlock).chain(frame);
            levels.chain(is_phase.then_some(CallerEntry::AroundPhase)).map(move |level| (index, level))
        })
    }

    /// The arguments that a frame was called with, those that it has shifted off included.
    fn arguments_of(&self, index: usize) -> Option<Vec<Value>> {
        let frame = &self.frames[index];
        let stack = self.stack.all();
        let window = stack[frame.bottom as usize..frame.base as usize].iter();
        let resolve =
            |argument: &Value| if let Value::Slot(slot) = argument { &stack[*slot] } else { argument }.clone();
        (frame.arguments != Arguments::Inherited).then(|| window.map(resolve).collect())
    }
}
