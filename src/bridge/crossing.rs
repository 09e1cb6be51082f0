//! Running code of one language for the other, and carrying its exception back.

use super::proxies::{self, Role};
use super::{machine, values};
use crate::machine::Machine;
use crate::runtime::perl::{convert, destruction, errors};
use crate::runtime::ruby::{Outcome, Ruby, raise};
use crate::runtime::{Cause, Flow, Unwind};
use crate::value::ruby::sym;
use crate::value::{Value, released};

/// How many released Perl objects belong to the Perl statements that are waiting for Ruby. Ruby code ends no Perl
/// statement, so the bridge destroys the rest.
#[derive(Default)]
struct ReleaseFloor(usize);

/// Runs Ruby for a Perl caller. `action` gives a Ruby value.
pub fn into_ruby(vm: &mut Machine, action: impl FnOnce(&mut Machine) -> Flow<Value>) -> Flow<Value> {
    let outer = std::mem::replace(vm.extension(), ReleaseFloor(released::length()));
    let outcome = action(vm).and_then(|result| values::for_perl(vm, &result));
    *vm.extension() = outer;
    outcome.or_else(|unwind| Err(perl_unwind(vm, unwind.into_exception()?)))
}

fn perl_unwind(vm: &mut Machine, exception: Value) -> Unwind {
    // Copying an argument may have run Perl code, such as a tie's.
    if !vm.ruby().is_exception(&exception) {
        return Cause::Exception(exception).into();
    }
    if let Some(status) = vm.ruby().exit_status_in(&exception) {
        return Cause::Exit(status).into();
    }
    let error = proxies::perl_original(&exception).unwrap_or_else(|| {
        let summary = vm.ruby().summary_of(&exception);
        let message = errors::located(vm, values::perl_text(&summary));
        proxies::for_perl(vm, exception, Role::Exception(message))
    });
    errors::throw(vm, error)
}

/// Runs Perl for a Ruby caller. `action` gives a Ruby value.
pub fn into_perl(ruby: &mut Ruby, action: impl FnOnce(&mut Machine) -> Flow<Value>) -> Flow<Value> {
    let vm = machine(ruby.host.perl());
    // A fiber has its own frames, but Perl's `local`s and open lists belong to the whole machine.
    if vm.ruby_side.is_in_fiber() {
        raise!(ruby, NotImplemented, "perlite does not support calling Perl inside a Fiber");
    }
    let floor = vm.extension::<ReleaseFloor>().0;
    let outcome = destruction::drain(vm, floor).and_then(|()| action(vm));
    let outcome = outcome.or_else(|unwind| Err(ruby_unwind(vm, unwind.into_exception()?)));
    let destroyed = destruction::drain(vm, floor);
    // Perl's frames return to locals on the stack, and those of the caller may be in an environment.
    vm.find_locals();
    destroyed.and(outcome)
}

fn ruby_unwind(vm: &mut Machine, error: Value) -> Unwind {
    if let Some(held) = proxies::held_by(&error).filter(|held| matches!(held.role, Role::Exception(_))) {
        return vm.ruby().throw(held.object.clone());
    }
    if vm.ruby().is_exception(&error) {
        return Cause::Exception(error).into();
    }
    let message = convert::text(vm, &error).unwrap_or_else(|_| convert::plain_text(&error));
    let (class, original) = (proxies::classes(vm).error, proxies::for_ruby(vm, error));
    let exception = vm.ruby().new_object(class);
    exception.put_field(sym!("@__message"), message.to_string().trim_end().into_value());
    exception.put_field(proxies::original_field(), original);
    vm.ruby().throw(exception.into())
}
