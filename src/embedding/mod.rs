//! The public API: an interpreter that a Rust program creates, and that the command line uses too.
//!
//! What differs between the languages is behind one trait, [`Guest`].

mod data;
mod perl;
mod ruby;

use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

pub use data::{Data, Error};

use crate::dump::Dump;
use crate::machine::Machine;
use crate::program::{self, Language, Program};
use crate::runtime::interrupt::{Interrupter, Reason, Stop};
use crate::runtime::perl::io;
use crate::runtime::perl::system::{self, Confinement};
use crate::runtime::stream::{Device, Memory};
use crate::runtime::{Cause, Flow, Unwind};
use crate::value::{Scalar, Str, Value, released};

type Callback = dyn Fn(&[Data]) -> Result<Data, String>;

/// The closures that programs can call, by number.
#[derive(Default)]
struct Callbacks(Vec<Rc<Callback>>);

/// What the API asks of a language.
trait Guest {
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Data>;

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Data]) -> Flow<Data>;

    /// Makes `name` call one of the [`Callbacks`].
    fn define(&self, vm: &mut Machine, name: &str, callback: usize) -> Flow<()>;

    /// Does what the switches of `program` ask for, before the first code that is not that program.
    fn apply_switches(&self, vm: &mut Machine, program: &Program) -> Flow<()>;

    /// Evaluates what was typed, in the scope that earlier input has left, and shows its value.
    fn interact(&self, vm: &mut Machine, input: Input) -> Flow<Reply>;

    /// Lists the ops of what was typed, in that same scope.
    fn list(&self, vm: &mut Machine, input: Input, dump: &Dump) -> Flow<String>;

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error;

    /// The source that raised an exception, if the program's [`Pointing`](crate::Pointing) asks for it.
    fn snippet(&self, vm: &mut Machine, exception: &Value, message: &str) -> Option<String>;
}

/// Interactive input, and what messages call it.
#[derive(Clone, Copy)]
struct Input<'a> {
    name: &'a str,
    text: &'a str,
}

impl Language {
    fn guest(self) -> &'static dyn Guest {
        match self {
            Language::Perl => &perl::PerlGuest,
            Language::Ruby => &ruby::RubyGuest,
        }
    }
}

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
/// **This is not a sandbox.** Code can do whatever the process can: open files, start programs, use all memory.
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
    captured: Scalar,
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
            captured: Scalar::default(),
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
    /// error, and the result is the exit status. That is 124 after an interrupt or the time limit.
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
        let (status, stop) = self.watched(|vm| program::run(vm, &program));
        if let Some(Stop { reason: Reason::TimeLimit, place }) = stop {
            // There is nowhere to report a failure to write this.
            _ = writeln!(std::io::stderr(), "perlite: the time limit was reached at {place}.");
        }
        status
    }

    /// Compiles and runs `source`, and returns the value of its last statement. Local variables end with it.
    pub fn eval(&mut self, language: Language, source: &str) -> Result<Data, Error> {
        self.attempt(language, |guest, vm| guest.eval(vm, source))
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
        self.attempt(language, |guest, vm| guest.call(vm, name, arguments))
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
        callback: impl Fn(&[Data]) -> Result<Data, String> + 'static,
    ) -> Result<(), Error> {
        let callbacks = &mut self.vm().extension::<Callbacks>().0;
        callbacks.push(Rc::new(callback));
        let number = callbacks.len() - 1;
        self.attempt(language, |guest, vm| guest.define(vm, name, number))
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
        let memory = Memory { variable: self.captured.clone(), position: 0, appends: true, bytes_of: captured_bytes };
        io::replace_standard_output(self.vm(), Device::Memory(memory));
    }

    /// What has been printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        captured_bytes(&self.captured.replace(Value::Undef)).bytes().to_vec()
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
        let reply = self.attempt(language, |guest, vm| guest.interact(vm, Input { name, text: input }));
        self.inputs += usize::from(reply != Ok(Reply::Unfinished));
        reply
    }

    /// Lists the ops of `input`, which sees the variables of [earlier input](Self::interact). It does not run.
    pub fn list_ops(&mut self, language: Language, input: &str, dump: &Dump) -> Result<String, Error> {
        self.attempt(language, |guest, vm| guest.list(vm, Input { name: "(input)", text: input }, dump))
    }

    /// Runs `action` within reach of interrupts and the time limit.
    fn watched<T>(&mut self, action: impl FnOnce(&mut Machine) -> T) -> (T, Option<Stop>) {
        let interrupter = self.interrupter();
        interrupter.begin(self.time_limit);
        (action(self.vm()), interrupter.end())
    }

    fn attempt<T>(
        &mut self,
        language: Language,
        action: impl FnOnce(&dyn Guest, &mut Machine) -> Flow<T>,
    ) -> Result<T, Error> {
        let (guest, program) = (language.guest(), self.program.take());
        let (outcome, stop) = self.watched(|vm| {
            let outcome = program.map_or(Ok(()), |program| {
                let own = program.language.guest();
                own.apply_switches(vm, &program).map_err(|unwind| error_of(own, vm, unwind))
            });
            let outcome = outcome.and_then(|()| action(guest, vm).map_err(|unwind| error_of(guest, vm, unwind)));
            program::settle(vm);
            outcome
        });
        match stop.map(|stop| stop.reason) {
            Some(Reason::Interrupted) => Err(Error::Interrupted),
            Some(Reason::TimeLimit) => Err(Error::TimeLimit),
            None => outcome,
        }
    }
}

fn error_of(guest: &dyn Guest, vm: &mut Machine, unwind: Unwind) -> Error {
    match *unwind.0 {
        Cause::Exit(status) => Error::Exit(status),
        Cause::Exception(exception) => match guest.error_for(vm, &exception) {
            Error::Exception(message) if let Some(snippet) = guest.snippet(vm, &exception, &message) => {
                Error::Exception(format!("{}\n{snippet}", message.trim_end()))
            }
            error => error,
        },
        _ => Error::Exception("A jump has nowhere to land".into()),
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
            drop(vm);
        });
        drop(standard_streams);
    }
}
