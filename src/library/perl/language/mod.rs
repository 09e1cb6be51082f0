//! The pragmas, and the modules that nearly every script loads.
//!
//! Most are all Rust, so that loading one compiles nothing.

mod attributes;
mod b;
mod builtin;
mod carp;
mod declarations;
mod exporter;
mod field_hash;
mod hash_util;
mod introspection;
mod list_util;
mod loader;
mod mro;
mod overload_pragma;
mod pragmas;
mod scalar_util;
mod template_stash;
mod universal;
mod version;
mod warnings;

use self::pragmas::publish_hint;
use super::entry::{Entry, entry, offer, require, set_list, set_variable, texts, texts_in, variable, xs_module};
use crate::runtime::{Hints, Host};

pub static ENTRIES: &[Entry] = &[
    entry("strict", "1.12", pragmas::STRICT),
    entry("warnings", "1.58", warnings::WARNINGS).prepared(warnings::publish_categories),
    entry("warnings::register", "1.04", warnings::REGISTER).prepared(|host| require(host, "warnings")),
    entry("feature", "2.02", pragmas::FEATURE).prepared(pragmas::publish_features),
    entry("integer", "1.01", pragmas::INTEGER).prepared(|host| publish_hint(host, "integer", Hints::INTEGER)),
    entry("utf8", "1.24", pragmas::UTF8).prepared(|host| publish_hint(host, "utf8", Hints::UTF8)),
    entry("bytes", "1.08", pragmas::BYTES).prepared(|host| publish_hint(host, "bytes", Hints::BYTES)),
    entry("source::encoding", "0.01", pragmas::SOURCE_ENCODING),
    entry("overloading", "0.02", pragmas::OVERLOADING),
    entry("constant", "1.33", declarations::CONSTANT).prepared(|host| warnings::register(host, "constant")),
    entry("vars", "1.05", declarations::VARS).prepared(|host| warnings::register(host, "vars")),
    entry("subs", "1.04", declarations::SUBS),
    entry("parent", "0.238", declarations::PARENT),
    entry("base", "2.27", &[]).with_source(include_str!("base.pm")),
    entry("overload", "1.35", overload_pragma::OVERLOAD).prepared(overload_pragma::prepare_overload),
    entry("attributes", "0.34", attributes::ATTRIBUTES).with_source(include_str!("attributes.pm")),
    entry("mro", "1.26", &[]),
    entry("if", "0.0610", &[]).with_source(include_str!("if.pm")),
    entry("experimental", "0.028", &[]).loading(&["Carp"]).with_source(include_str!("experimental.pm")),
    entry("Filter::Util::Call", "1.6", loader::FILTER).with_source(include_str!("Filter-Util-Call.pm")),
    entry("Hash::Util::FieldHash", "1.26", field_hash::FIELD_HASH).with_source(include_str!("Hash-Util-FieldHash.pm")),
    entry("builtin", "0.006", &[]),
    entry("UNIVERSAL", "1.14", &[]),
    entry("version", "0.9929", &[]).with_source(include_str!("version.pm")),
    entry("version::regex", "0.9929", &[]).with_source(include_str!("version-regex.pm")),
    entry("Exporter", "5.77", exporter::EXPORTER).prepared(exporter::prepare),
    entry("Exporter::Heavy", "5.77", &[]).prepared(|host| require(host, "Exporter")),
    entry("Exporter::Patterns", "5.77", &[]).with_source(exporter::PATTERNS),
    entry("Carp", "1.52", carp::CARP).prepared(carp::prepare),
    entry("Carp::Frames", "1.52", &[]).with_source(carp::FRAMES),
    entry("Carp::Heavy", "1.52", &[]).prepared(|host| require(host, "Carp")),
    entry("List::Util", "1.62", list_util::LIST_UTIL).prepared(list_util::prepare),
    entry("Scalar::Util", "1.62", scalar_util::SCALAR_UTIL).with_source(include_str!("Scalar-Util.pm")),
    entry("Sub::Util", "1.62", introspection::SUB_UTIL)
        .prepared(|host| offer(host, "Sub::Util", introspection::SUB_UTIL)),
    entry("Sub::Name", "0.26", introspection::SUB_NAME).prepared(introspection::prepare_sub_name),
    entry("Clone", "0.46", &[]).with_source(include_str!("Clone.pm")),
    entry("Hash::Util", "0.28", hash_util::HASH_UTIL).with_source(include_str!("Hash-Util.pm")),
    entry("B", "1.83", introspection::B).prepared(b::prepare).with_source(include_str!("B.pm")),
    entry("B::Deparse", "1.64", super::deparse::NATIVES).with_source(include_str!("../deparse/B-Deparse.pm")),
    entry("B::OP", "1.83", &[]).loading(&["B"]).with_source(include_str!("B-OP.pm")),
    entry("Devel::Peek", "1.32", &[]).with_source(include_str!("Devel-Peek.pm")),
    entry("CORE::Subs", "5.036", introspection::CORE_SUBS).with_source(include_str!("CORE-Subs.pm")),
    entry("CORE::SmartMatch", "5.036", &[]).with_source(include_str!("CORE-SmartMatch.pm")),
    entry("XSLoader", "0.31", loader::XS_LOADER),
    entry("DynaLoader", "1.52", loader::DYNA_LOADER).loading(&["Config"]).with_source(include_str!("DynaLoader.pm")),
    entry("Symbol", "1.09", &[]).with_source(include_str!("Symbol.pm")),
    // The C halves of these only make faster what their Perl halves also do.
    xs_module("Params::Util", &[]),
    xs_module("Template::Stash::XS", template_stash::STASH),
];

pub fn install(host: &mut dyn Host) {
    let packages = [
        ("UNIVERSAL", universal::UNIVERSAL),
        ("Internals", introspection::INTERNALS),
        ("mro", mro::MRO),
        ("next", mro::NEXT),
        ("maybe::next", mro::MAYBE_NEXT),
        ("builtin", builtin::BUILTIN),
        ("version", version::VERSION),
        ("DynaLoader", loader::BOOT),
    ];
    packages.into_iter().for_each(|(package, natives)| host.symbols.define_natives(package, natives));
    set_variable(host, "version::()", true);
    set_list(host, "IO::File::ISA", ["IO::Handle", "IO::Seekable", "Exporter"]);
}
