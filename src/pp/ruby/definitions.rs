//! `def`, and the bodies of classes and modules.

use crate::machine::ruby::{Activation, Invocation, Role};
use crate::machine::{FrameKind, Machine, Next};
use crate::optree::OpRef;
use crate::optree::ruby::DeferredMethod;
use crate::optree::ruby::SELF_SLOT;
use crate::runtime::Flow;

use crate::value::ruby::MethodBody;

/// `( object? -- name )`: with an object, the method is that one's alone.
pub fn define_method(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let deferred = || op.compiled().map(|method: &DeferredMethod| (method.name, method.held()));
    let Some((name, code)) = op.scope().map(|scope| (scope.name, scope.held())).or_else(deferred) else {
        return Ok(());
    };
    let (context, object) = (vm.context(), (op.arity() == 1).then(|| vm.stack.pop()));
    let receiver = vm.stack.local(SELF_SLOT).clone();
    let ruby = &mut vm.ruby();
    let module =
        if let Some(object) = &object { ruby.singleton_class(object)? } else { ruby.definee(context, &receiver)? };
    let method = ruby.new_method(module, name, MethodBody::Compiled(code), context);
    if object.is_some() {
        ruby.define(module, name, method)?
    } else {
        ruby.define_in(module, method, context)?
    }
    vm.push_if_wanted(op, name.into());
    Ok(())
}

/// `( module -- result )`: runs the body of a class or a module.
pub fn define_class(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (Some(scope), Some(module)) = (op.scope(), vm.stack.peek(0).as_module()) else { return Ok(None) };
    let context = vm.ruby_state().context_inside(module, vm.context());

    vm.start_scope(
        Activation::new(scope, context, Role::Ordinary),
        Invocation::plain(vm.stack.height() - 1, FrameKind::Sub),
    )
}
