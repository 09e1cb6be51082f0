//! The public API: an interpreter that a Rust program creates, and that the command line uses too.
//!
//! What differs between the languages is behind one trait, [`Guest`](guest::Guest).

mod class;
mod context;
mod data;
mod deserializing;
mod error;
mod guest;
mod perl;
mod ruby;
mod serializing;

use std::io::Write;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use class::Class;
pub use context::Context;
pub use data::{Data, Handle, Script};
pub use error::{Error, Exception, Location, Mismatch};
pub use serializing::Arguments;

use crate::dump::Dump;
use crate::machine::Machine;
use crate::program::{self, Language, Program};
use crate::runtime::interrupt::{Interrupter, Reason, Stop};
use crate::runtime::meter::{self, Account};
use crate::runtime::perl::io;
use crate::runtime::perl::system::{self, Confinement};
use crate::runtime::stream::{Device, Memory};
use crate::value::census::Census;
use crate::value::{Glob, Scalar, Str, Value, released};
use guest::{Handles, Held, Input};

/// The answer to a piece of [interactive input](Interpreter::interact).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// Its value, in a form for people to read. It is empty if there is no value.
    Value(String),
    /// It stops in the middle of a statement. Offer it again with the next line added.
    Unfinished,
}

/// One interpreter, with its own variables, subs, handles and environment.
///
/// It stays on the thread that made it, and those on different threads are independent. Dropping it runs
/// `END` blocks and destructors, and frees its memory.
///
/// **This is not a sandbox.** Code can do whatever the process can: open files, start programs, open sockets.
///
/// ```
/// use perlite::{Data, Error, Interpreter, Language::Perl};
///
/// let mut interpreter = Interpreter::new();
/// assert_eq!(interpreter.eval(Perl, "$n = 5; 1 < $n < 10"), Ok(true.into()));
/// assert_eq!(interpreter.eval(Perl, "[$n, 'é']"), Ok(Data::List(vec![5.into(), "é".into()])));
/// assert_eq!(interpreter.eval(Perl, r#"die "no\n""#), Err(Error::Exception("no\n".into())));
/// assert_eq!(interpreter.eval(Perl, "exit 3"), Err(Error::Exit(3)));
/// ```
pub struct Interpreter {
    /// Absent only while it is dropped.
    vm: Option<Box<Machine>>,
    /// Absent once it has run, or its switches have been applied.
    program: Option<Program>,
    /// How many pieces of interactive input have been finished.
    inputs: usize,
    time_limit: Option<Duration>,
    memory: Account,
    /// Absent until code runs that could leave cycles behind in a process that goes on.
    census: Option<Census>,
    captured_output: Scalar,
    captured_errors: Scalar,
    has_ended: bool,
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter::new()
    }
}

impl Interpreter {
    pub fn new() -> Interpreter {
        Interpreter::for_program(Program::default())
    }

    /// An interpreter with the arguments, library folders and switches of `program`, ready to [run](Self::run) it.
    pub fn for_program(program: Program) -> Interpreter {
        let mut vm = Box::new(program::machine_for(&program));
        *vm.extension() = Confinement::of(&vm);
        Interpreter {
            vm: Some(vm),
            program: Some(program),
            inputs: 0,
            time_limit: None,
            memory: Account::NEW,
            census: None,
            captured_output: Scalar::default(),
            captured_errors: Scalar::default(),
            has_ended: false,
        }
    }

    fn vm(&mut self) -> &mut Machine {
        self.vm.as_mut().expect("the machine is there until the interpreter is dropped")
    }

    /// Lets code do what affects the whole process: handle signals, set alarms, `fork`, `exec`, change folder, and
    /// close the standard streams. Until then each of those but the last is an error.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// assert!(interpreter.eval(Perl, "chdir '.'").is_err());
    /// interpreter.allow_process_control();
    /// assert_eq!(interpreter.eval(Perl, "chdir '.'"), Ok(1.into()));
    /// ```
    pub fn allow_process_control(&mut self) {
        system::release_confinement(self.vm());
    }

    /// Runs the program that the interpreter was made for, as the command line does: errors go to standard
    /// error, and the result is the exit status. That is 124 after an interrupt or at a limit.
    ///
    /// ```
    /// let mut program = perlite::Program::default();
    /// program.source = b"exit @ARGV".to_vec();
    /// program.arguments = vec!["a".into(), "b".into()];
    /// assert_eq!(perlite::Interpreter::for_program(program).run(), 2);
    /// ```
    pub fn run(&mut self) -> i32 {
        let program = self.program.take().unwrap_or_default();
        self.has_ended = true;
        if system::is_confined(self.vm()) {
            self.census.get_or_insert_with(Census::open);
        }
        let (status, stop) = self.watched(|vm| meter::charged(|| program::run(vm, &program)));
        if let Some(Stop { reason, place }) = stop.filter(|stop| stop.reason != Reason::Interrupted) {
            let limit = if reason == Reason::TimeLimit { "time" } else { "memory" };
            // There is nowhere to report a failure to write this.
            _ = writeln!(std::io::stderr(), "perlite: the {limit} limit was reached at {place}.");
        }
        status
    }

    /// Compiles and runs `source`, and returns the value of its last statement. Local variables end with it.
    pub fn eval(&mut self, language: Language, source: &str) -> Result<Data, Error> {
        self.eval_as(language, source)
    }

    /// As [`eval`](Self::eval), into any type that implements serde's `Deserialize`.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Ruby};
    ///
    /// let mut interpreter = Interpreter::new();
    /// assert_eq!(interpreter.eval_as(Ruby, "[2**64, 0.5]"), Ok((1u128 << 64, 0.5)));
    /// let error = interpreter.eval_as::<Vec<u8>>(Ruby, "[1, 256]").unwrap_err();
    /// assert_eq!(error.to_string(), "[1]: invalid value: integer `256`, expected u8");
    /// ```
    pub fn eval_as<T: DeserializeOwned>(&mut self, language: Language, source: &str) -> Result<T, Error> {
        self.enter(|context| context.eval_as(language, source))
    }

    /// Compiles `source` without running it. Messages call it `name`.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// let next = interpreter.compile(Perl, "next.pl", "++$count")?;
    /// assert_eq!([interpreter.execute::<u32>(&next)?, interpreter.execute(&next)?], [1, 2]);
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn compile(&mut self, language: Language, name: &str, source: &str) -> Result<Script, Error> {
        let runner = self.enter(|context| {
            context.attempt(language, |guest, vm| Ok(guest.compile(vm, Input { name, text: source })?))
        })?;
        Ok(Script(self.vm().extension::<Handles>().hold(language, Held::Script(runner))))
    }

    /// Runs what has been [compiled](Self::compile), and returns the value of its last statement.
    pub fn execute<T: DeserializeOwned>(&mut self, script: &Script) -> Result<T, Error> {
        self.enter(|context| context.execute(script))
    }

    /// Calls a Perl sub in scalar context, or a method of Ruby's top level.
    ///
    /// ```
    /// use perlite::{Data, Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.eval(Perl, "sub scaled { my ($by, $list) = @_; [map $by * $_, @$list] }")?;
    /// let scaled = interpreter.call(Perl, "scaled", &[10.into(), Data::from_iter([1, 2])])?;
    /// assert_eq!(scaled, Data::from_iter([10, 20]));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn call(&mut self, language: Language, name: &str, arguments: &[Data]) -> Result<Data, Error> {
        self.call_as(language, name, arguments)
    }

    /// As [`call`](Self::call), with a tuple of typed arguments and a typed result.
    pub fn call_as<T: DeserializeOwned>(
        &mut self,
        language: Language,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<T, Error> {
        self.enter(|context| context.call_as(language, name, arguments))
    }

    /// Calls the sub, block or lambda that `code` holds.
    ///
    /// ```
    /// use perlite::{Handle, Interpreter, Language::Ruby};
    ///
    /// let mut interpreter = Interpreter::new();
    /// let add: Handle = interpreter.eval_as(Ruby, "total = 0; ->(n) { total += n }")?;
    /// interpreter.apply::<()>(&add, (2,))?;
    /// assert_eq!(interpreter.apply(&add, (3,)), Ok(5));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn apply<T: DeserializeOwned>(&mut self, code: &Handle, arguments: impl Arguments) -> Result<T, Error> {
        self.enter(|context| context.apply(code, arguments))
    }

    /// Calls a method of the object that `object` holds, in Perl in scalar context.
    pub fn call_method<T: DeserializeOwned>(
        &mut self,
        object: &Handle,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<T, Error> {
        self.enter(|context| context.call_method(object, name, arguments))
    }

    /// Reads a global: Perl's `$name`, `@name` or `%name`, with any package, or Ruby's `$name`.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.set(Perl, "@sizes", [3, 4])?;
    /// interpreter.eval(Perl, "$Shape::area = $sizes[0] * $sizes[1]")?;
    /// assert_eq!(interpreter.get(Perl, "$Shape::area"), Ok(12));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn get<T: DeserializeOwned>(&mut self, language: Language, name: &str) -> Result<T, Error> {
        self.enter(|context| context.get(language, name))
    }

    /// Assigns to a global, which is named as for [`get`](Self::get).
    pub fn set(&mut self, language: Language, name: &str, value: impl Serialize) -> Result<(), Error> {
        self.enter(|context| context.set(language, name, value))
    }

    /// Makes a closure callable by `name`. An error that it returns is raised as an exception.
    ///
    /// ```
    /// use perlite::{Data, Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.define(Perl, "shout", |arguments| match arguments {
    ///     [Data::Text(text)] => Ok(text.to_uppercase().into()),
    ///     _ => Err("shout takes one string".into()),
    /// })?;
    /// assert_eq!(interpreter.eval(Perl, "shout('hi')")?, "HI".into());
    /// assert_eq!(interpreter.eval(Perl, "eval { shout() }; $@ =~ /^shout takes/ + 0")?, 1.into());
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn define(
        &mut self,
        language: Language,
        name: &str,
        mut function: impl FnMut(&[Data]) -> Result<Data, String> + 'static,
    ) -> Result<(), Error> {
        self.enter(|context| class::define_function(context, language, name, move |_, given| Ok(function(&given)?)))
    }

    /// As [`define`](Self::define), for a closure that takes its arguments as a tuple or a `Vec` of any types, and
    /// that can call back through its [`Context`]. A Ruby block comes as a last argument.
    ///
    /// ```
    /// use perlite::{Handle, Interpreter, Language::Ruby};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.define_typed(Ruby, "twice", |context, (start, block): (i64, Handle)| {
    ///     let once: i64 = context.apply(&block, (start,))?;
    ///     context.apply::<i64>(&block, (once,))
    /// })?;
    /// assert_eq!(interpreter.eval_as(Ruby, "twice(3) { it * it }"), Ok(81));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn define_typed<A: DeserializeOwned, R: Serialize>(
        &mut self,
        language: Language,
        name: &str,
        mut function: impl FnMut(&mut Context, A) -> Result<R, Error> + 'static,
    ) -> Result<(), Error> {
        let untyped = move |context: &mut Context, arguments| {
            let result = function(context, deserializing::arguments_of(arguments, language)?)?;
            Ok(serializing::data_of(&result)?)
        };
        self.enter(|context| class::define_function(context, language, name, untyped))
    }

    /// Lets values of a Rust type be [given](Self::wrap) to a language, as objects with these methods.
    ///
    /// ```
    /// use perlite::{Class, Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// let class = Class::new("Log").method("add", |_, lines: &mut Vec<String>, (line,): (String,)| {
    ///     lines.push(line);
    ///     Ok(lines.len())
    /// });
    /// interpreter.define_class(Perl, class)?;
    /// let log = interpreter.wrap(Perl, Vec::<String>::new())?;
    /// interpreter.set(Perl, "$log", log)?;
    /// assert_eq!(interpreter.eval_as(Perl, "$log->add('one'); $log->add('two')"), Ok(2));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn define_class<T: 'static>(&mut self, language: Language, class: Class<T>) -> Result<(), Error> {
        self.enter(|context| class.define(context, language))
    }

    /// Makes an object of a value whose type has a [class](Self::define_class). The value is dropped once the program
    /// has let go of the object, and the host of the handle.
    pub fn wrap<T: 'static>(&mut self, language: Language, value: T) -> Result<Handle, Error> {
        self.enter(|context| context.wrap(language, value))
    }

    /// Keeps standard output from now on for [`take_output`](Self::take_output). That of child processes is not kept.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.capture_output();
    /// interpreter.eval(Perl, "print 6 * 7")?;
    /// assert_eq!(interpreter.take_output(), b"42");
    /// assert_eq!(interpreter.take_output(), b"");
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn capture_output(&mut self) {
        let stream = self.vm().io.standard_output.clone();
        self.capture(stream, self.captured_output.clone());
    }

    /// What has been printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.take_captured(self.captured_output.clone())
    }

    /// As [`capture_output`](Self::capture_output), for standard error, where warnings go.
    pub fn capture_errors(&mut self) {
        let stream = self.vm().io.standard_error.clone();
        self.capture(stream, self.captured_errors.clone());
    }

    /// What has been written to standard error since the last call.
    pub fn take_errors(&mut self) -> Vec<u8> {
        self.take_captured(self.captured_errors.clone())
    }

    fn capture(&mut self, stream: Glob, variable: Scalar) {
        let memory = Memory { variable, position: 0, appends: true, bytes_of: captured_bytes };
        io::replace_standard_stream(self.vm(), stream, Device::Memory(memory));
    }

    fn take_captured(&mut self, variable: Scalar) -> Vec<u8> {
        let bytes = captured_bytes(&variable.raw()).bytes().to_vec();
        meter::with_account(&mut self.memory, || meter::charged(|| drop(variable.replace(Value::Undef))));
        bytes
    }

    /// Limits the elapsed time of each later call that runs code. No program can catch or outlast the limit,
    /// except within one operation such as a match. Clean-up code then has one more second.
    ///
    /// ```
    /// use perlite::{Error, Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// interpreter.set_time_limit(Some(std::time::Duration::from_millis(50)));
    /// assert_eq!(interpreter.eval(Perl, "eval { 1 while 1 } while 1"), Err(Error::TimeLimit));
    /// assert_eq!(interpreter.eval(Perl, "sleep 1000"), Err(Error::TimeLimit));
    /// ```
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        self.time_limit = limit;
    }

    /// Limits how many bytes the interpreter's code may hold, all calls together. Code that goes past the limit is
    /// stopped as at the time limit. It is an error unless the global allocator is [`Metered`](crate::Metered).
    pub fn set_memory_limit(&mut self, limit: Option<usize>) -> Result<(), Error> {
        if limit.is_some() && !meter::is_installed() {
            return Err("a memory limit needs perlite::Metered as the global allocator".into());
        }
        self.memory.limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(isize::MAX);
        Ok(())
    }

    /// A handle with which another thread can stop running code. It wakes a waiting interpreter with `SIGURG`.
    ///
    /// ```
    /// use perlite::{Data, Error, Interpreter, Language::Perl};
    ///
    /// let mut interpreter = Interpreter::new();
    /// let interrupter = interpreter.interrupter();
    /// interpreter.define(Perl, "started", move |_| {
    ///     let interrupter = interrupter.clone();
    ///     std::thread::spawn(move || interrupter.interrupt());
    ///     Ok(Data::Nothing)
    /// })?;
    /// assert_eq!(interpreter.eval(Perl, "started(); 1 while 1"), Err(Error::Interrupted));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn interrupter(&mut self) -> Interrupter {
        self.vm().extension::<Interrupter>().clone()
    }

    /// Evaluates input as a REPL does: its variables and pragmas stay in force for later input.
    ///
    /// ```
    /// use perlite::{Interpreter, Language::Perl, Reply};
    ///
    /// let mut interpreter = Interpreter::new();
    /// assert_eq!(interpreter.interact(Perl, "my @words = (")?, Reply::Unfinished);
    /// interpreter.interact(Perl, "my @words = (\n'a')")?;
    /// assert_eq!(interpreter.interact(Perl, r"\@words")?, Reply::Value(r#"["a"]"#.into()));
    /// # Ok::<(), perlite::Error>(())
    /// ```
    pub fn interact(&mut self, language: Language, input: &str) -> Result<Reply, Error> {
        let name = &format!("(input {})", self.inputs + 1);
        let reply = self.enter(|context| {
            context.attempt(language, |guest, vm| Ok(guest.interact(vm, Input { name, text: input })?))
        });
        self.inputs += usize::from(reply != Ok(Reply::Unfinished));
        reply
    }

    /// Lists the ops of `input`, which sees the variables of [earlier input](Self::interact). It does not run.
    pub fn list_ops(&mut self, language: Language, input: &str, dump: &Dump) -> Result<String, Error> {
        let input = Input { name: "(input)", text: input };
        self.enter(|context| context.attempt(language, |guest, vm| Ok(guest.list(vm, input, dump)?)))
    }

    /// Runs `action` within reach of interrupts and the limits.
    fn watched<T>(&mut self, action: impl FnOnce(&mut Machine) -> T) -> (T, Option<Stop>) {
        let interrupter = self.interrupter();
        let Interpreter { vm: Some(vm), memory, census, .. } = self else { unreachable!("`interrupter` has found it") };
        interrupter.begin(self.time_limit);
        let outcome = meter::with_account(memory, || match census {
            Some(census) => census.during(|| action(vm)),
            None => action(vm),
        });
        (outcome, interrupter.end())
    }

    /// Makes one call from outside, after which all that it has released is destroyed, and all that it has printed is out.
    fn enter<T>(&mut self, action: impl FnOnce(&mut Context) -> Result<T, Error>) -> Result<T, Error> {
        let program = self.program.take();
        self.census.get_or_insert_with(Census::open);
        let (outcome, stop) = self.watched(|vm| {
            vm.hooks.trace.get_or_insert_default();
            let mut context = Context { vm };
            let prepare = |program: Program| {
                context.attempt(program.language, |guest, vm| Ok(guest.apply_switches(vm, &program)?))
            };
            let outcome = program.map_or(Ok(()), prepare).and_then(|()| action(&mut context));
            meter::charged(|| {
                context.vm.extension::<Handles>().release_returned();
                program::settle(context.vm);
            });
            outcome
        });
        stop.map_or(outcome, |stop| Err(stop.reason.into()))
    }
}

fn captured_bytes(captured: &Value) -> Str {
    if let Value::Str(bytes) = captured { bytes.clone() } else { Str::default() }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        if !self.has_ended {
            self.watched(program::end);
        }
        let Some(mut vm) = self.vm.take() else { return };
        let standard_streams = Confinement::of(&vm);
        released::bypassing_queue(|| {
            vm.symbols.dismantle();
            self.census.take().into_iter().for_each(Census::empty_survivors);
            drop(vm);
        });
        drop(standard_streams);
        crate::value::Arena::forget_unused_constants();
    }
}
