//! Assigning to globs, and reading their slots.

use super::warnings::{self, Category};
use super::{convert, deref, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Code, Definition, Glob, Label, Marks, Scalar, Str, Value};

/// `*glob = value`: a reference replaces one slot, and a glob or a name makes the two share all of them.
pub fn assign(host: &mut dyn Host, glob: &Glob, value: &Value) -> Flow<()> {
    if glob.is(&host.globals.topic) {
        host.expose_arguments();
    }
    glob.is_reexport.set(false);
    let slots = glob.slots();
    let only_hides = slots.awaits_assignment.take();
    let sigil = match value {
        Value::ScalarRef(cell) if !matches!(cell.raw(), Value::Glob(_)) => {
            glob.replace_scalar(cell.clone());
            b'$'
        }
        Value::ArrayRef(array) => {
            if glob.name == *"ISA" {
                array.extras.watch(array.header(), &host.symbols.epoch);
            }
            slots.array.replace(Some(array.clone()));
            b'@'
        }
        Value::HashRef(hash) => {
            slots.hash.replace(Some(hash.clone()));
            b'%'
        }
        Value::CodeRef(format) if format.label().is_format => {
            glob.slots().format.replace(Some(format.clone()));
            return Ok(());
        }
        Value::CodeRef(code) => {
            if let Some(old) = glob.code().filter(|old| !old.is(code) && !only_hides) {
                warn_of_body(host, &glob.full_name(), &old, code)?;
                warn_of_prototype(host, &glob.full_name(), &old, code)?;
            }
            slots.code.replace(Some(code.clone()));
            b'&'
        }
        Value::IoRef(io) if super::io::file_in(value).is_some() => {
            slots.io.replace(Some(io.clone()));
            return Ok(());
        }
        Value::Undef => return warnings::warn(host, Category::Misc, "Undefined value assigned to typeglob"),
        _ => {
            glob.share_slots_of(&deref::glob_or_name(host, value)?);
            b'*'
        }
    };
    if host.site().pragmas.package.name != glob.package {
        glob.mark_imported(sigil);
    }
    drop(slots);
    if matches!(sigil, b'&' | b'*') || affects_lookup(glob) {
        host.symbols.note_change(glob);
    }
    Ok(())
}

/// Whether the variables of this glob take part in method lookup.
pub fn affects_lookup(glob: &Glob) -> bool {
    glob.name == *"ISA" || glob.name.bytes().ends_with(b"::")
}

/// For a `sub` statement that gives `glob` a new sub under `name`.
pub fn warn_of_redefinition(host: &mut dyn Host, glob: &Glob, name: &Str, old: &Code, new: &Code) -> Flow<()> {
    warn_of_prototype(host, &glob.full_name(), old, new)?;
    warn_of_body(host, name, old, new)
}

pub fn warn_of_prototype(host: &mut dyn Host, name: &Str, old: &Code, new: &Code) -> Flow<()> {
    let (old_label, new_label) = (old.label(), new.label());
    let compact = |label: &Label| {
        label.prototype.as_ref().map(|prototype| prototype.to_string().replace(char::is_whitespace, ""))
    };
    if compact(&old_label) == compact(&new_label) || !old.is_defined() && old_label.prototype.is_none() {
        return Ok(());
    }
    let before = old_label.prototype.as_ref().map_or(": none".into(), |prototype| format!(" ({prototype})"));
    let after = new_label.prototype.as_ref().map_or("none".into(), |prototype| format!("({prototype})"));
    warnings::warn_by_default(host, Category::Prototype, format!("Prototype mismatch: sub {name}{before} vs {after}"))
}

fn warn_of_body(host: &mut dyn Host, name: &Str, old: &Code, new: &Code) -> Flow<()> {
    let definitions = (old.definition.borrow().clone(), new.definition.borrow().clone());
    match definitions {
        (Definition::Declared, _) | (_, Definition::Declared) => Ok(()),
        (Definition::Constant(old), Definition::Constant(new))
            if convert::plain_text(&old) == convert::plain_text(&new) =>
        {
            warnings::warn(host, Category::Redefine, format_args!("Constant subroutine {name} redefined"))
        }
        (Definition::Constant(_), _) => {
            warnings::warn_by_default(host, Category::Redefine, format_args!("Constant subroutine {name} redefined"))
        }
        _ => warnings::warn(host, Category::Redefine, format_args!("Subroutine {name} redefined")),
    }
}

/// `*glob{THING}`
pub fn element(host: &mut dyn Host, glob: &Glob, thing: &Value) -> Flow<Value> {
    let slots = glob.slots();
    Ok(match convert::text(host, thing)?.bytes() {
        b"SCALAR" => Value::ScalarRef(glob.scalar()),
        b"ARRAY" => slots.array.borrow().clone().into(),
        b"HASH" => slots.hash.borrow().clone().into(),
        b"CODE" => glob.code().into(),
        b"IO" | b"FILEHANDLE" => glob.io().map(Value::IoRef).into(),
        b"FORMAT" => slots.format.borrow().clone().into(),
        b"GLOB" => Value::GlobRef(glob.clone()),
        b"NAME" => glob.name.clone().into(),
        b"PACKAGE" => package_name(host, &glob.package).into(),
        _ => Value::Undef,
    })
}

/// What the package of this name is called now: `__ANON__` once its stash has been deleted or undefined.
pub fn package_name(host: &mut dyn Host, package: &Str) -> Str {
    host.symbols
        .find_class(package)
        .filter(|class| !class.is_anonymous.get())
        .map_or_else(|| "__ANON__".into(), |_| package.clone())
}

/// A sub's full name, with its package [as that is called now](package_name).
pub fn sub_name(host: &mut dyn Host, label: &Label) -> Str {
    if label.is_lexical || package_name(host, &label.package) == label.package {
        label.full_name()
    } else {
        format!("__ANON__::{}", label.name).into()
    }
}

/// The glob that a cell stands for, if it is an entry of a stash and not just a scalar that holds a copy.
pub fn behind_entry(cell: &Scalar) -> Option<Glob> {
    match &*cell.value.borrow() {
        Value::Glob(glob) if cell.header().has(Marks::WATCHED) => Some(glob.clone()),
        _ => None,
    }
}

/// `undef *glob`
pub fn clear(host: &mut dyn Host, glob: &Glob) {
    glob.replace_slots(Default::default());
    host.symbols.note_change(glob);
}

/// The glob that a value is or refers to, without looking any name up.
pub fn held_by(value: &Value) -> Option<Glob> {
    match value {
        Value::Glob(glob) | Value::GlobRef(glob) => Some(glob.clone()),
        Value::ScalarRef(cell) => match scalars::fetch_quietly(&cell.raw())? {
            Value::Glob(glob) => Some(glob),
            _ => None,
        },
        _ => None,
    }
}
