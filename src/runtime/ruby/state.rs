//! The state of Ruby in one interpreter, and the core classes that it starts with.

use std::cell::{Cell, RefCell};

use hashbrown::{HashMap, HashSet};

use super::characters::{Encodings, Interned, Separators};
use super::{Error, Missing};
use crate::value::ruby::{
    Collector, Context, ContextTable, Definee, Module, ModuleKind, Object, Shape, Storage, Symbol,
};
use crate::value::{Arena, Header, Marks, Value};

#[derive(Default)]
pub struct Global {
    pub name: &'static str,
    pub value: RefCell<Value>,
    pub is_assigned: Cell<bool>,
    /// Reading it takes more than [`get`](Self::get).
    pub is_computed: Cell<bool>,
    /// The library must see each value that a program assigns.
    pub is_watched: Cell<bool>,
    /// The variable that `alias` has made it stand for.
    pub target: Cell<Option<&'static Global>>,
}

impl Global {
    pub fn get(&self) -> Value {
        self.value.borrow().clone()
    }

    pub fn set(&self, value: Value) {
        self.is_assigned.set(true);
        self.value.replace(value);
    }
}

macro_rules! core_modules {
    (classes { $($class:ident $name:literal $(< $parent:ident)? $(as $storage:ident)?;)* }
     modules { $($module:ident $module_name:literal;)* }) => {
        /// The classes and modules that native code refers to.
        pub struct Core {
            $(pub $class: Module,)*
            $(pub $module: Module,)*
        }

        impl Core {
            /// Also lists each with its name, superclasses first.
            fn new(arena: &'static Arena) -> (Core, Vec<(&'static str, Module)>) {
                $(
                    let $class = Module::new(arena, ModuleKind::Class, None$(.or(Some($parent)))?);
                    $($class.storage.set(Storage::$storage);)?
                )*
                $(let $module = Module::new(arena, ModuleKind::Module, None);)*
                (Core { $($class,)* $($module,)* }, vec![$(($name, $class),)* $(($module_name, $module),)*])
            }
        }
    };
}

core_modules! {
    classes {
        basic_object "BasicObject";
        object "Object" < basic_object;
        module "Module" < object as Special;
        class "Class" < module;
        refinement "Refinement" < module;
        nil "NilClass" < object as Special;
        truth "TrueClass" < object as Special;
        falsehood "FalseClass" < object as Special;
        numeric "Numeric" < object;
        integer "Integer" < numeric as Special;
        float "Float" < numeric as Special;
        symbol "Symbol" < object as Special;
        string "String" < object as Text;
        array "Array" < object as Array;
        hash "Hash" < object as Map;
        range "Range" < object as Range;
        proc "Proc" < object as Special;
        binding "Binding" < object as Special;
        unbound_method "UnboundMethod" < object as Special;
        regexp "Regexp" < object;
        match_data "MatchData" < object as Special;
        exception "Exception" < object;
        io "IO" < object;
        fiber "Fiber" < object;
        random "Random" < object;
    }
    modules {
        kernel "Kernel";
        comparable "Comparable";
        enumerable "Enumerable";
        math "Math";
        support "Perlite";
    }
}

pub struct State {
    /// Holds the modules, their methods, and this.
    pub arena: &'static Arena,
    pub core: Core,
    pub errors: RefCell<Vec<Module>>,
    /// `self` at the top level.
    pub main: Value,
    pub top_context: &'static Context,
    pub empty_shape: &'static Shape,
    pub proc_shape: &'static Shape,
    /// That of a new instance of a collectable class. No program can name its one variable.
    pub(super) holding_shape: &'static Shape,
    pub range_shape: &'static Shape,
    pub collector: &'static Collector,
    /// Changes whenever looking up a constant could give a new answer.
    pub constant_epoch: Cell<u64>,
    /// Constants that are defined by loading a file or a part of the library, when first used.
    pub autoloads: RefCell<HashMap<(Module, Symbol), Value>>,
    /// What a class becomes for an object that a module extends.
    pub extensions: RefCell<HashMap<(Module, Module), Module>>,
    /// Whether a program has changed an operator that native code would otherwise answer itself.
    pub has_redefined_operator: Cell<bool>,
    /// Whether it has changed or refined the `to_s` of a core class, which interpolation must then call.
    pub has_redefined_to_s: Cell<bool>,
    pub has_refinements: Cell<bool>,
    pub missing: Cell<Missing>,
    /// Whether the library has been installed, after which a definition may be a redefinition.
    pub is_running: Cell<bool>,
    /// The pairs of objects that a recursive method is inside of.
    pub recursion: RefCell<HashSet<(Symbol, usize, usize)>>,
    pub separators: Separators,
    pub encodings: Encodings,
    pub interned: Interned,
    /// How often `hash` has come back to an object that it was at work on.
    pub hash_cycles: Cell<usize>,
    pub catch_tags: RefCell<Vec<Value>>,
    pub last_object_id: Cell<i64>,
    pub globals: RefCell<HashMap<Symbol, &'static Global>>,
    pub(super) contexts: ContextTable,
}

impl State {
    pub fn new(arena: &'static Arena) -> &'static State {
        // It is dropped last, and so frees the cycles that everything else held.
        let collector = arena.keep(Collector::default());
        let ((core, named), empty_shape) = (Core::new(arena), Shape::empty(arena));
        let shape = |names: &[&str]| names.iter().fold(empty_shape, |shape, name| shape.with(Symbol::new(name)));
        let separators @ [line, field, item] =
            ["$/", "$;", "$,"].map(|name| arena.keep(Global { name, ..Global::default() }));
        let state = arena.keep(State {
            arena,
            errors: RefCell::default(),
            main: Object::of(core.object, empty_shape).into(),
            top_context: arena.keep(Context::TOP),
            core,
            empty_shape,
            proc_shape: shape(&["@__environment"]),
            holding_shape: empty_shape.with(Symbol::OWN_CLASS),
            range_shape: shape(&["@__begin", "@__end", "@__exclusive"]),
            collector,
            constant_epoch: Cell::new(1),
            autoloads: RefCell::default(),
            extensions: RefCell::default(),
            has_redefined_operator: Cell::new(false),
            has_redefined_to_s: Cell::new(false),
            has_refinements: Cell::new(false),
            missing: Cell::new(Missing::Undefined),
            is_running: Cell::new(false),
            recursion: RefCell::default(),
            separators: Separators { line, field, item },
            encodings: Encodings::default(),
            interned: Interned::default(),
            hash_cycles: Cell::new(0),
            catch_tags: RefCell::default(),
            last_object_id: Cell::new(8),
            globals: RefCell::default(),
            contexts: ContextTable::new(arena),
        });
        _ = collector.classes.constant_epoch.set(&state.constant_epoch);
        for (name, module) in named {
            state.put_constant(state.core.object, Symbol::new(name), state.give_object(module).into());
        }
        Error::define_all(state);
        state.globals.borrow_mut().extend(separators.map(|global| (Symbol::of_static(global.name), global)));
        state
    }

    pub fn global(&self, name: &str) -> &'static Global {
        let name = Symbol::new(name);
        let create = || self.arena.keep(Global { name: name.name(), ..Global::default() });
        self.globals.borrow_mut().entry(name).or_insert_with(create)
    }

    pub fn context(&self, context: Context) -> &'static Context {
        self.table_for(context.modules()).context(context)
    }

    /// The context of the body of `module`, written in `outer`.
    pub fn context_inside(&self, module: Module, outer: &Context) -> &'static Context {
        let nesting = self.module_list(&[&[module], outer.nesting].concat());
        self.context(Context { nesting, definee: Definee::Module(module), using: outer.using, ..Context::TOP })
    }

    /// A lasting copy of the list, which is the same for equal lists.
    pub fn module_list(&self, modules: &[Module]) -> &'static [Module] {
        modules.iter().for_each(|outer| self.hold(modules[0], *outer));
        self.table_for(modules.iter().copied()).list(modules)
    }

    /// The class at which looking up a method starts.
    #[inline(always)]
    pub fn class_of(&self, value: &Value) -> Module {
        self.plain_class_of(value).or_else(|| Some(value.holder()?.class.get())).unwrap_or(self.core.nil)
    }

    /// As [`class_of`](Self::class_of), unless that takes finding the value's shadow.
    #[inline(always)]
    pub fn plain_class_of(&self, value: &Value) -> Option<Module> {
        if let Value::Object(object) = value {
            return Some(object.class.get());
        }
        // Otherwise the compiler folds the test above into the jump table below, which is slower for the commonest receiver.
        std::hint::cold_path();
        let (core, unless_shadowed) =
            (&self.core, |header: &Header, class| (!header.has(Marks::SHADOWED)).then_some(class));
        Some(match value {
            Value::Int(_) | Value::Big(_) => core.integer,
            Value::Float(_) => core.float,
            Value::Text(text) => unless_shadowed(text.header(), core.string)?,
            Value::ArrayRef(array) => unless_shadowed(array.header(), core.array)?,
            Value::Map(map) => unless_shadowed(map.header(), core.hash)?,
            Value::Module(module) => module.object().class.get(),
            Value::Symbol(_) | Value::DynamicSymbol(_) => core.symbol,
            Value::True => core.truth,
            Value::False => core.falsehood,
            _ => core.nil,
        })
    }

    #[inline]
    pub fn is_a(&self, value: &Value, module: Module) -> bool {
        self.class_of(value).descends_from(module)
    }

    #[inline]
    pub fn new_object(&self, class: Module) -> Object {
        if class.unpinned().is_some() { self.new_holding_object(class) } else { Object::of(class, self.empty_shape) }
    }
}
