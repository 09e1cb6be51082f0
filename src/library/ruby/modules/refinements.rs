//! `refine` and `using`.

use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Context, Definee, MethodBody, Module, ModuleKind, sym};

methods! { MODULE = |ruby, module: Module, call|
    "refine" (target: &Value) => refine(ruby, module, target, call.block)?;
    "using" (other: &Value) => {
        if ruby.host.context_of_caller().method.is_some() {
            raise!(ruby, Runtime, "Module#using is not permitted in methods");
        }
        if ruby.host.context_of_caller().definee != Definee::Module(module) {
            raise!(ruby, Runtime, "Module#using is not called on self");
        }
        start_using(ruby, other).map(|()| module)?
    };
}

methods! { REFINEMENT = |ruby, refinement: Module, call|
    "target" () => refinement.refined();
    "import_methods" (modules: &[Value]) => {
        let modules = modules.iter().map(|module| plain_module(ruby, module)).collect::<Flow<Vec<_>>>()?;
        modules.into_iter().try_for_each(|module| import(ruby, refinement, module)).map(|()| refinement)?
    };
}

methods! { MAIN = |ruby, main: &Value, call|
    "using" (module: &Value) => match ruby.host.context_of_caller() {
        Context { method: None, definee: Definee::TopLevel, .. } => start_using(ruby, module).map(|()| main)?,
        _ => raise!(ruby, Runtime, "main.using is permitted only at toplevel"),
    };
}

methods! { SUPPORT = |ruby, support: &Value, call|

    "used_modules" () => ruby.host.context_of_program().using.to_vec();
    "refinements_of" (module: Module) => module.refinements.borrow().clone();
}

fn plain_module(ruby: &mut Ruby, value: &Value) -> Flow<Module> {
    match value.as_module() {
        Some(module) if !module.is_class() => Ok(module),
        _ => raise!(ruby, Type, "wrong argument type {} (expected Module)", ruby.kind_name(value)),
    }
}

fn start_using(ruby: &mut Ruby, module: &Value) -> Flow<()> {
    let (module, old) = (plain_module(ruby, module)?, ruby.host.context_of_caller());
    if module.refined().is_some() {
        raise!(ruby, Argument, "refinement module is not allowed");
    }
    let mut new = module.ancestors();
    new.retain(|module| !old.using.contains(module) && !module.refinements.borrow().is_empty());
    ruby.host.set_context(Context { using: ruby.state.module_list(&[&new, old.using].concat()), ..*old });
    Ok(())
}

fn refine(ruby: &mut Ruby, home: Module, target: &Value, block: &Value) -> Flow<Module> {
    let (Some(target), false) = (target.as_module(), block.is_nil()) else {
        if block.is_nil() {
            raise!(ruby, Argument, "no block given");
        }
        raise!(ruby, Type, "wrong argument type {} (expected Class or Module)", ruby.kind_name(target));
    };
    [home, target].into_iter().for_each(|module| ruby.pin(module));
    ruby.has_refinements.set(true);
    let known = home.refinements.borrow().iter().copied().find(|refinement| refinement.refined() == Some(target));
    let refinement = known.unwrap_or_else(|| {
        let object = ruby.new_object(ruby.core.refinement);
        object.put_field(sym!("@__home"), home.into());
        let refinement = Module::new(ruby.arena, ModuleKind::Refinement(target), None).become_object(object);
        home.refinements.borrow_mut().push(refinement);
        refinement
    });
    let using = ruby.state.module_list(&[&[home], ruby.host.context_of_caller().using].concat());
    let context = ruby.context(Context { definee: Definee::Module(refinement), using, ..Context::TOP });
    ruby.host.call_block(block, &Call::on(&refinement.into(), &[]), Some(context)).map(|_| refinement)
}

/// The copies see the refinements of the place that imports them.
fn import(ruby: &mut Ruby, refinement: Module, module: Module) -> Flow<()> {
    if module.own_ancestors.borrow().len() > 1 {
        ruby.warn(&format!(
            "{} has ancestors, but Refinement#import_methods doesn't import their methods",
            ruby.module_name(module)
        ))?;
    }
    let (methods, using) = (module.methods.borrow().clone(), ruby.host.context_of_caller().using);
    for (name, method) in methods {
        if !matches!(method.body, MethodBody::Compiled(_)) {
            raise!(
                ruby,
                Argument,
                "Can't import method which is not defined with Ruby code: {}#{name}",
                ruby.module_name(module)
            );
        }
        let mut copy = ruby.new_method(refinement, name, method.body.clone(), &Context { using, ..*method.context });
        copy.visibility = method.visibility;
        ruby.define(refinement, name, copy)?;
    }
    Ok(())
}
