//! The variables that belong to the selected handle, or to the last one read.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Handle, Page, input, layers};
use crate::runtime::perl::magic::{self, Computed, ScalarMagic, Setter};
use crate::runtime::perl::{convert, scalars, system};
use crate::runtime::{Flow, Host};
use crate::value::{Glob, Scalar, Str, Value};

pub fn install_variables(glob: &Glob) {
    let cell = glob.scalar();
    let computed = |get, set: Option<Setter>| magic::attach_to_scalar(&cell, Computed { get, set });
    match glob.name.bytes() {
        b"|" => computed(|host| Ok(i64::from(Handle::selected(host).flushes.get()).into()), Some(set_flushing)),
        b"." => magic::attach_to_scalar(&cell, LineNumber::default()),
        b"=" => magic::attach_to_scalar(&cell, PageCount(|page| &page.length)),
        b"-" => magic::attach_to_scalar(&cell, PageCount(|page| &page.lines_left)),
        b"%" => magic::attach_to_scalar(&cell, PageCount(|page| &page.number)),
        b"~" => magic::attach_to_scalar(&cell, FormatName { field: |page| &page.format, suffix: "" }),
        b"^" => magic::attach_to_scalar(&cell, FormatName { field: |page| &page.top_format, suffix: "_TOP" }),
        b"\x06" => drop(cell.replace(2.into())),
        b"\x0cAST_FH" => {
            computed(|host| Ok(input::last_read(host)?.map(|last| Value::GlobRef(last.glob)).into()), None)
        }
        b"\x0fPEN" => computed(default_layers, Some(set_default_layers)),
        b"\x15TF8LOCALE" => computed(|_| Ok(system::is_utf8_locale().then_some(1).into()), None),
        b"\x15NICODE" => computed(|host| Ok(host.io.unicode.bits().into()), None),
        _ => system::variables::install(glob),
    }
}

fn set_flushing(host: &mut dyn Host, value: Value) -> Flow<()> {
    let (handle, flushes) = (Handle::selected(host), convert::plain_number(&value).clamped() != 0);
    handle.flushes.set(flushes);
    // The channel remembers a failure, for the next `print` or `close` to report.
    if flushes { handle.flush(host).map(drop) } else { Ok(()) }
}

/// `${^OPEN}`: the layers for input and those for output, with a NUL between them. They are kept in `%^H`.
fn default_layers(host: &mut dyn Host) -> Flow<Value> {
    let hints = host.globals.hints.hash();
    let in_force = |key: &str| match host.compile_depth {
        0 => host.site().pragmas.hint(key).cloned(),
        _ => hints.table().get(&key.into()).and_then(scalars::fetch_quietly),
    };
    let [input, output] = layers::DEFAULT_HINTS.map(|key| in_force(key).as_ref().map(convert::plain_text));
    let is_set = input.is_some() || output.is_some();
    Ok(is_set.then(|| format!("{}\0{}", input.unwrap_or_default(), output.unwrap_or_default())).into())
}

fn set_default_layers(host: &mut dyn Host, both: Value) -> Flow<()> {
    let (hints, both) = (host.globals.hints.hash(), convert::plain_text(&both));
    let mut lists = both.bytes().split(|byte| *byte == 0);
    for key in layers::DEFAULT_HINTS.map(Str::from) {
        match lists.next() {
            Some(list) if !both.is_empty() => hints.table_mut().insert(&key, list.into()),
            _ => drop(hints.table_mut().remove(&key)),
        }
    }
    Ok(())
}

/// `$.`, which keeps its last value once the handle has gone.
#[derive(Default)]
struct LineNumber(Rc<Cell<Option<i64>>>);

impl ScalarMagic for LineNumber {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        self.0.set(host.io.last_read.as_ref().and_then(|last| last.lines()).or(self.0.get()));
        Ok(self.0.get().into())
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        self.0.set(value.is_defined().then(|| convert::plain_number(&value).clamped()));
        if let (Some(handle), Some(lines)) = (input::last_read(host)?, self.0.get()) {
            handle.lines.set(lines);
        }
        Ok(())
    }

    fn restorer(&self, host: &mut dyn Host) -> Option<Scalar> {
        Some(magic::cell(EarlierHandle(host.io.last_read.clone(), self.0.clone())))
    }
}

/// What `local $.` restores: which handle was read last, and not its count.
struct EarlierHandle(Option<Rc<input::LastRead>>, Rc<Cell<Option<i64>>>);

impl ScalarMagic for EarlierHandle {
    fn get(&self, _: &mut dyn Host) -> Flow<Value> {
        Ok(Value::Undef)
    }

    fn set(&self, host: &mut dyn Host, shown: Value) -> Flow<()> {
        host.io.last_read = self.0.clone();
        self.1.set(shown.is_defined().then(|| convert::plain_number(&shown).clamped()));
        Ok(())
    }
}

struct PageCount(fn(&Page) -> &Cell<i64>);

impl ScalarMagic for PageCount {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        Ok(self.0(&Handle::selected(host).page).get().into())
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        self.0(&Handle::selected(host).page).set(convert::integer(host, &value)?.max(0));
        Ok(())
    }
}

struct FormatName {
    field: fn(&Page) -> &RefCell<Option<Str>>,
    /// What follows the handle's name in the default.
    suffix: &'static str,
}

impl ScalarMagic for FormatName {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        let handle = Handle::selected(host);
        let name = (self.field)(&handle.page).borrow().clone();
        Ok(name.unwrap_or_else(|| format!("{}{}", handle.glob.name, self.suffix).into()).into())
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        let name = value.is_defined().then(|| convert::text(host, &value)).transpose()?;
        (self.field)(&Handle::selected(host).page).replace(name);
        Ok(())
    }
}
