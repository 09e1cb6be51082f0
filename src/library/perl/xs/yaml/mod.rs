//! The C half of `YAML::XS`, on the parser and emitter that Ruby's `psych` uses.

mod dumping;
mod loading;

use super::interface::*;

pub const XS: Entry =
    xs_module("YAML::XS::LibYAML", subs![loading::load as "Load", dumping::dump as "Dump", libyaml_version])
        .prepared(check_version);

/// The distribution's version is in another module than the one that loads this half.
fn check_version(host: &mut dyn Host) -> Flow<()> {
    xs_module("YAML::XS", &[]).serving("0.81", "0.89").check_version(host, None)
}

fn libyaml_version(_: &mut dyn Host) -> Flow<&'static str> {
    Ok("0.2.5")
}

const TAG_PREFIX: &str = "tag:yaml.org,2002:";

/// libyaml's numbers for the styles of a scalar.
const PLAIN: u32 = 1;
const SINGLE_QUOTED: u32 = 2;
const DOUBLE_QUOTED: u32 = 3;
const LITERAL: u32 = 4;

/// The deepest nesting that is read or written. libyaml's time grows with its square.
const DEEPEST: usize = 10_000;

fn option(host: &mut dyn Host, name: &str) -> Flow<Value> {
    variable(host, &format!("YAML::XS::{name}"))
}

fn is_on(host: &mut dyn Host, name: &str) -> Flow<bool> {
    option(host, name).map(|value| convert::plain_truth(&value))
}

/// Loads the module that `$YAML::XS::Boolean` names, and gives the class of its booleans.
fn boolean_class(host: &mut dyn Host) -> Flow<Option<&'static str>> {
    let name = option(host, "Boolean")?;
    match convert::plain_text(&name).bytes() {
        b"" | b"0" => Ok(None),
        b"JSON::PP" => require(host, "JSON::PP").map(|()| Some("JSON::PP::Boolean")),
        b"boolean" => require(host, "boolean").map(|()| Some("boolean")),
        _ => fail!(host, "$YAML::XS::Boolean only accepts 'JSON::PP', 'boolean' or a false value"),
    }
}
