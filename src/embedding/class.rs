//! Host functions, and Rust types as classes whose methods are such functions.

use std::any::TypeId;
use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::guest::{Callback, Callbacks};
use super::{Context, Data, Error, deserializing, serializing};
use crate::program::Language;

type Method<T> = Box<dyn FnMut(&mut Context, &mut T, Language, Vec<Data>) -> Result<Data, Error>>;

/// The name and the methods with which a program sees values of a Rust type.
///
/// See [`Interpreter::define_class`](crate::Interpreter::define_class).
pub struct Class<T> {
    name: String,
    methods: Vec<(String, Method<T>)>,
}

/// The class for each type, by the name of the language.
#[derive(Default)]
pub(super) struct ClassNames(pub hashbrown::HashMap<(&'static str, TypeId), String>);

impl<T: 'static> Class<T> {
    pub fn new(name: &str) -> Class<T> {
        Class { name: name.into(), methods: Vec::new() }
    }

    /// Adds a method. Its arguments and its result are as for [`define_typed`](crate::Interpreter::define_typed).
    #[must_use]
    pub fn method<A: DeserializeOwned, R: Serialize>(
        mut self,
        name: &str,
        mut method: impl FnMut(&mut Context, &mut T, A) -> Result<R, Error> + 'static,
    ) -> Class<T> {
        let untyped: Method<T> = Box::new(move |context, object, language, arguments| {
            let result = method(context, object, deserializing::arguments_of(arguments, language)?)?;
            Ok(serializing::data_of(&result)?)
        });
        self.methods.push((name.into(), untyped));
        self
    }

    pub(super) fn define(self, context: &mut Context, language: Language) -> Result<(), Error> {
        for (name, method) in self.methods {
            let callback = method_callback(language, format!("{name} of {}", self.name), method);
            register(context, language, Some(&self.name), &name, callback)?;
        }
        context.vm.extension::<ClassNames>().0.insert((language.name(), TypeId::of::<T>()), self.name);
        Ok(())
    }
}

fn method_callback<T: 'static>(language: Language, name: String, method: Method<T>) -> Callback {
    let method = RefCell::new(method);
    Rc::new(move |vm, arguments| {
        let content = arguments.first().and_then(|object| language.guest().content_of(object));
        Context::serve(vm, language, arguments.get(1..).unwrap_or_default(), |context, arguments| {
            let object = content.as_ref().and_then(|content| content.downcast_ref::<RefCell<T>>());
            let object = object.ok_or_else(|| format!("{name} needs an object that the host has made"))?;
            let mut object =
                object.try_borrow_mut().map_err(|_| format!("{name} was called while its object was in use"))?;
            method.try_borrow_mut().map_err(|_| already_running(&name))?(context, &mut object, language, arguments)
        })
    })
}

/// A closure that may change what it has captured cannot be entered twice.
fn already_running(name: &str) -> Error {
    format!("{name} was called while it was still running").into()
}

pub(super) fn define_function(
    context: &mut Context,
    language: Language,
    name: &str,
    function: impl FnMut(&mut Context, Vec<Data>) -> Result<Data, Error> + 'static,
) -> Result<(), Error> {
    let (function, own_name) = (RefCell::new(function), name.to_owned());
    let callback: Callback = Rc::new(move |vm, arguments| {
        Context::serve(vm, language, arguments, |context, arguments| {
            function.try_borrow_mut().map_err(|_| already_running(&own_name))?(context, arguments)
        })
    });
    register(context, language, None, name, callback)
}

fn register(
    context: &mut Context,
    language: Language,
    class: Option<&str>,
    name: &str,
    callback: Callback,
) -> Result<(), Error> {
    let callbacks = &mut context.vm.extension::<Callbacks>().0;
    callbacks.push(callback);
    let number = callbacks.len() - 1;
    context.attempt(language, |guest, vm| Ok(guest.define(vm, class, name, number)?))
}
