//! The calls into a language that both the host and its functions can make.
//!
//! Invariant: only what runs inside [`Context::attempt`] counts towards the interpreter's memory.

use std::any::TypeId;
use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::class::ClassNames;
use super::guest::{Failure, Guest, Handles, Held, each};
use super::{Arguments, Data, Error, Handle, Mismatch, Script, deserializing, serializing};
use crate::machine::Machine;
use crate::program::Language;
use crate::runtime::interrupt::{Interrupter, Reason};
use crate::runtime::perl::destruction;
use crate::runtime::{Cause, Flow, meter};
use crate::value::{Value, released};

/// A running interpreter, as a host function sees it. Each method is that of [`Interpreter`](crate::Interpreter).
pub struct Context<'a> {
    pub(super) vm: &'a mut Machine,
}

impl Context<'_> {
    pub fn eval_as<T: DeserializeOwned>(&mut self, language: Language, source: &str) -> Result<T, Error> {
        self.typed(language, (), |guest, vm, _| Ok(guest.eval(vm, source)?))
    }

    pub fn execute<T: DeserializeOwned>(&mut self, Script(handle): &Script) -> Result<T, Error> {
        self.typed(handle.language(), (), |_, vm, _| match vm.extension::<Handles>().get(handle)? {
            Held::Script(run) => Ok(run(vm)?),
            Held::Value(value) => Ok(value),
        })
    }

    pub fn call_as<T: DeserializeOwned>(
        &mut self,
        language: Language,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<T, Error> {
        self.typed(language, arguments, |guest, vm, arguments| Ok(guest.call(vm, name, arguments)?))
    }

    pub fn apply<T: DeserializeOwned>(&mut self, code: &Handle, arguments: impl Arguments) -> Result<T, Error> {
        self.typed(code.language(), arguments, |guest, vm, arguments| {
            let code = vm.extension::<Handles>().value(code, code.language())?;
            Ok(guest.apply(vm, &code, arguments)?)
        })
    }

    pub fn call_method<T: DeserializeOwned>(
        &mut self,
        object: &Handle,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<T, Error> {
        self.typed(object.language(), arguments, |guest, vm, arguments| {
            let object = vm.extension::<Handles>().value(object, object.language())?;
            Ok(guest.call_method(vm, &object, name, arguments)?)
        })
    }

    pub fn get<T: DeserializeOwned>(&mut self, language: Language, name: &str) -> Result<T, Error> {
        self.typed(language, (), |guest, vm, _| Ok(guest.global(vm, name)?))
    }

    pub fn set(&mut self, language: Language, name: &str, value: impl Serialize) -> Result<(), Error> {
        let data = serializing::data_of(&value)?;
        self.attempt(language, |guest, vm| {
            let value = guest.value_of(vm, &data)?;
            Ok(guest.set_global(vm, name, value)?)
        })
    }

    pub fn wrap<T: 'static>(&mut self, language: Language, value: T) -> Result<Handle, Error> {
        let Some(class) = self.vm.extension::<ClassNames>().0.get(&(language.name(), TypeId::of::<T>())).cloned()
        else {
            let problem =
                format!("no class of {} has been defined for {}", language.name(), std::any::type_name::<T>());
            return Err(Mismatch::new(problem).into());
        };
        let object = self.attempt(language, |guest, vm| Ok(guest.wrap(vm, &class, Rc::new(RefCell::new(value)))?))?;
        Ok(self.vm.extension::<Handles>().hold(language, Held::Value(object)))
    }

    fn typed<T: DeserializeOwned>(
        &mut self,
        language: Language,
        arguments: impl Arguments,
        action: impl FnOnce(&dyn Guest, &mut Machine, &[Value]) -> Result<Value, Failure>,
    ) -> Result<T, Error> {
        let arguments = arguments.into_data()?;
        let result = self.attempt(language, |guest, vm| {
            let arguments =
                each(&arguments, |data| guest.value_of(vm, data)).map_err(|failure| failure.inside("arguments"))?;
            let result = action(guest, vm, &arguments)?;
            meter::uncharged(|| guest.data_of(vm, &result, 0))
        })?;
        Ok(deserializing::value_of(result, language)?)
    }

    pub(super) fn attempt<T>(
        &mut self,
        language: Language,
        action: impl FnOnce(&dyn Guest, &mut Machine) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        meter::charged(|| {
            let floor = released::length();
            self.vm.extension::<Handles>().release_returned();
            let destroyed = destruction::drain(self.vm, floor).map_err(Failure::from);
            destroyed
                .and_then(|()| action(language.guest(), self.vm))
                .map_err(|failure| error_of(language, self.vm, failure))
        })
    }

    /// Runs a host function for a program: copies its arguments out, and its result or its error in.
    pub(super) fn serve(
        vm: &mut Machine,
        language: Language,
        arguments: &[Value],
        function: impl FnOnce(&mut Context, Vec<Data>) -> Result<Data, Error>,
    ) -> Flow<Value> {
        let guest = language.guest();
        vm.extension::<Handles>().release_returned();
        let arguments = meter::uncharged(|| each(arguments, |value| guest.data_of(vm, value, 0)));
        let outcome = match arguments.map_err(|failure| failure.inside("arguments")) {
            Ok(arguments) => meter::uncharged(|| function(&mut Context { vm }, arguments)),
            Err(Failure::Mismatch(mismatch)) => Err(mismatch.into()),
            Err(Failure::Unwound(unwind)) => return Err(unwind),
        };
        let result = match &outcome {
            // A function that ignores a stop cannot make the program go on.
            _ if vm.extension::<Interrupter>().has_stopped() => {
                Err(Cause::Exit(crate::runtime::interrupt::STATUS).into())
            }
            Ok(data) => guest.value_of(vm, data).map_err(|failure| match failure {
                Failure::Mismatch(mismatch) => guest.raise(vm, &mismatch.into()),
                Failure::Unwound(unwind) => unwind,
            }),
            Err(Error::Exit(status)) => Err(Cause::Exit(*status).into()),
            Err(error) => Err(guest.raise(vm, error)),
        };
        meter::uncharged(|| drop(outcome));
        vm.extension::<Handles>().release_returned();
        result
    }
}

impl From<Reason> for Error {
    fn from(reason: Reason) -> Error {
        match reason {
            Reason::Interrupted => Error::Interrupted,
            Reason::TimeLimit => Error::TimeLimit,
            Reason::MemoryLimit => Error::MemoryLimit,
        }
    }
}

fn error_of(language: Language, vm: &mut Machine, failure: Failure) -> Error {
    let cause = match failure {
        Failure::Mismatch(mismatch) => return mismatch.into(),
        Failure::Unwound(unwind) => *unwind.0,
    };
    match (&cause, vm.extension::<Interrupter>().reason_for_stop()) {
        (_, Some(reason)) => reason.into(),
        (Cause::Exit(status), _) => Error::Exit(*status),
        (Cause::Exception(exception), _) => meter::uncharged(|| {
            let mut error = language.guest().error_for(vm, exception);
            if let Error::Exception(own) = &mut error
                && let Some(snippet) = language.guest().snippet(vm, exception, own)
            {
                own.0.message = format!("{}\n{snippet}", own.trim_end());
            }
            error
        }),
        _ => "A jump has nowhere to land".into(),
    }
}
