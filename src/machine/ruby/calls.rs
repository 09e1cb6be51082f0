//! Finding and starting methods.

use smallvec::SmallVec;

use super::arguments::Strictness;
use super::{Activation, Role};
use crate::machine::{FrameKind, Machine, Next};
use crate::optree::ruby::{BlockArgument, CallSite, Callee, Calling, DeferredMethod, SELF_SLOT, Scope};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Closure, Missing, NativeMethod, Origin, Script, raise};
use crate::value::ruby::{Intrinsic, Method, MethodBody, Module, Storage, Symbol, Visibility, sym};
use crate::value::{Erased, Value};

/// A call whose receiver and arguments are on the stack.
pub struct Invocation {
    /// Where the receiver is.
    pub bottom: usize,
    pub block: Value,
    pub has_keywords: bool,
    /// Whether the current op or native code gets the result.
    pub kind: FrameKind,
}

impl Invocation {
    #[inline(always)]
    pub fn plain(bottom: usize, kind: FrameKind) -> Invocation {
        Invocation { bottom, block: Value::Undef, has_keywords: false, kind }
    }
}

impl Machine {
    /// Makes the call that `site` describes, by way of its cache.
    pub fn dispatch(&mut self, site: &CallSite, invocation: Invocation) -> Flow<Next> {
        let class = self.ruby_state().class_of(&self.stack.all()[invocation.bottom]);
        match site.cached(class.serial.get()) {
            Callee::General(method) | Callee::Identity(method) | Callee::Defined(_, method) => {
                return self.start_method(method, invocation);
            }
            Callee::Protected(method) if self.is_kin(method.owner) => return self.start_method(method, invocation),
            Callee::Native(native, method) => return self.start_native(native, method, invocation),
            Callee::Simple(scope, context) | Callee::Arranged(scope, context) => {
                return self.start_scope(Activation::new(scope, context, Role::Ordinary), invocation);
            }
            _ => {}
        }
        let method = self.find_callable(site.name, site.calling, invocation.bottom)?;
        if class.find_refined_method(site.name, self.context().using).is_some_and(|found| std::ptr::eq(found, method))
            && !site.knows(class)
        {
            let callee = self.callee_for(site, method, invocation.bottom)?;
            site.remember(class.serial.get(), callee);
        }
        self.start_method(method, invocation)
    }

    /// Calls the next method of the same name as the running one.
    pub fn dispatch_super(&mut self, site: &CallSite, invocation: Invocation) -> Flow<Next> {
        let (context, class) = (self.context(), self.ruby_state().class_of(&self.stack.all()[invocation.bottom]));
        let Some((owner, name)) = context.method else {
            raise!(self.ruby(), Runtime, "super called outside of method")
        };
        if site.cached_for.replace(Some(context)).is_none_or(|earlier| !std::ptr::eq(earlier, context)) {
            site.forget();
        }
        match site.cached(class.serial.get()) {
            Callee::General(method) => return self.start_method(method, invocation),
            Callee::Simple(scope, context) | Callee::Arranged(scope, context) => {
                return self.start_scope(Activation::new(scope, context, Role::Ordinary), invocation);
            }
            _ => {}
        }
        let found = class.find_method_after(owner, context.visits, name, context.using);
        let found = found.map(|(method, visits)| self.ruby_state().revisited(class, method, visits));
        if let Some(method) = found {
            let callee = match self.callee_for(site, method, invocation.bottom)? {
                callee @ (Callee::Simple(..) | Callee::Arranged(..)) => callee,
                _ => Callee::General(method),
            };
            site.remember(class.serial.get(), callee);
        }
        let method = found.map_or_else(|| self.missing_method(name, Missing::Super, invocation.bottom), Ok)?;
        self.start_method(method, invocation)
    }

    /// The method to run for the receiver at `bottom`. If that is `method_missing`, the name joins the arguments.
    pub(super) fn find_callable(&mut self, name: Symbol, calling: Calling, bottom: usize) -> Flow<&'static Method> {
        let state = self.ruby_state();
        let method = state.class_of(&self.stack.all()[bottom]).find_refined_method(name, self.refinements_for(calling));

        let reason = match (method, calling) {
            (None, Calling::Bare) => Missing::Variable,
            (None, _) => Missing::Undefined,
            (Some(method), Calling::OnSelf | Calling::Bare) => return Ok(method),
            (Some(method), _) => match method.visibility {
                Visibility::Private => Missing::Private,
                Visibility::Protected if calling == Calling::Publicly || !self.is_kin(method.owner) => {
                    Missing::Protected
                }
                _ => return Ok(method),
            },
        };
        self.missing_method(name, reason, bottom)
    }

    /// Whether the running code may call a protected method of `owner`.
    fn is_kin(&mut self, owner: Module) -> bool {
        self.frame().activation.is_some() && self.ruby_state().is_a(self.stack.local(SELF_SLOT), owner)
    }

    /// A symbol that stands for a block is called by the library, and sees the refinements of the code that passed it.
    fn refinements_for(&self, calling: Calling) -> &'static [Module] {
        let mut activations = self.frames.iter().rev().filter_map(|frame| frame.activation.as_ref());
        let caller = if calling == Calling::Publicly {
            activations.find(|it| !it.scope.is_built_in)
        } else {
            activations.next()
        };
        caller.map_or(&[], |caller| caller.context.using)
    }

    fn missing_method(&mut self, name: Symbol, reason: Missing, bottom: usize) -> Flow<&'static Method> {
        let (state, receiver) = (self.ruby_state(), self.stack.all()[bottom].clone());
        state.missing.set(reason);
        self.stack.insert(bottom + 1, name.into());
        state
            .class_of(&receiver)
            .find_method(sym!("method_missing"))
            .ok_or_else(|| self.ruby().no_method(&receiver, name, &[]))
    }

    fn callee_for(&mut self, site: &CallSite, method: &'static Method, bottom: usize) -> Flow<Callee> {
        if method.visibility == Visibility::Protected && site.calling == Calling::WithReceiver {
            return Ok(Callee::Protected(method));
        }
        if site.is_spread || site.has_keywords {
            return Ok(Callee::General(method));
        }
        if site.plain_count() == Some(1) && self.compares_identity(site.name, bottom) {
            return Ok(Callee::Identity(method));
        }
        let initializer = match (&method.body, self.stack.all()[bottom].as_module()) {
            (MethodBody::Intrinsic(Intrinsic::New), Some(class))
                if class.storage.get() == Storage::Object && class.attached().is_none() =>
            {
                class.find_method(sym!("initialize"))
            }
            _ => None,
        };
        let (runs, names) = (initializer.unwrap_or(method), site.keyword_names);
        let fits = |scope: &&Scope| scope.signature.fits(site.argument_count as usize - names.len(), names);
        let scope = self.compiled(runs)?.filter(fits);
        let is_blockless = site.block == BlockArgument::None;
        Ok(match (&method.body, scope, site.plain_count()) {
            (_, Some(scope), _) if initializer.is_some() => Callee::Constructor(scope, runs.context),
            (_, Some(scope), Some(count)) if scope.signature.exact == count => Callee::Simple(scope, runs.context),
            (_, Some(scope), _) => Callee::Arranged(scope, runs.context),
            (MethodBody::Native(_), _, Some(1))
                if site.name == sym!("===")
                    && method.owner == self.ruby_state().core.module
                    && method.name == site.name =>
            {
                Callee::KindTest
            }
            (MethodBody::Native(native), _, Some(count)) => native
                .get::<NativeMethod>()
                .filter(|native| native.accepts(count))
                .map_or(Callee::General(method), |native| Callee::Native(native, method)),
            (MethodBody::Proc(proc), _, _)
                if let Some(scope) = proc.payload::<Closure>().and_then(|it| it.scope.get()).filter(fits) =>
            {
                Callee::Defined(scope, method)
            }
            (MethodBody::Intrinsic(Intrinsic::Call), _, Some(_)) if is_blockless => Callee::Proc,
            (MethodBody::Reader(attribute), _, Some(0)) if is_blockless => Callee::Reader(&attribute.field),
            (MethodBody::Writer(attribute), _, Some(1)) if is_blockless => Callee::Writer(&attribute.field),
            _ => Callee::General(method),
        })
    }

    /// Whether `name` is `==` or `!=`, and the receiver has the library's own, which only ask whether two objects are one.
    fn compares_identity(&mut self, name: Symbol, bottom: usize) -> bool {
        let state = self.ruby_state();
        let class = state.class_of(&self.stack.all()[bottom]);
        let is_original = |name: Symbol| {
            class.find_method(name).is_some_and(|method| {
                [state.core.basic_object, state.core.module].contains(&method.owner)
                    && method.name == name
                    && matches!(method.body, MethodBody::Native(_))
            })
        };
        [sym!("=="), sym!("!=")].contains(&name)
            && !state.has_refinements.get()
            && is_original(name)
            && is_original(sym!("=="))
    }

    /// The scope of a method written in Ruby. One of a library's is compiled the first time.
    pub(super) fn compiled(&mut self, method: &'static Method) -> Flow<Option<&'static Scope>> {
        match &method.body {
            MethodBody::Compiled(code) if let Some(deferred) = code.get::<DeferredMethod>() => {
                if deferred.scope.get().is_none() {
                    deferred.scope.set(Some((self.stages.ruby.compile_method)(&mut self.ruby(), deferred)?));
                }
                Ok(deferred.scope.get())
            }
            MethodBody::Compiled(scope) => Ok(scope.get()),
            MethodBody::Source(text, scope) => {
                if scope.get().is_none() {
                    let script =
                        Script { text: (*text).into(), file: "<internal>".into(), line: 1, origin: Origin::BuiltIn };
                    let file = (self.stages.ruby.compile)(&mut self.ruby(), script, &[])?;
                    _ = file
                        .get::<Scope>()
                        .and_then(|file| file.inner.first())
                        .map(|definition| scope.set(definition.held()));
                }
                Ok(scope.get().and_then(Erased::get))
            }
            _ => Ok(None),
        }
    }

    #[inline]
    pub fn start_method(&mut self, method: &'static Method, invocation: Invocation) -> Flow<Next> {
        if let MethodBody::Compiled(code) = &method.body
            && let Some(scope) = code.get().or_else(|| code.get::<DeferredMethod>()?.scope.get())
        {
            return self.start_scope(Activation::new(scope, method.context, Role::Ordinary), invocation);
        }
        self.start_special_method(method, invocation)
    }

    #[inline(never)]
    fn start_special_method(&mut self, mut method: &'static Method, invocation: Invocation) -> Flow<Next> {
        let bottom = invocation.bottom;
        while let MethodBody::Intrinsic(send @ (Intrinsic::Send | Intrinsic::PublicSend)) = method.body {
            if self.stack.height() == bottom + 1 {
                raise!(self.ruby(), Argument, "no method name given");
            }
            let name = self.stack.remove(bottom + 1);
            let (name, calling) =
                (self.ruby().name(&name)?, if send == Intrinsic::Send { Calling::OnSelf } else { Calling::Publicly });
            method = self.find_callable(name, calling, bottom)?;
        }
        if let Some(scope) = self.compiled(method)? {
            return self.start_scope(Activation::new(scope, method.context, Role::Ordinary), invocation);
        }
        match &method.body {
            MethodBody::Intrinsic(Intrinsic::New) => self.construct(invocation),
            MethodBody::Intrinsic(_) => self.start_proc(invocation),
            MethodBody::Proc(body) => self.start_proc_as_method(body, method.context, invocation),
            MethodBody::Reader(attribute) => {
                self.check_count(bottom, 0, 0)?;
                let value = attribute.field.read(&self.stack.pop());
                Ok(self.finish_call(value, invocation.kind))
            }
            MethodBody::Writer(attribute) => {
                self.check_count(bottom, 1, 1)?;
                let (value, receiver) = (self.stack.pop(), self.stack.pop());
                self.ruby().write_field(&receiver, &attribute.field, value.clone())?;
                Ok(self.finish_call(value, invocation.kind))
            }
            MethodBody::Native(native) if let Some(native) = native.get() => {
                self.start_native(native, method, invocation)
            }
            _ => raise!(self.ruby(), NoMethod, "undefined method '{}'", method.name),
        }
    }

    fn check_count(&mut self, bottom: usize, fewest: usize, most: usize) -> Flow<()> {
        let (count, limit) = (self.stack.height() - bottom - 1, (most < NativeMethod::UNLIMITED).then_some(most));
        if (fewest..=most).contains(&count) { Ok(()) } else { Err(self.ruby().wrong_count(count, fewest, limit, "")) }
    }

    fn start_native(&mut self, native: &NativeMethod, method: &'static Method, invocation: Invocation) -> Flow<Next> {
        let Invocation { bottom, ref block, has_keywords, kind } = invocation;
        self.check_count(bottom, native.fewest, native.most)?;
        // The method may call back, and so move the stack.
        let operands: SmallVec<[Value; 4]> = self.stack.take_above(bottom);
        let call = Call { receiver: &operands[0], arguments: &operands[1..], block, has_keywords };
        let result = self.running_native(method, |vm| (native.function)(&mut vm.ruby(), &call))?;
        Ok(self.finish_call(result, kind))
    }

    /// Delivers the result of a call that needed no frame.
    fn finish_call(&mut self, result: Value, kind: FrameKind) -> Next {
        if kind != FrameKind::Sub {
            self.stack.push(result);
            return None;
        }
        self.push_if_wanted(self.current, result);
        self.current.next.get()
    }

    /// Starts a method or a class body.
    #[inline(always)]
    pub fn start_scope(&mut self, activation: Activation, invocation: Invocation) -> Flow<Next> {
        let (scope, bottom) = (activation.scope, invocation.bottom);
        self.bind(&scope.signature, bottom + 1, invocation.has_keywords, Strictness::Strict)
            .map_err(|unwind| self.add_callee_to_backtrace(activation, unwind))?;
        self.make_room_for(scope)?;
        let start = self.enter_scope(activation, bottom, self.current, invocation.kind);
        self.give_block(scope, invocation.block);
        Ok(start)
    }

    fn construct(&mut self, invocation: Invocation) -> Flow<Next> {
        let (bottom, kind) = (invocation.bottom, invocation.kind);
        let receiver = self.stack.all()[bottom].clone();
        let class = self.ruby().module(&receiver)?;
        self.stack.all_mut()[bottom] = self.ruby().allocate(class)?;
        let method = self.find_callable(sym!("initialize"), Calling::OnSelf, bottom)?;
        if let Some(scope) = self.compiled(method)? {
            return self.start_scope(Activation::new(scope, method.context, Role::Constructor), invocation);
        }
        let object = self.stack.all()[bottom].clone();
        self.run_to_result(bottom, |vm| {
            vm.start_method(method, Invocation { kind: FrameKind::Callback, ..invocation })
        })?;
        Ok(self.finish_call(object, kind))
    }
}
