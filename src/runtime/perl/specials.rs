//! The interpreter's own variables. Each is set up when a program first mentions it.

use super::errors::fail;
use super::magic::{self, Computed, Setter};
use super::symbols::Symbols;
use super::taint::Taint;
use super::warnings::{Forced, WarningBits};
use super::{convert, io, regex, signals};
use crate::runtime::{Flow, Hints, Host, Want};
use crate::value::{Glob, Marks, Scalar, Str, Value};

/// The version of Perl that perlite is measured against.
pub const VERSION: [u32; 3] = [5, 44, 0];

/// The globs that the interpreter itself reads and writes.
pub struct Globals {
    /// `$_` and `@_`
    pub topic: Glob,
    /// `$@`
    pub error: Glob,
    /// `$^W`
    pub warn_switch: Glob,
    /// `@INC` and `%INC`
    pub include: Glob,
    /// `%^H`
    pub hints: Glob,
    /// `$/`
    pub input_separator: Glob,
    /// `$^P`
    pub debugger_flags: Glob,
    /// `$^R`
    pub last_block_result: Glob,
    /// `$?`
    pub status: Glob,
    /// What a loop's variable holds between two items.
    pub idle_cell: Scalar,
    pub forced_warnings: Forced,
    /// The one `undef`, false and true that every literal of each refers to.
    immortals: [Scalar; 3],
}

impl Globals {
    pub fn new(symbols: &mut Symbols) -> Globals {
        Globals {
            topic: symbols.global("_"),
            error: symbols.global("@"),
            warn_switch: symbols.global("\x17"),
            include: symbols.global("INC"),
            hints: symbols.global("\x08"),
            input_separator: symbols.global("/"),
            debugger_flags: symbols.global("\x10"),
            last_block_result: symbols.global("\x12"),
            status: symbols.global("?"),
            idle_cell: Scalar::constant(Value::Undef),
            forced_warnings: Forced::default(),
            immortals: [Value::Undef, Value::False, Value::True].map(Scalar::constant),
        }
    }

    pub fn immortal(&self, value: &Value) -> Option<Scalar> {
        let index = match value {
            Value::Undef => 0,
            Value::False => 1,
            Value::True => 2,
            _ => return None,
        };
        Some(self.immortals[index].clone())
    }
}

/// Gives a new glob of `main` whatever is special about its name. `$^X` is named by that control character.
pub fn install(glob: &Glob) {
    let plain = |value: Value| drop(glob.scalar().replace(value));
    let computed = |get, set: Option<Setter>| magic::attach_to_scalar(&glob.scalar(), Computed { get, set });
    match glob.name.bytes() {
        b"@" => plain("".into()),
        b"\"" => plain(" ".into()),
        b"/" => {
            plain("\n".into());
            glob.scalar().header().mark(Marks::WATCHED);
        }
        b"[" => computed(|_| Ok(Value::Int(0)), Some(set_array_base)),
        b";" => plain("\x1c".into()),
        b"\x17" => {
            plain(Value::Int(0));
            glob.scalar().header().mark(Marks::WATCHED);
        }
        b"\x10" | b"\x04" | b"\x03" => plain(Value::Int(0)),
        b"\x14AINT" => {
            computed(|host| Ok(host.taint.map_or(0, |taint| if taint == Taint::Fatal { 1 } else { -1 }).into()), None)
        }
        b"\x08OOK" => super::hooks::install(&glob.hash()),
        b"\x0cAST_SUCCESSFUL_PATTERN" => {
            computed(|host| Ok(host.matches.last_regex().map(|regex| regex.into_object(host)).into()), None)
        }
        b"\x0f" => plain(std::env::consts::OS.replace("macos", "darwin").into()),
        b"SIG" => signals::install(&glob.hash()),
        b"]" => computed(|_| Ok(Value::dual(5.044.into(), "5.044000".into())), None),
        b"\x16" => computed(version_object, None),
        b"\x08" => computed(|host| Ok(host.compiling.hints.bits().into()), Some(set_hints)),
        b"\x17ARNING_BITS" => {
            computed(|host| Ok(host.compiling.warnings.clone().map(|bits| bits.0).into()), Some(set_warnings))
        }
        b"\x07LOBAL_PHASE" => computed(|host| Ok(host.phases.current.name().into()), None),
        b"\x13" => computed(|host| Ok((host.compile_depth == 0).then(|| i64::from(host.is_in_eval())).into()), None),
        _ => {}
    }
    regex::install_variables(glob);
    super::text::formats::install_variables(glob);
    io::install_variables(glob);
}

fn set_hints(host: &mut dyn Host, bits: Value) -> Flow<()> {
    host.compiling.hints = Hints::from_bits_retain(convert::plain_number(&bits).bits() as u32);
    Ok(())
}

fn set_warnings(host: &mut dyn Host, mask: Value) -> Flow<()> {
    host.compiling.warnings = mask.is_defined().then(|| WarningBits(convert::plain_text(&mask)));
    Ok(())
}

fn version_object(host: &mut dyn Host) -> Flow<Value> {
    let [major, minor, patch] = VERSION;
    let text = Str::from(format!("v{major}.{minor}.{patch}"));

    Ok(super::methods::call(host, &"version".into(), "new", &[text.into()], Want::Scalar)?.pop().into())
}

fn set_array_base(host: &mut dyn Host, base: Value) -> Flow<()> {
    if convert::plain_number(&base).clamped() != 0 {
        fail!(host, "Assigning non-zero to $[ is no longer possible");
    }
    Ok(())
}

/// The only reference that `$/` can hold is one to the size of a record.
pub fn check_input_separator(host: &mut dyn Host, separator: &Value) -> Flow<()> {
    let what = match (separator, convert::reference_type(separator)) {
        (_, None) => return Ok(()),
        (Value::ScalarRef(size), Some("SCALAR")) => match convert::integer(host, &Value::Alias(size.clone()))? {
            1.. => return Ok(()),
            0 => "a reference to zero".into(),
            _ => "a reference to a negative integer".into(),
        },
        (_, Some(kind)) => format!("{} {kind} reference", if kind.starts_with(['A', 'I']) { "an" } else { "a" }),
    };
    fail!(host, "Setting $/ to {what} is forbidden")
}
