//! Making classes and modules, and changing their methods and their ancestors.

use super::{Error, Ruby, State, raise};
use crate::runtime::{Flow, Unwind};
use crate::value::ruby::{
    Context, DefaultVisibility, Definee, Map, Method, MethodBody, Module, ModuleKind, Object, Storage, Symbol, Text,
    Visibility, sym,
};
use crate::value::{Array, Str, Value};

/// The methods that `respond_to?` counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MethodSet {
    Public,
    All,
}

impl MethodSet {
    /// From the second argument of `respond_to?`.
    pub fn from_argument(includes_private: Option<&Value>) -> MethodSet {
        if includes_private.is_some_and(Value::is_truthy) { MethodSet::All } else { MethodSet::Public }
    }
}

const ALWAYS_PRIVATE: [&str; 5] =
    ["initialize", "initialize_copy", "initialize_dup", "initialize_clone", "respond_to_missing?"];

impl Module {
    pub fn keyword(self) -> &'static str {
        if self.is_class() { "class" } else { "module" }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mixing {
    /// Just after the module itself.
    Include,
    /// At the very front.
    Prepend,
}

impl State {
    /// Every class gets its singleton class at once, so that class methods are always inherited.
    pub(super) fn give_object(&self, module: Module) -> Module {
        if !module.is_class() {
            return module.become_object(self.new_object(self.core.module));
        }
        let parent = module.superclass.map_or(self.core.class, |parent| parent.object().class.get());
        module.become_object(self.new_object(self.new_singleton(module.into(), parent)))
    }

    pub fn new_class(&self, parent: Module) -> Module {
        self.pin(parent);
        self.give_object(Module::new(self.arena, ModuleKind::Class, Some(parent)))
    }

    pub fn new_module(&self) -> Module {
        self.give_object(Module::new(self.arena, ModuleKind::Module, None))
    }

    /// What holds the class and the instance variables of `value`, if it can have its own.
    pub fn holder_of<'a>(&self, value: &'a Value) -> Option<&'a Object> {
        value.holder_or(|| self.new_object(self.class_of(value)))
    }

    /// An instance that has not been initialised.
    pub fn instantiate(&self, class: Module) -> Option<Value> {
        let (instance, plain): (Value, _) = match class.storage.get() {
            Storage::Object => return Some(self.new_object(class).into()),
            Storage::Special => return None,
            Storage::Range => return Some(self.new_range(class, [Value::Undef, Value::Undef, Value::Undef])),
            Storage::Array => (Array::default().into(), self.core.array),
            Storage::Text => (Text::holding(Str::default()).into(), self.core.string),
            Storage::Map => (Map::default().into(), self.core.hash),
        };
        if class != plain {
            instance.holder_or(|| self.new_object(class));
        }
        Some(instance)
    }

    /// The fields are the two ends, and whether the last is excluded.
    pub fn new_range(&self, class: Module, fields: [Value; 3]) -> Value {
        self.pin(class);
        let range = Object::of(class, self.range_shape);
        range.fields.replace(fields.into());
        range.into()
    }

    pub fn new_method(&self, owner: Module, name: Symbol, body: MethodBody, written_in: &Context) -> Method {
        let context = match body {
            MethodBody::Compiled(_) | MethodBody::Proc(_) => self.context(Context {
                method: Some((owner, name)),
                visits: 0,
                alias: None,
                visibility: None,
                ..*written_in
            }),
            MethodBody::Source(..) => self.arena.keep(Context { method: Some((owner, name)), ..Context::TOP }),
            _ => self.top_context,
        };
        let visibility = if ALWAYS_PRIVATE.contains(&name.name()) && owner.attached().is_none() {
            Visibility::Private
        } else {
            Visibility::Public
        };
        Method { body, context, visibility, owner, name, order: Module::next_serial() }
    }

    /// A copy for `class` of a method that `super` has come to again.
    pub fn revisited(&self, class: Module, method: &'static Method, visits: u8) -> &'static Method {
        if visits == 0 {
            return method;
        }
        class.variant_of(Method { context: self.context(Context { visits, ..*method.context }), ..method.clone() })
    }

    /// Adds a method, without hooks or checks.
    pub fn put_method(&self, module: Module, name: Symbol, method: Method) {
        module.methods.borrow_mut().insert(name, self.keep_method(module, method));
        if self.is_running.get() {
            module.invalidate();
        }
    }

    /// Adds `mixin` and its ancestors to the order of lookup of `module`, and of all that have included it.
    pub fn mix_in(&self, module: Module, mixin: Module, mixing: Mixing) {
        self.splice_ancestors(module, module, mixin, mixing);
        if !module.is_class() {
            let includers = module.dependents.borrow().clone();
            includers.into_iter().for_each(|includer| self.splice_ancestors(includer, module, mixin, mixing));
        }
        self.constant_epoch.set(self.constant_epoch.get() + 1);
    }

    fn splice_ancestors(&self, host: Module, anchor: Module, mixin: Module, mixing: Mixing) {
        let position = |module| host.own_ancestors.borrow().iter().position(|ancestor| *ancestor == module);
        let Some(at) = position(anchor) else { return };
        let is_prepended = mixing == Mixing::Prepend;
        let mut at = match mixing {
            Mixing::Include => at + 1,
            Mixing::Prepend if host == anchor => 0,
            Mixing::Prepend => at,
        };
        for addition in mixin.ancestors() {
            let is_inherited = !is_prepended && host.superclass.is_some_and(|parent| parent.descends_from(addition));
            match position(addition) {
                Some(present) if !is_prepended || Some(present) < position(anchor) => at = at.max(present + 1),
                _ if is_inherited => {}
                _ => {
                    host.own_ancestors.borrow_mut().insert(at, addition);
                    addition.dependents.borrow_mut().push(host);
                    self.hold(host, addition);
                    at += 1;
                }
            }
        }
        host.invalidate();
    }
}

impl Ruby<'_> {
    pub fn singleton_class(&mut self, value: &Value) -> Flow<Module> {
        let Some(singleton) = self.singleton(value) else { raise!(self, Type, "can't define singleton") };
        Ok(singleton)
    }

    pub fn allocate(&mut self, class: Module) -> Flow<Value> {
        if class.attached().is_some() {
            raise!(self, Type, "can't create instance of singleton class");
        }
        let Some(instance) = self.instantiate(class) else {
            raise!(self, Type, "allocator undefined for {}", self.module_name(class));
        };
        Ok(instance)
    }

    /// The class that `parent` is, if it can have subclasses.
    pub fn superclass(&mut self, parent: &Value) -> Flow<Module> {
        match parent.as_module() {
            Some(parent) if parent.attached().is_some() => raise!(self, Type, "can't make subclass of singleton class"),
            Some(parent) if parent == self.core.class => raise!(self, Type, "can't make subclass of Class"),
            Some(parent) if parent.is_class() => Ok(parent),
            _ if parent.is_nil() => raise!(self, Type, "superclass must be an instance of Class (given nil)"),
            _ => raise!(
                self,
                Type,
                "superclass must be an instance of Class (given an instance of {})",
                self.class_name(parent)
            ),
        }
    }

    /// Where `def`, `alias` and `undef` take effect in `context`.
    pub fn definee(&mut self, context: &Context, receiver: &Value) -> Flow<Module> {
        match context.definee {
            Definee::TopLevel => Ok(self.core.object),
            Definee::Module(module) => Ok(module),
            Definee::SingletonOfSelf => self.singleton_class(receiver),
        }
    }

    /// Defines a method with the visibility that the code in `context` has asked for.
    pub fn define_in(&mut self, module: Module, mut method: Method, context: &Context) -> Flow<()> {
        let asked = match (context.definee, context.visibility) {
            (Definee::Module(definee), Some(asked)) if definee == module => asked,
            (Definee::TopLevel, asked)
                if context.method.is_none() && matches!(method.body, MethodBody::Compiled(_)) =>
            {
                asked.unwrap_or(DefaultVisibility::Is(Visibility::Private))
            }
            _ => DefaultVisibility::Is(Visibility::Public),
        };
        match asked {
            DefaultVisibility::Is(Visibility::Public) => {}
            DefaultVisibility::Is(visibility) => method.visibility = visibility,
            DefaultVisibility::ModuleFunction => return self.define_module_function(module, method.name, method),
        }
        self.define(module, method.name, method)
    }

    pub fn define_module_function(&mut self, module: Module, name: Symbol, method: Method) -> Flow<()> {
        let singleton = self.singleton_class(&module.into())?;
        let copy = match method.body {
            MethodBody::Source(..) => Method { visibility: Visibility::Public, ..method.clone() },
            _ => self.new_method(singleton, name, method.body.clone(), method.context),
        };
        self.define(module, name, Method { visibility: Visibility::Private, ..method })?;
        self.define(singleton, name, copy)
    }

    pub fn define(&mut self, module: Module, name: Symbol, method: Method) -> Flow<()> {
        let hook = if matches!(method.body, MethodBody::Undefined) { "method_undefined" } else { "method_added" };
        self.prepare_change(module, name)?;
        self.warn_of_redefinition(module, name, &method)?;
        self.put_method(module, name, method);
        self.announce(module, hook, name)
    }

    fn warn_of_redefinition(&mut self, module: Module, name: Symbol, new: &Method) -> Flow<()> {
        let Some(old) = module.methods.borrow().get(&name).copied() else { return Ok(()) };
        let is_undefined = |method: &Method| matches!(method.body, MethodBody::Undefined | MethodBody::Inherited(_));
        // RubyGems and `pp` replace the methods that load them.
        let is_loader = matches!(name.name(), "gem" | "pp") && matches!(old.body, MethodBody::Source(..));
        if !self.global("$VERBOSE").get().is_truthy()
            || is_undefined(old)
            || is_undefined(new)
            || old.order == new.order
            || is_loader
        {
            return Ok(());
        }
        // Giving a method an alias first, even its own name, says that the loss is meant.
        let has_alias = |(other, method): (&Symbol, &&Method)| {
            method.order == old.order && (*other != name || old.context.alias.is_some())
        };
        if module.methods.borrow().iter().any(has_alias) {
            return Ok(());
        }
        self.warn(&format!("method redefined; discarding old {name}"))?;
        match self.host.scope_of(old)?.and_then(|scope| self.host.describe(&scope)).filter(|code| !code.is_built_in) {
            Some(code) => self.warn_at(
                &format!("{}:{}: ", code.file, code.line as i32),
                &format!("previous definition of {} was here", old.name),
            ),
            None => Ok(()),
        }
    }

    /// To be called before what `name` means for `module` changes.
    pub fn prepare_change(&mut self, module: Module, name: Symbol) -> Flow<()> {
        self.check_frozen_module(module)?;
        let (module, core) = (module.refined().unwrap_or(module), &self.state.core);
        let answered = [core.integer, core.float, core.string, core.array, core.hash, core.symbol, core.nil];
        let is_core = answered.iter().chain(&[core.truth, core.falsehood]).any(|class| class.descends_from(module));
        // These two are answered for any object.
        if is_core && matches!(name.name(), "+" | "*" | "==" | "<=>") && answered.contains(&module) {
            self.has_redefined_operator.set(true);
        }
        if name == sym!("to_s") && [core.integer, core.symbol].contains(&module) {
            self.has_redefined_to_s.set(true);
        }
        if is_core || matches!(name.name(), "!" | "nil?") {
            self.host.notice_redefinition(name);
        }
        Ok(())
    }

    pub fn check_frozen_module(&mut self, module: Module) -> Flow<()> {
        let object = module.attached().cloned().unwrap_or(module.into());
        if !object.is_frozen() && !Value::from(module).is_frozen() {
            return Ok(());
        }
        let kind = match (module.attached(), object.as_module()) {
            (None, _) => module.keyword(),
            (_, Some(attached)) => {
                if attached.is_class() {
                    "Class"
                } else {
                    "Module"
                }
            }
            _ => "object",
        };
        let message = format!("can't modify frozen {kind}: {}", self.displayed(&object)?.lossy());
        Err(self.error_with(Error::Frozen, message, &[("@__receiver", object)]))
    }

    /// Calls a hook such as `method_added`, or its `singleton_` form.
    pub fn announce(&mut self, module: Module, hook: &str, name: Symbol) -> Flow<()> {
        let (receiver, hook) = match module.attached() {
            Some(attached) => (attached.clone(), Symbol::new(&format!("singleton_{hook}"))),
            None => (module.into(), Symbol::new(hook)),
        };
        self.send(&receiver, hook, &[name.into()]).map(drop)
    }

    /// The method that `alias`, `private` and their like refer to. A module also sees those of `Object`.
    pub fn existing_method(&mut self, module: Module, name: Symbol) -> Flow<&'static Method> {
        let fallback = module.refined().or((!module.is_class()).then_some(self.core.object));
        module
            .find_method(name)
            .or_else(|| fallback?.find_method(name))
            .ok_or_else(|| self.undefined_method(module, name))
    }

    pub fn undefined_method(&mut self, module: Module, name: Symbol) -> Unwind {
        let message = format!("undefined method '{name}' for {} '{}'", module.keyword(), self.module_name(module));
        self.name_error(message, &module.into(), name)
    }

    /// Whether a call from inside `value` would find the method, or else what its own `respond_to?` says.
    pub fn has_method(&mut self, value: &Value, name: Symbol) -> Flow<bool> {
        if self.overridden(value, sym!("respond_to?")).is_some() {
            return self.denies(value, sym!("respond_to?"), name).map(|denies| !denies);
        }
        self.responds_to(value, name, MethodSet::All)
    }

    pub fn responds_to(&mut self, value: &Value, name: Symbol, methods: MethodSet) -> Flow<bool> {
        let includes_private = methods == MethodSet::All;
        let class = self.class_of(value);
        let using = if self.has_refinements.get() { self.host.context_of_caller().using } else { &[] };
        let found = class.find_refined_method(name, using);
        if found.is_some_and(|method| includes_private || method.visibility == Visibility::Public) {
            return Ok(true);
        }
        match class.find_method(sym!("respond_to_missing?")).filter(|method| method.owner != self.core.kernel) {
            Some(method) => {
                let arguments = [name.into(), includes_private.into()];
                Ok(self.host.call_method(method, &super::Call::on(value, &arguments))?.is_truthy())
            }
            None => Ok(false),
        }
    }
}
