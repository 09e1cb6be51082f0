//! Ruby's core classes.
//!
//! A method is in one of three places. Those that touch representation are Rust, in the tables here. Those that
//! only yield or call others are Ruby, in `core/`, where a block costs no native frame; each is compiled when it is
//! first called. Whole classes that many programs never name are in `loaded/`, and load when they are named.
//!
//! The module `Perlite` holds what the compiler and the Ruby parts need, and programs should not.

mod arrays;
mod bindings;
mod exceptions;
mod extensions;
mod fibers;
mod files;
mod floats;
mod hashes;
mod installation;
mod integers;
mod io;
mod kernel;
mod loading;
mod marshal;
mod mersenne_twister;
mod modules;
mod numbers;
mod objects;
mod outline;
mod packing;
mod paths;
mod printing;
mod processes;
mod procs;
mod random;
mod ranges;
mod records;
mod reflection;
mod regexps;
mod require;
mod sets;
pub mod signals;
mod signatures;
mod special_variables;
mod strings;
mod support;
mod system;
pub mod threads;
mod time;

pub use bindings::unwrap as binding_in;
pub use io::flush_files;

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Mixing, NativeMethod, Outcome, Ruby, State};
use crate::value::ruby::{DefaultVisibility, Encoded, Intrinsic, Method, MethodBody, Module, Symbol, Visibility, sym};
use crate::value::{Erased, Value};

const PUBLIC: DefaultVisibility = DefaultVisibility::Is(Visibility::Public);
const PRIVATE: DefaultVisibility = DefaultVisibility::Is(Visibility::Private);
const FUNCTION: DefaultVisibility = DefaultVisibility::ModuleFunction;

macro_rules! core_files {
    ($($name:literal)*) => { [$(include_str!(concat!("core/", $name, ".rb"))),*] };
}

const CORE: &[&str] = &core_files!(
    "array" "comparable" "enumerable" "exception" "fiber" "globals" "hash" "io" "kernel" "module" "numeric" "proc" "range" "string" "support"
);

pub fn install(state: &'static State) {
    let core = &state.core;
    state.mix_in(core.object, core.kernel, Mixing::Include);
    [core.numeric, core.string, core.symbol]
        .into_iter()
        .for_each(|class| state.mix_in(class, core.comparable, Mixing::Include));
    [core.array, core.hash, core.range, core.io]
        .into_iter()
        .for_each(|class| state.mix_in(class, core.enumerable, Mixing::Include));
    define_natives(state);
    define_intrinsics(state);
    CORE.iter().for_each(|text| outline::define(state, text));
    define_variables(state);
    state.singleton(&state.global("$:").get()).inspect(|class| define_methods(state, *class, require::LOAD_PATH));
    floats::define_constants(state);
    regexps::define_constants(state);
    io::define_standard_streams(state);
    loading::define_autoloads(state);
}

fn singleton_of(module: Module, state: &State) -> Module {
    state.singleton(&module.into()).unwrap_or(module)
}

fn define_natives(state: &State) {
    let (core, support) = (&state.core, singleton_of(state.core.support, state));
    let main = state.singleton(&state.main).unwrap_or(core.object);
    let tables: [(Module, DefaultVisibility, &[&'static [NativeMethod]]); _] = [
        (core.basic_object, PUBLIC, &[objects::BASIC_OBJECT]),
        (core.basic_object, PRIVATE, &[objects::HOOKS]),
        (core.kernel, PRIVATE, &[objects::COPYING]),
        (core.kernel, PUBLIC, &[objects::KERNEL]),
        (core.kernel, FUNCTION, &[kernel::FUNCTIONS, bindings::FUNCTIONS, printing::FUNCTIONS, random::FUNCTIONS]),
        (core.kernel, FUNCTION, &[require::FUNCTIONS, threads::FUNCTIONS]),
        (core.module, PUBLIC, &[modules::MODULE, modules::constants::MODULE, modules::methods::MODULE]),
        (core.module, PRIVATE, &[modules::PRIVATE, modules::methods::PRIVATE]),
        (core.module, PRIVATE, &[modules::refinements::MODULE, modules::constants::PRIVATE]),
        (core.refinement, PUBLIC, &[modules::refinements::REFINEMENT]),
        (main, PRIVATE, &[modules::refinements::MAIN, modules::methods::MAIN]),
        (core.class, PUBLIC, &[modules::CLASS]),
        (core.class, PRIVATE, &[modules::CLASS_HOOKS]),
        (singleton_of(core.module, state), PUBLIC, &[modules::MAKERS]),
        (core.proc, PUBLIC, &[procs::PROC]),
        (core.unbound_method, PUBLIC, &[procs::UNBOUND_METHOD]),
        (core.binding, PUBLIC, &[bindings::BINDING]),
        (core.exception, PUBLIC, &[exceptions::EXCEPTION]),
        (core.integer, PUBLIC, &[numbers::OPERATORS, integers::INTEGER]),
        (core.float, PUBLIC, &[numbers::OPERATORS, floats::FLOAT]),
        (core.math, FUNCTION, &[floats::MATH]),
        (core.random, PUBLIC, &[random::RANDOM]),
        (core.string, PUBLIC, strings::TABLES),
        (core.symbol, PUBLIC, &[strings::SYMBOL]),
        (
            core.array,
            PUBLIC,
            &[
                arrays::READING,
                arrays::changing::CHANGING,
                arrays::combining::COMBINING,
                arrays::grouping::GROUPING,
                packing::ARRAY,
            ],
        ),
        (core.hash, PUBLIC, &[hashes::HASH]),
        (core.range, PUBLIC, &[ranges::RANGE]),
        (core.regexp, PUBLIC, &[regexps::REGEXP, regexps::REGEXP_SETUP]),
        (singleton_of(core.regexp, state), PUBLIC, &[regexps::REGEXP_CLASS]),
        (core.match_data, PUBLIC, &[regexps::MATCH_DATA]),
        (core.fiber, PUBLIC, &[fibers::FIBER]),
        (singleton_of(core.fiber, state), PUBLIC, &[fibers::FIBER_CLASS]),
        (core.io, PUBLIC, &[io::reading::READING, io::writing::WRITING, io::opening::OPENING, io::control::CONTROL]),
        (
            support,
            PUBLIC,
            &[
                support::SYNTAX,
                support::HELPERS,
                loading::SUPPORT,
                require::SUPPORT,
                arrays::sorting::SUPPORT,
                strings::escaping::SUPPORT,
                exceptions::SUPPORT,
                modules::refinements::SUPPORT,
                reflection::SUPPORT,
                printing::SUPPORT,
            ],
        ),
        (support, PUBLIC, &[records::SUPPORT, signals::SUPPORT, system::SUPPORT]),
        (support, PUBLIC, &[io::opening::SUPPORT, io::control::SUPPORT, processes::SUPPORT]),
    ];
    for (module, visibility, tables) in tables {
        tables.iter().for_each(|table| define_table(state, module, table, visibility));
    }
}

fn define_table(state: &State, module: Module, table: &'static [NativeMethod], visibility: DefaultVisibility) {
    for native in table {
        let body = MethodBody::Native(Erased::new(native, None));
        native.names.split(' ').for_each(|name| define(state, module, name, body.clone(), visibility));
    }
}

pub fn define_methods(state: &State, module: Module, table: &'static [NativeMethod]) {
    define_table(state, module, table, PUBLIC);
}

fn define_intrinsics(state: &State) {
    let core = &state.core;
    for (module, names, intrinsic) in [
        (core.class, "new", Intrinsic::New),
        (core.proc, "call yield [] ===", Intrinsic::Call),
        (core.basic_object, "__send__", Intrinsic::Send),
        (core.kernel, "send", Intrinsic::Send),
        (core.kernel, "public_send", Intrinsic::PublicSend),
    ] {
        names.split(' ').for_each(|name| define(state, module, name, MethodBody::Intrinsic(intrinsic), PUBLIC));
    }
    for class in [
        core.nil,
        core.truth,
        core.falsehood,
        core.integer,
        core.float,
        core.symbol,
        core.match_data,
        core.binding,
        core.unbound_method,
    ] {
        define(state, singleton_of(class, state), "new", MethodBody::Undefined, PUBLIC);
    }
    define(state, singleton_of(core.match_data, state), "allocate", MethodBody::Undefined, PUBLIC);
    for name in ["module_function", "refine", "append_features", "prepend_features", "extend_object"] {
        define(state, core.class, name, MethodBody::Undefined, PUBLIC);
    }
}

fn define(state: &State, module: Module, name: &'static str, body: MethodBody, visibility: DefaultVisibility) {
    let name = Symbol::of_static(name);
    let mut method = state.new_method(module, name, body, state.top_context);
    match visibility {
        PUBLIC => {}
        DefaultVisibility::Is(visibility) => method.visibility = visibility,
        DefaultVisibility::ModuleFunction => {
            state.put_method(
                singleton_of(module, state),
                name,
                Method { visibility: Visibility::Public, ..method.clone() },
            );
            method.visibility = Visibility::Private;
        }
    }
    state.put_method(module, name, method);
}

fn define_variables(state: &State) {
    let (list, constant) = (
        || Vec::<Value>::new().into_value(),
        |name, value| state.put_constant(state.core.object, Symbol::new(name), value),
    );
    state.put_constant(state.core.basic_object, sym!("BasicObject"), state.core.basic_object.into());
    let arguments = list();
    constant("ARGV", arguments.clone());
    // Libraries choose their code by the engine's name, and many have none for a name that they do not know.
    for (name, text) in [("RUBY_VERSION", "4.0.0"), ("RUBY_ENGINE", "ruby"), ("RUBY_ENGINE_VERSION", "4.0.0")] {
        constant(name, text.into_value().frozen());
    }
    state.put_constant(state.core.support, sym!("VERSION"), env!("CARGO_PKG_VERSION").into_value().frozen());
    constant("RUBY_PLATFORM", format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS).into_value().frozen());
    let globals = [
        ("$*", arguments),
        ("$/ $-0", Encoded::ascii("\n").into_value().frozen()),
        ("$; $-F", Value::Undef),
        ("$.", 0.into()),
        ("$$", std::process::id().into()),
        ("$0 $PROGRAM_NAME", "-".into_value()),
        ("$: $LOAD_PATH $-I", list()),
        ("$\" $LOADED_FEATURES", list()),
        ("$VERBOSE $-v $-w", false.into()),
        ("$DEBUG $-d", false.into()),
    ];
    globals.into_iter().for_each(|(names, value)| define_global(state, names, value));
    // `core/globals.rb` says what becomes of these.
    let computed = "$! $@ $_ $~ $& $` $' $+ $-W $< $FILENAME $=";
    computed.split(' ').for_each(|name| state.global(name).is_computed.set(true));
    for name in
        computed.split(' ').chain("$stdout $stderr $/ $\\ $, $; $. $0 $VERBOSE $: $\" $* $? $$ $-a $-l $-p".split(' '))
    {
        state.global(name).is_watched.set(true);
        state.global(name).is_assigned.set(true);
    }
}

/// All of `names` are one variable.
fn define_global(state: &State, names: &str, value: Value) {
    let global = state.global(names.split(' ').next().unwrap_or(names));
    global.set(value);
    state.globals.borrow_mut().extend(names.split(' ').map(|name| (Symbol::new(name), global)));
}

/// What an iterator gives when it is called without a block.
fn enumerator(ruby: &mut Ruby, call: &Call, name: &str) -> Flow<Value> {
    let arguments = [&[Symbol::new(name).into()], call.arguments].concat();
    ruby.send_call(sym!("to_enum"), &Call { arguments: &arguments, ..*call })
}

/// Gives `items` as an array, or with a block yields each and gives the receiver.
fn yield_or_list(ruby: &mut Ruby, call: &Call, items: Vec<Value>) -> Flow<Value> {
    if !call.has_block() {
        return Ok(items.into_value());
    }
    items.into_iter().try_for_each(|item| ruby.yield_to(call.block, &[item]).map(drop))?;
    Ok(call.receiver.clone())
}
