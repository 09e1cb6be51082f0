//! `Data::Dumper`, with the output of perl's C implementation.
//!
//! Every part of the data has a *path*: the expression that reaches it, such as `$VAR1->{a}[0]`. A part that is
//! met again is written as the path by which it was first met.

mod quoting;
mod style;

use self::quoting::Escapes;
use crate::runtime::perl::number::Number;
use std::fmt::Write;

use hashbrown::HashMap;

use self::style::Style;
use super::{descend, variable};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::regex::Regex;
use crate::runtime::perl::{arrays, convert, deref, hashes, methods, scalars};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Array, DualPart, Glob, Hash, Str, Value};

pub static DUMPER: &[Native] = &[
    Native::list("_dump", 1, dump_object),
    Native::aliasing("Dumper", 0, |host, values, want| {
        let style = Style::read(host, &|host, name| variable(host, &format!("Data::Dumper::{name}")))?;
        Dumper::new(host, style).all(values, &[], want)
    }),
];

/// `_dump(OBJECT)`. The object remembers what it has seen, as `ADDRESS => [PATH, REFERENCE]`.
fn dump_object(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let object = deref::hash(host, &arguments[0])?;
    let field = |host: &mut dyn Host, name: &str| hashes::fetch(host, &object, &name.to_lowercase().into());
    let list =
        |host: &mut dyn Host, array: Value| deref::array(host, &array).and_then(|array| arrays::aliases(host, &array));
    let values = field(host, "todump").and_then(|array| list(host, array))?;
    let names = field(host, "names").and_then(|array| list(host, array))?;
    let seen = field(host, "seen").and_then(|seen| deref::hash(host, &seen))?;
    let style = Style::read(host, &field)?;
    let mut dumper = Dumper::new(host, style);
    for entry in hashes::values(dumper.host, &seen)? {
        if let [path, reference, ..] = &list(dumper.host, entry)?[..] {
            let (path, reference) = (convert::text(dumper.host, path)?, scalars::fetch(dumper.host, reference)?);
            dumper.seen.insert(address(&reference), Seen { path: path.to_string(), reference, is_referenced: true });
        }
    }
    let dumps = dumper.all(&values, &names, want)?;
    for (address, Seen { path, reference, .. }) in dumper.seen.into_iter().filter(|(_, seen)| seen.is_referenced) {
        seen.table_mut().insert(&address.to_string().into(), Array::holding(vec![path.into(), reference]).into());
    }
    Ok(dumps)
}

fn address(reference: &Value) -> usize {
    reference.referent().map_or(0, |header| header.address())
}

struct Seen {
    path: String,
    /// Keeps the address from being used again.
    reference: Value,
    /// It was met through a reference, and not just as an element.
    is_referenced: bool,
}

/// Where in the data and in the output a value is.
#[derive(Clone, Copy)]
struct Position<'p> {
    path: &'p str,
    level: usize,
    /// The columns by which its lines are moved right, to stand under its first.
    margin: usize,
}

impl Position<'_> {
    fn inner(self, path: &str) -> Position<'_> {
        Position { path, level: self.level + 1, margin: self.margin }
    }

    /// The path of an element, up to its opening bracket.
    fn container_path(self) -> String {
        let path = self.path;
        if path.starts_with(['@', '%']) {
            return format!("${}", &path[1..]);
        }
        let is_dereference = path.trim_start_matches('\\').get(1..2) == Some("{");
        let is_slot =
            path.starts_with('*') && ["{SCALAR}", "{ARRAY}", "{HASH}"].iter().any(|slot| path.ends_with(slot));
        if path.ends_with([']', '}']) && !is_dereference && !is_slot { path.into() } else { format!("{path}->") }
    }
}

struct Dumper<'a> {
    host: &'a mut dyn Host,
    style: Style,
    seen: HashMap<usize, Seen>,
    out: Str,
    /// Statements that complete the value being dumped.
    fixes: Vec<String>,
}

impl<'a> Dumper<'a> {
    fn new(host: &'a mut dyn Host, style: Style) -> Dumper<'a> {
        Dumper { host, style, seen: HashMap::new(), out: Str::default(), fixes: Vec::new() }
    }

    fn all(&mut self, values: &[Value], names: &[Value], want: Want) -> Flow<Vec<Value>> {
        let mut dumps = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let (value, name) = (scalars::fetch(self.host, value)?, super::optional(names, index));
            let name = scalars::fetch(self.host, name)?;
            let name = if name.is_defined() { convert::text(self.host, &name)?.to_string() } else { String::new() };
            let name = match (name.strip_prefix('*'), &value) {
                _ if name.is_empty() => format!("${}{}", self.style.variable_name, index + 1),
                (Some(bare), Value::ArrayRef(_)) => format!("@{bare}"),
                (Some(bare), Value::HashRef(_)) => format!("%{bare}"),
                (Some(_), Value::CodeRef(_)) => name,
                (bare, _) => format!("${}", bare.or(name.strip_prefix('$')).unwrap_or(&name)),
            };
            dumps.push(self.statement(&value, &name)?.into());
        }
        if want == Want::List {
            return Ok(dumps);
        }
        Ok(vec![convert::join(self.host, &Str::default(), &dumps)?.into()])
    }

    fn statement(&mut self, value: &Value, name: &str) -> Flow<Str> {
        let margin = if self.style.indent >= 2 && !self.style.is_terse { name.chars().count() + 3 } else { 0 };
        self.value(value, Position { path: name, level: 0, margin })?;
        let (dumped, mut out) = (std::mem::take(&mut self.out), self.style.pad.clone());
        let (line_end, is_statement) = (self.line_end(), !self.style.is_terse || !self.fixes.is_empty());
        if is_statement {
            _ = write!(out, "{name} = ");
        }
        out.push(&dumped);
        _ = write!(out, "{}{line_end}", if is_statement { ";" } else { "" });
        if !self.fixes.is_empty() {
            let pad = &self.style.pad;
            _ = write!(out, "{pad}{};{line_end}", self.fixes.join(&format!(";{line_end}{pad}")));
            self.fixes.clear();
        }
        Ok(out)
    }

    fn line_end(&self) -> &'static str {
        if self.style.indent == 0 { "" } else { "\n" }
    }

    fn new_line(&mut self, place: Position) {
        self.out.push_str(self.line_end());
        self.out.push(&self.style.pad);
        let width = place.margin + if self.style.indent == 0 { 0 } else { 2 * place.level };
        (0..width).for_each(|_| self.out.push_storage(b" "));
    }

    fn widened<'p>(&self, place: Position<'p>, columns: usize) -> Position<'p> {
        Position { margin: place.margin + if self.style.indent >= 2 { columns } else { 0 }, ..place }
    }

    /// An element, which a reference may also reach.
    fn element(&mut self, element: &Value, place: Position) -> Flow<()> {
        let value = scalars::fetch(self.host, element)?;
        if let (Value::Alias(cell), false) = (element, value.is_reference() || self.style.copies_deeply) {
            let (path, reference) = (format!("\\{}", place.path), Value::ScalarRef(cell.clone()));
            let seen = self.seen.entry(address(&reference)).or_insert(Seen { path, reference, is_referenced: false });
            if seen.is_referenced {
                _ = write!(self.out, "${{{}}}", seen.path);
                return Ok(());
            }
        }
        self.value(&value, place)
    }

    fn value(&mut self, value: &Value, place: Position) -> Flow<()> {
        let text = match value {
            _ if value.is_reference() => return descend(|| self.reference(value, place)),
            Value::Glob(glob) => return self.glob(glob),
            Value::Undef => "undef".into(),
            Value::Dual(dual) if let DualPart::VersionLiteral(literal) = &dual.other => literal.clone(),
            _ => {
                let text = convert::plain_text(value);
                let is_used_as_integer = matches!(value, Value::Str(text) if text.is_numified())
                    && convert::plain_text(&convert::plain_number(value).into()) == text
                    && matches!(convert::plain_number(value), Number::Int(_) | Number::Unsigned(_));
                let is_integer = is_used_as_integer || matches!(value, Value::Int(_) | Value::Unsigned(_));
                let is_bare = match value {
                    _ if self.style.is_like_pure_perl => quoting::is_plain_integer(&text),
                    _ if is_integer || matches!(value, Value::True) => text.len() <= 10,
                    _ => self.style.escapes == Escapes::All && quoting::is_plain_integer(&text),
                };

                let escapes =
                    if self.style.is_like_pure_perl || !is_integer { self.style.escapes } else { Escapes::Needed };
                if is_bare { text } else { quoting::quoted(&text, escapes) }
            }
        };
        self.out.push(&text);
        Ok(())
    }

    fn reference(&mut self, reference: &Value, place: Position) -> Flow<()> {
        self.freeze(reference)?;
        if let Some(seen) = self.seen.get(&address(reference)) {
            self.repeat(reference, seen.path.clone(), place);
            return Ok(());
        }
        let path = match (reference, place.path.split_at_checked(1)) {
            (_, Some(("@" | "%", _))) => format!("\\{}", place.path),
            (Value::CodeRef(_), Some(("*", name))) => format!("\\&{name}"),
            _ => place.path.into(),
        };
        self.seen.insert(address(reference), Seen { path, reference: reference.clone(), is_referenced: true });
        let Style { max_depth, max_recursion, is_pure, .. } = self.style;
        if !is_pure && (1..=place.level).contains(&max_depth) {
            let text = convert::text(self.host, reference)?;
            _ = write!(self.out, "'{text}'");
            return Ok(());
        }
        if (1..=place.level).contains(&max_recursion) {
            fail!(self.host, "Recursion limit of {max_recursion} exceeded");
        }
        match reference.class().filter(|class| class.name != *"Regexp" || Regex::of(reference).is_none()) {
            None => self.referent(reference, place)?,
            Some(class) => {
                _ = write!(self.out, "{}( ", self.style.bless);
                self.referent(reference, self.widened(place, self.style.bless.len() + 2))?;
                _ = write!(self.out, ", {} )", quoting::single_quoted(&class.name));
                if !self.style.toaster.is_empty() {
                    _ = write!(self.out, "->{}()", self.style.toaster);
                }
            }
        }
        if self.style.copies_deeply {
            self.seen.remove(&address(reference));
        }
        Ok(())
    }

    fn freeze(&mut self, object: &Value) -> Flow<()> {
        let method = self.style.freezer.to_string();
        if !method.is_empty()
            && methods::can(self.host, object, &method)
            && let Err(unwind) = methods::call(self.host, object, &method, &[], Want::Void)
        {
            let error = convert::text(self.host, &unwind.into_exception()?)?;
            self.warn(format!("WARNING(Freezer method call failed): {error}"))?;
        }
        Ok(())
    }

    fn warn(&mut self, message: String) -> Flow<()> {
        let message = errors::located(self.host, message.into());
        errors::emit_warning(self.host, &message)
    }

    fn repeat(&mut self, reference: &Value, first_path: String, place: Position) {
        let text = match (place.path.get(..1), reference) {
            _ if self.style.is_pure && place.level > 0 => {
                self.fixes.push(format!("{} = {first_path}", place.path));
                match reference {
                    Value::HashRef(_) => "{}".into(),
                    Value::ArrayRef(_) => "[]".into(),
                    _ => "do{my $o}".into(),
                }
            }
            (Some(sigil @ ("@" | "%")), _) => match first_path.strip_prefix('\\') {
                Some(variable) if variable.starts_with(sigil) => variable.into(),
                _ => format!("{sigil}{{{first_path}}}"),
            },
            _ => first_path,
        };
        self.out.push_str(&text);
    }

    fn referent(&mut self, reference: &Value, place: Position) -> Flow<()> {
        match reference {
            _ if let Some(Regex { pattern, .. }) = Regex::of(reference) => {
                self.out.push(&quoting::pattern(&pattern.source, &pattern.modifiers.to_string(), &self.style));
            }
            Value::ArrayRef(array) => self.array(array, place)?,
            Value::HashRef(hash) => self.hash(hash, place)?,
            Value::ScalarRef(cell) => {
                let content = scalars::get(self.host, cell)?;
                let is_glob = matches!(content, Value::Glob(_));
                let (path, is_object) = (
                    format!("{}{{{}}}", if is_glob { '*' } else { '$' }, place.path),
                    cell.header().is_blessed() && !is_glob,
                );
                self.out.push_str(if is_object { "do{\\(my $o = " } else { "\\" });
                self.value(&content, place.inner(&path))?;
                self.out.push_str(if is_object { ")}" } else { "" });
            }
            Value::GlobRef(glob) => {
                self.out.push_str("\\");
                self.glob(glob)?;
            }
            Value::CodeRef(_) if self.style.deparses => self.code(reference, place)?,
            Value::CodeRef(_) => {
                self.out.push_str("sub { \"DUMMY\" }");
                if self.style.is_pure {
                    self.warn("Encountered CODE ref, using dummy placeholder".into())?;
                }
            }
            _ => {
                if self.style.is_like_pure_perl {
                    fail!(self.host, "Can't handle '{}' type", convert::reference_type(reference).unwrap_or_default());
                }
                self.warn("cannot handle ref type 15".into())?;
                self.out.push_str("do{\\(my $o = undef)}");
            }
        }
        Ok(())
    }

    fn code(&mut self, code: &Value, place: Position) -> Flow<()> {
        let source = super::source_of(self.host, code)?;
        self.out.push_str("sub ");
        for (index, line) in source.bytes().split(|byte| *byte == b'\n').enumerate() {
            if index > 0 {
                self.new_line(self.widened(place, "sub ".len()));
            }
            self.out.push_stored(line, source.is_wide());
        }
        Ok(())
    }

    /// Writes `count` items between brackets, or in parentheses if the container is a variable of its own.
    fn items(
        &mut self,
        brackets: [&str; 2],
        count: usize,
        place: Position,
        mut item: impl FnMut(&mut Self, usize) -> Flow<()>,
    ) -> Flow<()> {
        let [open, close] = if place.path.starts_with(['@', '%']) { ["(", ")"] } else { brackets };
        self.out.push_str(open);
        for index in 0..count {
            self.new_line(place.inner(""));
            item(self, index)?;
            if index + 1 < count || self.style.has_trailing_comma && self.style.indent > 0 {
                self.out.push_str(",");
            }
        }
        if count > 0 {
            self.new_line(place);
        }
        self.out.push_str(close);
        Ok(())
    }

    fn array(&mut self, array: &Array, place: Position) -> Flow<()> {
        let (path, count) = (place.container_path(), arrays::length(self.host, array)?);
        self.items(["[", "]"], count, place, |dumper, index| {
            if dumper.style.indent >= 3 {
                _ = write!(dumper.out, "#{index}");
                dumper.new_line(place.inner(""));
            }
            let stored = if array.header().is_plain() { array.elements().at(index).cloned() } else { None };
            let element = stored.map_or_else(|| arrays::fetch(dumper.host, array, index as i64), Ok)?;
            dumper.element(&element, place.inner(&format!("{path}[{index}]")))
        })
    }

    fn keys(&mut self, hash: &Hash) -> Flow<Vec<Str>> {
        let keys = match self.style.sort_keys.clone() {
            Value::CodeRef(code) => match self.host.call_scalar(&code, &[hash.clone().into()])? {
                Value::ArrayRef(keys) => arrays::values(self.host, &keys)?,
                _ => self.warn("Sortkeys subroutine did not return ARRAYREF".into()).map(|()| Vec::new())?,
            },
            _ => hashes::keys(self.host, hash)?,
        };
        let mut keys: Vec<Str> = keys.iter().map(convert::plain_text).collect();
        if !matches!(self.style.sort_keys, Value::CodeRef(_)) && convert::plain_truth(&self.style.sort_keys) {
            keys.sort();
        }
        Ok(keys)
    }

    fn hash(&mut self, hash: &Hash, place: Position) -> Flow<()> {
        let (path, keys) = (place.container_path(), self.keys(hash)?);
        self.items(["{", "}"], keys.len(), place, |dumper, index| {
            let (key, Style { quotes_keys, escapes, .. }) = (&keys[index], &dumper.style);
            let is_bare = !quotes_keys && (quoting::is_identifier(key.bytes()) || quoting::is_plain_integer(key));
            let spelling = if is_bare { key.clone() } else { quoting::quoted(key, *escapes) };
            dumper.out.push(&spelling);
            dumper.out.push(&dumper.style.pair);
            let stored = if hash.header().is_plain() { hash.table().get(key).cloned() } else { None };
            let element = stored.map_or_else(|| hashes::fetch(dumper.host, hash, &key.into()), Ok)?;
            let path = format!("{path}{{{spelling}}}");
            dumper.element(&element, dumper.widened(place.inner(&path), spelling.len() + 4))
        })
    }

    fn glob(&mut self, glob: &Glob) -> Flow<()> {
        let name = quoting::glob(&glob.full_name(), self.style.escapes);
        self.out.push_str(&name);
        if !self.style.is_pure {
            return Ok(());
        }
        let slots = glob.slots();
        let scalar = Some(glob.scalar()).filter(|cell| cell.raw().is_defined()).map(Value::ScalarRef);
        let (array, hash) =
            (slots.array.borrow().clone().map(Value::from), slots.hash.borrow().clone().map(Value::from));
        for (slot, content) in [("SCALAR", scalar), ("ARRAY", array), ("HASH", hash)] {
            let Some(content) = content else { continue };
            let (outer, fix, path) = (std::mem::take(&mut self.out), self.fixes.len(), format!("{name}{{{slot}}}"));
            self.fixes.push(String::new());
            self.value(&content, self.widened(Position { path: &path, level: 0, margin: 0 }, name.len() + 3))?;
            self.fixes[fix] = format!("{name} = {}", std::mem::replace(&mut self.out, outer));
        }
        Ok(())
    }
}
