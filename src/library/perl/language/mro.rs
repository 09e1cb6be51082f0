//! `mro`: choosing and inspecting the order of method resolution, and `next::method`.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::methods::Resolution;
use crate::runtime::perl::{convert, methods, scalars};
use crate::runtime::{Called, Flow, Host, Native, Want, current_package};
use crate::value::{Array, Class, Code, Str, Value};

pub static MRO: &[Native] = &[
    Native::scalar("import", 1, |host, given| {
        let class = current_package(host);
        choose(host, &class, given.get(1).unwrap_or(&"dfs".into()))
    }),
    Native::scalar("set_mro", 2, set_order).prototyped("$$"),
    Native::scalar("get_mro", 1, order_name).prototyped("$"),
    Native::scalar("get_linear_isa", 1, linear_order).prototyped("$;$"),
    Native::scalar("get_isarev", 1, descendants).prototyped("$"),
    Native::scalar("is_universal", 1, is_universal).prototyped("$"),
    Native::scalar("get_pkg_gen", 1, generation).prototyped("$"),
    Native::scalar("invalidate_all_caches", 0, invalidate).prototyped(""),
    Native::scalar("invalidate_all_method_caches", 0, invalidate).prototyped(""),
    Native::scalar("method_changed_in", 1, method_changed).prototyped("$"),
];

pub static NEXT: &[Native] = &[
    Native::scalar("can", 1, |host, given| Ok(next_method(host, &given[0])?.ok().into())),
    Native::aliasing("method", 1, |host, given, want| match next_method(host, &given[0])? {
        Ok(code) => host.call(&code, given, want),
        Err(absence) => fail!(host, "{absence}"),
    }),
];

pub static MAYBE_NEXT: &[Native] = &[Native::aliasing("method", 1, maybe_next)];

fn maybe_next(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    next_method(host, &arguments[0])?.map_or(Ok(Vec::new()), |code| host.call(&code, arguments, want))
}

fn resolution_named(host: &mut dyn Host, name: &Value) -> Flow<Resolution> {
    match convert::text(host, name)? {
        name if name == *"c3" => Ok(Resolution::C3),
        name if name == *"dfs" => Ok(Resolution::DepthFirst),
        name => fail!(host, "Invalid mro name: '{name}'"),
    }
}

fn choose(host: &mut dyn Host, class: &Class, order: &Value) -> Flow<Value> {
    class.uses_c3.set(resolution_named(host, order)? == Resolution::C3);
    invalidate(host, &[])
}

fn existing(host: &mut dyn Host, name: &Value) -> Flow<(Str, Option<Class>)> {
    let name = convert::text(host, name)?;
    let class = host.symbols.find_class(&name);
    Ok((name, class))
}

fn set_order(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let name = convert::text(host, &arguments[0])?;
    let class = host.symbols.class(&name);
    choose(host, &class, &arguments[1])
}

fn order_name(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    Ok(if existing(host, &arguments[0])?.1.is_some_and(|class| class.uses_c3.get()) { "c3" } else { "dfs" }.into())
}

fn name_list(names: Vec<Str>) -> Value {
    Array::holding(names.into_iter().map(Value::from).collect()).into()
}

fn linear_order(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (name, class) = existing(host, &arguments[0])?;
    let own_choice = class.as_ref().map_or(Resolution::DepthFirst, Resolution::of);
    let resolution = arguments.get(1).map_or(Ok(own_choice), |name| resolution_named(host, name))?;
    methods::linearize(host, &name, class.as_ref(), resolution).map(name_list)
}

fn descendants(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (ancestor, mut found) = (convert::text(host, &arguments[0])?, Vec::new());
    for class in host.symbols.packages().cloned().collect::<Vec<_>>() {
        if let Some(name) = host.symbols.effective_name(&class)
            && methods::ancestors(host, &class)?[1..].contains(&ancestor)
        {
            found.push(name);
        }
    }
    Ok(name_list(found))
}

fn is_universal(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (name, universal) = (convert::text(host, &arguments[0])?, host.symbols.universal());
    methods::is_subclass(host, &universal, &name).map(Value::from)
}

/// A number that grows whenever the package changes, and sometimes when another does.
fn generation(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let class = existing(host, &arguments[0])?.1;
    Ok(class.map_or(0, |class| if class.is_anonymous.get() { 1 } else { host.symbols.generation() }).into())
}

fn invalidate(host: &mut dyn Host, _: &[Value]) -> Flow<Value> {
    host.symbols.epoch.advance();
    Ok(Value::Undef)
}

fn method_changed(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    match existing(host, &arguments[0])? {
        (name, None) => fail!(host, "No such class: '{name}'!"),
        _ => invalidate(host, arguments),
    }
}

/// The method of the same name as the running one, further along the invocant's C3 order; or why there is none.
fn next_method(host: &mut dyn Host, invocant: &Value) -> Flow<Result<Code, String>> {
    let running = (0..).map_while(|level| host.caller(level)).find_map(|call| match call.called {
        Called::Sub { code, .. } => Some(code.label()).filter(|label| label.name != *"__ANON__"),
        _ => None,
    });
    let Some(running) = running else {
        fail!(host, "next::method/next::can/maybe::next::method must be used in method context")
    };
    let invocant = scalars::fetch(host, invocant)?;
    let class = invocant.class().unwrap_or_else(|| host.symbols.class(&convert::plain_text(&invocant)));
    let order = match class.uses_c3.get() {
        true => methods::ancestors(host, &class)?,
        false => methods::linearize(host, &class.name, Some(&class), Resolution::C3)?.into(),
    };
    let found = order.iter().skip_while(|name| **name != running.package).skip(1).find_map(|name| {
        let ancestor = host.symbols.find_class(name)?;
        host.symbols.find_entry(&ancestor, &running.name)?.code()
    });
    Ok(found.ok_or_else(|| format!("No next::method '{}' found for {}", running.name, class.name)))
}
