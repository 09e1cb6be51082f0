//! The machine's side of the door through which Ruby's runtime and library call it.

use crate::runtime::ruby::SpecialVariable;
use std::any::Any;
use std::rc::Rc;

use super::fibers::Fiber;
use super::{Activation, Invocation, Role, environments};
use crate::machine::{Frame, FrameKind, Machine};
use crate::optree::ruby::{SELF_SLOT, Scope};
use crate::optree::{OpCode, descend};
use crate::runtime::Flow;
use crate::runtime::ruby::{Binding, Call, Description, Host, Location, NativeMethod, ProcKind, Ruby, Script, raise};
use crate::value::ruby::{Context, Environment, Holding, Method, MethodBody, Symbol};
use crate::value::{Erased, Value};

fn is_programs_own(frame: &Frame) -> bool {
    frame.activation.is_some_and(|activation| !activation.scope.is_built_in)
}

impl Host for Machine {
    fn call_method(&mut self, method: &'static Method, call: &Call) -> Flow<Value> {
        if let MethodBody::Native(native) = &method.body
            && let Some(native) = native.get::<NativeMethod>().filter(|native| native.accepts(call.arguments.len()))
        {
            return self.deeper(|ruby| (native.function)(ruby, call));
        }
        let invocation = self.push_call(Some(call.receiver), call);
        self.run_to_result(invocation.bottom, |vm| vm.start_method(method, invocation))
    }

    fn yield_to(&mut self, block: &Value, arguments: &[Value]) -> Flow<Value> {
        self.check_ruby_native_depth()?;
        match self.start_block_fast_path(block, arguments, self.current, FrameKind::Callback) {
            Some(first) => self.run(Some(first)).map(|()| self.stack.pop()),
            None => self.call_block(block, &Call::on(Value::UNDEF, arguments), None),
        }
    }

    fn block_spreads(&self, block: &Value) -> bool {
        self.spreads(block)
    }

    fn call_block(&mut self, block: &Value, call: &Call, context: Option<&'static Context>) -> Flow<Value> {
        let (invocation, moved) = (self.push_call(None, call), context.map(|context| (call.receiver.clone(), context)));
        self.run_to_result(invocation.bottom, |vm| vm.start_block(block, invocation, moved))
    }

    fn capture(&mut self, block: &Value, kind: ProcKind) -> Value {
        if let Value::Block(lent) = block { self.proc_from(*lent, kind).into() } else { block.clone() }
    }

    fn binding_of_caller(&mut self) -> Option<Binding> {
        self.binding_of(self.frames.iter().rposition(is_programs_own)?)
    }

    fn binding_of_program(&mut self) -> Option<Binding> {
        self.binding_of(self.frames.iter().position(is_programs_own)?)
    }

    fn context_of_caller(&mut self) -> &'static Context {
        self.context()
    }

    fn context_of_program(&self) -> &'static Context {
        let caller = self.frames.iter().rfind(|frame| is_programs_own(frame)).and_then(|frame| frame.activation);
        caller.map_or(&Context::TOP, |caller| caller.context)
    }

    fn locals_of(&self, environment: &Environment) -> Vec<(Symbol, Environment, usize)> {
        let tables = environments::outward(environment).flat_map(|(scope, environment)| {
            scope
                .locals
                .iter()
                .filter(|local| local.is_named() && !local.is_implicit)
                .map(move |local| (local.name, environment.clone(), local.slot as usize))
        });
        tables.collect()
    }

    fn evaluate(&mut self, script: Script, binding: Option<&mut Binding>) -> Flow<Value> {
        let code = self.compile_script(script, binding.as_deref())?;
        self.run_script(&code, binding)
    }

    fn disassemble(&mut self, script: Script) -> Flow<String> {
        let source = script.text.clone();
        let code = self.compile_script(script, None)?;
        (self.stages.ruby.disassemble)(self, &code, source.bytes())
    }

    fn describe(&self, scope: &Erased) -> Option<Description> {
        let scope = scope.get::<Scope>()?;
        let site = scope.site;
        Some(Description {
            signature: &scope.signature,
            file: site.pragmas.file.clone(),
            line: site.line.get(),
            is_built_in: scope.is_built_in,
        })
    }

    fn scope_of(&mut self, method: &'static Method) -> Flow<Option<Erased>> {
        Ok(self.compiled(method)?.map(Scope::held))
    }

    fn backtrace(&self, most: usize) -> Vec<Location> {
        self.locations(most)
    }

    fn running_place(&self) -> Option<Location> {
        Some(self.frame().activation.filter(|running| !running.scope.is_built_in)?.location(self.current))
    }

    fn is_called_by_library(&self) -> bool {
        let caller = self.frames.iter().rev().nth(1).and_then(|frame| frame.activation);
        caller.is_some_and(|caller| caller.scope.is_built_in || caller.native.is_some())
    }

    fn set_context(&mut self, context: Context) {
        let context = self.ruby_state().context(context);
        if let Some(running) = self.frames.last_mut().and_then(|frame| frame.activation.as_mut()) {
            running.context = context;
        }
    }

    fn handled_exception(&self) -> Value {
        self.exception_in_hand()
    }

    fn special_variable(&mut self, variable: SpecialVariable) -> Option<&mut Value> {
        // The library's own code keeps its matches to itself if it reads them, and otherwise sets its caller's.
        let sees = |it: &Activation| !it.scope.is_built_in || it.scope.special_variables[variable as usize].is_some();
        let frame = self.frames.iter().rfind(|frame| frame.activation.as_ref().is_some_and(sees))?;
        let (level, slot) = frame.activation?.scope.special_variables[variable as usize]?;
        Some(self.stack.local_of_mut(frame.base as usize, level, slot))
    }

    fn home_of(&self, variable: SpecialVariable, environment: &Environment) -> Option<(Environment, usize)> {
        let (level, slot) = environment.scope.get::<Scope>()?.special_variables[variable as usize]?;
        Some((environments::outward(environment).nth(level.into())?.1, slot as usize))
    }

    fn notice_redefinition(&mut self, name: Symbol) {
        let side = &mut self.ruby_side;
        let Some((code, _)) = OpCode::for_ruby_method(name.name()).filter(|(code, _)| !side.redefined.contains(code))
        else {
            return;
        };
        side.redefined.push(code);
        if code == OpCode::OptEqual {
            side.redefined.extend([OpCode::OptNotEqual, OpCode::OptCaseEqual]);
        }
        let live = side.linked.iter().filter(|(arena, _)| arena.strong_count() > 0);
        live.for_each(|(_, scope)| (self.stages.ruby.link)(scope, &side.redefined));
    }

    fn descend(&mut self, walk: &mut dyn FnMut(&mut Ruby) -> Flow<()>) -> Flow<()> {
        self.deeper(walk)
    }

    fn new_fiber(&mut self) -> Flow<Rc<dyn Any>> {
        Ok(Rc::new(Holding(Box::new(self.create_fiber()?))))
    }

    fn resume_fiber(&mut self, fiber: &Value, message: Flow<Value>) -> Flow<Value> {
        // Its own stack is about to refer to it.
        self.ruby_state().collector.suspect(fiber);
        let Some(fiber) = Fiber::of(fiber) else { raise!(self.ruby(), Fiber, "uninitialized Fiber") };
        self.switch_to(fiber, message)
    }

    fn suspend_fiber(&mut self, value: Value) -> Flow<Value> {
        self.switch_back(value)
    }

    fn perl(&mut self) -> &mut dyn crate::runtime::Host {
        self
    }
}

impl Machine {
    #[inline(always)]
    fn deeper<R>(&mut self, walk: impl FnOnce(&mut Ruby) -> Flow<R>) -> Flow<R> {
        self.check_ruby_native_depth()?;
        self.native_depth += 1;
        let outcome = if self.has_native_room() { walk(&mut self.ruby()) } else { descend(|| walk(&mut self.ruby())) };
        self.native_depth -= 1;
        outcome
    }

    #[inline]
    fn push_call(&mut self, receiver: Option<&Value>, call: &Call) -> Invocation {
        let bottom = self.stack.height();
        self.stack.extend(receiver.into_iter().chain(call.arguments).cloned());
        Invocation { bottom, block: call.block.clone(), has_keywords: call.has_keywords, kind: FrameKind::Callback }
    }

    fn binding_of(&mut self, frame: usize) -> Option<Binding> {
        let (receiver, context) = (self.slot_of(frame, SELF_SLOT), self.frames[frame].activation?.context);
        Some(Binding { receiver, environment: self.environment_of(frame)?, context })
    }

    /// Compiles a script that sees the locals of `binding`.
    pub fn compile_script(&mut self, script: Script, binding: Option<&Binding>) -> Flow<Erased> {
        let around = binding.iter().flat_map(|binding| environments::outward(&binding.environment));
        let outer: Vec<_> = around.map(|(scope, _)| scope).collect();
        (self.stages.ruby.compile)(&mut self.ruby(), script, &outer)
    }

    /// Runs what the compiler has made of a file or a string.
    pub fn run_script(&mut self, code: &Erased, binding: Option<&mut Binding>) -> Flow<Value> {
        let (state, bottom) = (self.ruby_state(), self.stack.height());
        let Some(scope) = code.get::<Scope>() else { return Ok(Value::Undef) };
        self.run_to_result(bottom, |vm| {
            vm.make_room_for(scope)?;
            match &binding {
                Some(binding) => {
                    vm.stack.extend([binding.receiver.clone(), Value::Environment(binding.environment.clone())])
                }
                None => vm.stack.push(state.main.clone()),
            }
            let context = binding.as_ref().map_or(state.top_context, |binding| binding.context);
            let start = vm.enter_scope(
                Activation::new(scope, context, Role::Ordinary),
                bottom,
                vm.current,
                FrameKind::Callback,
            );
            if let Some(binding) = binding
                && scope.locals.iter().any(|local| local.is_named())
            {
                binding.environment = vm.environment_of(vm.frames.len() - 1).unwrap_or(binding.environment.clone());
            }
            Ok(start)
        })
    }
}
