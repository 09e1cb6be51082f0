//! The dispatcher's fast path, for the methods of a statement that are called for every row.
//!
//! It serves while no error is pending and nothing watches the handle. Otherwise `dispatch.pm` takes the call.

use super::super::interface::*;
use crate::runtime::perl::tie;
use crate::value::Glob;

macro_rules! row_methods {
    ($($name:ident)*) => {
        pub static SUBS: &[Native] = subs![$($name),*];

        $(fn $name(host: &mut dyn Host, arguments: Rest, want: Want) -> Flow<Vec<Value>> {
            dispatch(host, stringify!($name), arguments.0, want)
        })*
    };
}

row_methods!(execute finish fetch fetchrow_array fetchrow_arrayref fetchrow_hashref);

/// `$DBI::dbi_debug` and `$DBI::_last`, once they have been looked up.
#[derive(Default)]
struct Globals(Option<[Glob; 2]>);

fn globals(host: &mut dyn Host) -> [Scalar; 2] {
    let known = host.extension::<Globals>().0.clone();
    let globs = known.unwrap_or_else(|| ["DBI::dbi_debug", "DBI::_last"].map(|name| host.symbols.global(name)));
    host.extension::<Globals>().0.insert(globs).each_ref().map(Glob::scalar)
}

fn hash_in(hash: &Hash, key: &str) -> Option<Hash> {
    if let Value::HashRef(found) = hash.field(key) { Some(found) } else { None }
}

struct Statement {
    inner: Hash,
    core: Hash,
    parent: Hash,
    error: Scalar,
    method: Code,
}

/// Gives nothing if the call needs the general dispatcher.
fn plain_statement(host: &mut dyn Host, handle: &Value, name: &str) -> Option<Statement> {
    let Value::HashRef(_) = handle else { return None };
    let Ok(Value::HashRef(inner)) = tie::tied(host, std::slice::from_ref(handle)) else { return None };
    let core = hash_in(&inner, "dbi_core")?;
    let Value::ScalarRef(error) = core.field("err") else { return None };
    if error.raw().is_defined() || core.is_set("trace") || inner.is_set("Callbacks") || inner.is_set("Profile") {
        return None;
    }
    let class = host.symbols.find_class(&core.text("implementor")?)?;
    let method = methods::find(host, &class, &name.into())?;
    Some(Statement { parent: hash_in(&core, "parent")?, inner, core, error, method })
}

fn dispatch(host: &mut dyn Host, name: &str, mut arguments: Vec<Value>, want: Want) -> Flow<Vec<Value>> {
    let ([debug, last], want) = (globals(host), if want == Want::List { want } else { Want::Scalar });
    let is_usual = !convert::plain_truth(&debug.raw()) && (name != "finish" || arguments.len() == 1);
    let statement =
        if is_usual { arguments.first().and_then(|handle| plain_statement(host, handle, name)) } else { None };
    let Some(Statement { inner, core, parent, error, method }) = statement else {
        return call_function(host, &format!("DBI::_General::{name}"), &arguments, want);
    };
    if name == "execute" {
        [&core, &parent].into_iter().for_each(|core| core.set_field("Executed", 1));
        hash_in(&inner, "Database").inspect(|database| database.set_field("Statement", inner.field("Statement")));
    }
    let depth = core.integer("depth");
    let _outer = std::mem::replace(&mut arguments[0], inner.clone().into());
    core.set_field("depth", 1);
    let outcome = host.call(&method, &arguments, want);
    core.set_field("depth", depth);
    last.replace(core.into());
    let results = outcome?;
    if !error.raw().is_defined() || depth > 0 || parent.is_set("depth") {
        return Ok(results);
    }
    // A handler may change the result.
    let results = Array::holding(results);
    let report = [inner.into(), name.into(), 0.into(), results.clone().into()];
    call_function(host, "DBI::_Dispatch::report", &report, Want::Void)?;
    arrays::values(host, &results)
}
