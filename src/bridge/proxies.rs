//! The objects that stand in one language for those of the other.

use std::any::Any;
use std::rc::Rc;

use crate::machine::Machine;
use crate::runtime::perl::magic::{self, ScalarMagic};
use crate::runtime::{Flow, Host};
use crate::value::Value;
use crate::value::ruby::{Module, Symbol, sym};

/// What Perl holds a Ruby value for.
pub enum Role {
    Object,
    /// A hash that is to be passed as keyword arguments.
    Keywords,
    /// An exception that was raised, and what it reads as in Perl.
    Exception(Value),
}

/// The magic of the scalar that a `Ruby::Object` refers to, which keeps the object out of Perl's reach.
pub struct HeldByPerl {
    pub object: Value,
    pub role: Role,
}

impl ScalarMagic for HeldByPerl {
    fn get(&self, _: &mut dyn Host) -> Flow<Value> {
        Ok(if let Role::Exception(message) = &self.role { message.clone() } else { Value::Undef })
    }
}

pub fn for_perl(vm: &mut Machine, object: Value, role: Role) -> Value {
    let package = if matches!(role, Role::Exception(_)) { "Ruby::Exception" } else { "Ruby::Object" };
    let cell = magic::cell(HeldByPerl { object, role });
    cell.header().set_class(vm.symbols.class(&package.into()));
    Value::ScalarRef(cell)
}

pub fn held_by(proxy: &Value) -> Option<Rc<HeldByPerl>> {
    let Value::ScalarRef(cell) = proxy else { return None };
    (magic::of_scalar(cell)? as Rc<dyn Any>).downcast().ok()
}

/// The payload of a `Perl::Object`.
struct HeldByRuby(Value);

pub fn for_ruby(vm: &mut Machine, original: Value) -> Value {
    let class = classes(vm).object;
    vm.ruby().new_object(class).carrying(HeldByRuby(original)).into()
}

/// Where a proc that calls a sub, or a `Perl::Error`, keeps the proxy for what it came from.
pub fn original_field() -> Symbol {
    sym!("@__perl")
}

/// The Perl value that a Ruby object stands for.
pub fn perl_original(value: &Value) -> Option<Value> {
    let proxy = value.holder()?.field(original_field()).unwrap_or_else(|| value.clone());
    proxy.payload::<HeldByRuby>().map(|held| held.0.clone())
}

#[derive(Clone, Copy)]
pub struct Classes {
    /// `Perl::Object`
    pub object: Module,
    /// `Perl::Error`
    pub error: Module,
}

pub fn classes(vm: &mut Machine) -> Classes {
    vm.ruby_state();
    vm.extension::<Option<Classes>>().expect("Ruby starts with the module `Perl`")
}
