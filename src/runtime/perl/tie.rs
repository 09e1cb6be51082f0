//! `tie`: variables whose every access is a method call on an object.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;

use super::errors::{self, fail};
use super::magic::{self, ArrayMagic, HashMagic, ScalarMagic};
use super::warnings::{self, Category};
use super::{convert, hashes, io, methods};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Code, Handle, Marks, Scalar, Value, WeakReference};

struct Tied {
    /// Its methods get this very variable, so that they add no reference to the object.
    object: Scalar,
    /// The scalar, if it has been untied during its `FETCH`. It takes what that returns.
    untied: RefCell<Option<Scalar>>,
    /// What a tied scalar last held. Its own methods see this, and so does the program after `untie`.
    last: RefCell<Value>,
    is_busy: Cell<bool>,
}

impl Tied {
    fn object(&self) -> Value {
        super::scalars::fetch_quietly(&self.object.raw()).into()
    }

    fn call(&self, host: &mut dyn Host, method: &str, arguments: &[Value]) -> Flow<Value> {
        let code = methods::resolve(host, &mut self.object(), &method.into())?.code;
        let invocant = Value::Alias(self.object.clone());
        let all: SmallVec<[Value; 3]> = std::iter::once(invocant).chain(arguments.iter().cloned()).collect();
        host.call_scalar(&code, &all)
    }

    fn test(&self, host: &mut dyn Host, method: &str, argument: Value) -> Flow<bool> {
        let answer = self.call(host, method, &[argument])?;
        convert::truth(host, &answer)
    }

    fn unless_busy(&self, act: impl FnOnce() -> Flow<()>) -> Flow<()> {
        if self.is_busy.replace(true) {
            return Ok(());
        }
        let result = act();
        self.is_busy.set(false);
        result
    }
}

impl ScalarMagic for Tied {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        self.unless_busy(|| self.call(host, "FETCH", &[]).map(|value| drop(self.last.replace(value))))?;
        let value = self.last.borrow().clone();
        self.untied.take().inspect(|cell| drop(cell.replace(value.clone())));
        Ok(value)
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        self.last.replace(value.clone());
        self.unless_busy(|| self.call(host, "STORE", &[value]).map(drop))
    }
}

impl ArrayMagic for Tied {
    fn length(&self, host: &mut dyn Host) -> Flow<usize> {
        let size = self.call(host, "FETCHSIZE", &[])?;
        usize::try_from(convert::integer(host, &size)?)
            .map_err(|_| errors::error(host, "FETCHSIZE returned a negative value"))
    }

    fn takes_negative_indexes(&self, host: &mut dyn Host) -> bool {
        let flag = self.object().class().and_then(|class| host.symbols.find_entry(&class, &"NEGATIVE_INDICES".into()));
        flag.is_some_and(|flag| convert::plain_truth(&flag.scalar().raw()))
    }

    fn fetch(&self, host: &mut dyn Host, index: i64) -> Flow<Value> {
        self.call(host, "FETCH", &[index.into()])
    }

    fn exists(&self, host: &mut dyn Host, index: i64) -> Flow<bool> {
        self.test(host, "EXISTS", index.into())
    }

    fn change(&self, host: &mut dyn Host, method: &str, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
        methods::call(host, &self.object(), method, arguments, want)
    }
}

impl HashMagic for Tied {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        self.call(host, "FETCH", std::slice::from_ref(key))
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        self.test(host, "EXISTS", key.clone())
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let key = match previous {
            Some(previous) => self.call(host, "NEXTKEY", std::slice::from_ref(previous))?,
            None => self.call(host, "FIRSTKEY", &[])?,
        };
        Ok(Some(key).filter(Value::is_defined))
    }

    fn store(&self, host: &mut dyn Host, key: &Value, value: Value) -> Flow<()> {
        self.call(host, "STORE", &[key.clone(), value]).map(drop)
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        self.call(host, "DELETE", std::slice::from_ref(key))
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        self.call(host, "CLEAR", &[]).map(drop)
    }

    fn summary(&self, host: &mut dyn Host, is_iterating: bool) -> Flow<Option<Value>> {
        if methods::can(host, &self.object(), "SCALAR") {
            return self.call(host, "SCALAR", &[]).map(Some);
        }
        Ok(Some(Value::Int((is_iterating || self.next_key(host, None)?.is_some()).into())))
    }
}

/// `tie \VARIABLE, CLASS, LIST`
pub fn tie(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (variable, class) = (&arguments[0], &super::scalars::fetch(host, &arguments[1])?);
    let constructor = match variable {
        Value::ArrayRef(_) => "TIEARRAY",
        Value::HashRef(_) => "TIEHASH",
        Value::GlobRef(_) => "TIEHANDLE",
        _ => "TIESCALAR",
    };
    if variable.referent().is_some_and(|header| header.has(Marks::READ_ONLY)) {
        return Err(errors::read_only(host));
    }
    let code = find_constructor(host, class, constructor)?;
    let object = host.call_scalar(&code, &[std::slice::from_ref(class), &arguments[2..]].concat())?;
    attach(host, variable, object).map(|object| vec![object])
}

/// Ties what `variable` refers to to an object that exists already, and returns the object.
pub fn attach(host: &mut dyn Host, variable: &Value, object: Value) -> Flow<Value> {
    // A variable that is tied to itself must not keep itself alive.
    let itself = if super::scalars::is_same_reference(variable, &object) { WeakReference::to(&object) } else { None };
    let held = itself.map_or_else(|| object.clone(), |weak| Value::Weak(Handle::new(weak)));
    let (untied, last, is_busy) = Default::default();
    let tied = Tied { object: Scalar::holding(held.clone()), untied, last, is_busy };
    let variable = &storage_of(variable);
    match variable {
        _ if object.class().is_none() => {}
        Value::ArrayRef(_) | Value::HashRef(_) if super::scalars::is_same_reference(variable, &object) => {
            fail!(host, "Self-ties of arrays and hashes are not supported")
        }
        Value::ArrayRef(array) => magic::attach_to_array(array, tied),
        Value::HashRef(hash) => {
            hashes::rewind(hash);
            magic::attach_to_hash(hash, tied)
        }
        Value::ScalarRef(cell) => {
            tied.last.replace(super::scalars::fetch_quietly(&cell.raw()).unwrap_or_default());
            magic::attach_to_scalar(cell, tied);
        }
        Value::GlobRef(glob) => io::set_tie(host, glob, Some(held)),
        _ => fail!(host, "Cannot tie this kind of variable"),
    }
    Ok(object)
}

/// Unlike an invocant, the class of a `tie` is never a handle.
fn find_constructor(host: &mut dyn Host, class: &Value, constructor: &str) -> Flow<Code> {
    let name = match class {
        Value::Glob(glob) if glob.package == *"main" => glob.name.clone(),
        Value::Glob(glob) => glob.full_name(),
        _ => convert::plain_text(class),
    };
    let found = class.class().or_else(|| host.symbols.find_class(&name));
    if let Some(code) =
        found.as_ref().map(|class| methods::find_or_autoload(host, class, &constructor.into())).transpose()?.flatten()
    {
        return Ok(code);
    }
    let is_unknown = found.is_none() && matches!(class, Value::Str(_));
    let advice = if is_unknown { format!(" (perhaps you forgot to load \"{name}\"?)") } else { String::new() };
    let name = found.map_or(name, |class| class.name.clone());
    fail!(host, "Can't locate object method \"{constructor}\" via package \"{name}\"{advice}")
}

fn storage_of(variable: &Value) -> Value {
    let hooks = if let Value::HashRef(hash) = variable { magic::of_hash(hash) } else { None };
    hooks.and_then(|hooks| hooks.magic.storage().cloned()).map_or_else(|| variable.clone(), Value::from)
}

fn tie_of(variable: &Value) -> Option<Rc<Tied>> {
    let magic: Rc<dyn Any> = match &storage_of(variable) {
        Value::ArrayRef(array) => magic::of_array(array)?,
        Value::HashRef(hash) => magic::of_hash(hash)?.magic.clone(),
        Value::ScalarRef(cell) => magic::of_scalar(cell)?,
        _ => return None,
    };
    magic.downcast().ok()
}

/// `tied \VARIABLE`
pub fn tied(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(match &arguments[0] {
        Value::GlobRef(glob) => io::tie_of(glob).into(),
        Value::HashRef(hash) if let Some(object) = magic::of_hash(hash).and_then(|hooks| hooks.magic.object(host)) => {
            object
        }
        variable => tie_of(variable).map(|tied| tied.object()).into(),
    })
}

/// `untie \VARIABLE`
pub fn untie(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let object = tied(host, arguments)?;
    if methods::can(host, &object, "UNTIE") {
        let others: Vec<Value> = other_references(&object).map(Value::from).into_iter().collect();
        methods::call(host, &object, "UNTIE", &others, Want::Void)?;
    } else if let Some(count) = other_references(&object) {
        warnings::warn(
            host,
            Category::Untie,
            format_args!("untie attempted while {count} inner references still exist"),
        )?;
    }

    match (&storage_of(&arguments[0]), tie_of(&arguments[0])) {
        (Value::ArrayRef(array), Some(_)) => array.extras.set_magic(array.header(), None),
        (Value::HashRef(hash), Some(_)) => hash.extras.set_magic(hash.header(), None),
        (Value::ScalarRef(cell), Some(tied)) => {
            tied.untied.replace(tied.is_busy.get().then(|| cell.clone()));
            cell.remove_magic(tied.last.take())
        }
        (Value::GlobRef(glob), _) => io::set_tie(host, glob, None),
        _ => {}
    }
    Ok(Value::True)
}

/// How many references to a tied object there are besides the variable's and `object`, if any.
fn other_references(object: &Value) -> Option<u32> {
    object.referent()?.count().checked_sub(2).filter(|count| *count > 0)
}

/// What a tied scalar gave or was given last.
pub fn last_value(cell: &Scalar) -> Option<Value> {
    tie_of(&Value::ScalarRef(cell.clone())).map(|tied| tied.last.borrow().clone())
}

pub fn is_tied(variable: &Value) -> bool {
    tie_of(variable).is_some()
}
