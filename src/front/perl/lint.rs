//! Warnings about code that compiles, and is probably not what was meant.

use super::Parser;
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef, SourceKind, context};
use crate::runtime::perl::number::{self, Number};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars, search_path, symbols};
use crate::runtime::{Flow, Site, Want};
use crate::value::{Glob, Label, Str, Value};

/// A warning that waits for the end of its block, or of the program.
pub struct Doubt<T>(&'static Site, T);

impl Parser<'_> {
    pub(super) fn warn_at(&mut self, site: &'static Site, category: Category, message: String) -> Flow<()> {
        self.at(site, |host| warnings::warn(host, category, message))
    }

    /// The parts of a statement that compute a value and do nothing with it.
    pub(super) fn find_useless(&self, statement: OpRef, found: &mut Vec<Doubt<String>>) {
        let site = statement.site.get();
        if !warnings::is_on(self.host, &site.pragmas, Category::Void) {
            return;
        }
        let mut pending = smallvec::SmallVec::<[OpRef; 8]>::from_elem(statement, 1);
        while let Some(op) = pending.pop() {
            found.extend(useless_part(op).map(|what| Doubt(op.site.get(), what)));
            let inner = if op.is(OpCode::List) { op.items() } else { context::value_kids(op) };
            if !op.is(OpCode::Once) {
                pending.extend(inner.iter().rev().copied());
            }
        }
    }

    pub(super) fn report_useless(&mut self, found: Vec<Doubt<String>>) -> Flow<()> {
        if !self.errors.is_empty() {
            return Ok(());
        }
        found.into_iter().try_for_each(|Doubt(site, what)| {
            self.warn_at(site, Category::Void, format!("Useless use of {what} in void context"))
        })
    }

    /// Notes a package variable that the program is about to mention for the first time.
    pub(super) fn note_mention(&mut self, name: &Str) {
        let is_exempt = symbols::is_always_global(name.bytes()) || is_read_by_others(name);
        if self.kind == SourceKind::Program
            && !is_exempt
            && !name.bytes().ends_with(b"::")
            && warnings::is_on(self.host, &self.pragmas, Category::Once)
            && self.host.symbols.find_glob(name, &self.pragmas.package).is_none()
        {
            let glob = self.host.symbols.glob(name, &self.pragmas.package);
            self.first_mentions.push(Doubt(self.new_site(self.line()), glob));
        }
    }

    pub(super) fn report_single_mentions(&mut self) -> Flow<()> {
        for Doubt(site, glob) in std::mem::take(&mut self.first_mentions) {
            if is_mentioned_once(&glob) && !self.is_built_in(&glob.package) {
                self.warn_at(
                    site,
                    Category::Once,
                    format!("Name \"{}\" used only once: possible typo", glob.full_name()),
                )?;
            }
        }
        Ok(())
    }

    /// A built-in module reads its variables without mentioning them.
    fn is_built_in(&self, package: &Str) -> bool {
        let loaded = self.host.globals.include.hash();
        let origin = loaded.table().get(&super::modules::module_file(package)).and_then(scalars::fetch_quietly);
        matches!(origin, Some(Value::Str(path)) if search_path::is_built_in(&path))
    }

    /// Notes a call of a sub that may yet turn out to have a prototype.
    pub(super) fn note_early_call(&mut self, glob: &Glob) {
        if self.is_warning(Category::Prototype) {
            self.early_calls.push(Doubt(self.new_site(self.line()), glob.clone()));
        }
    }

    pub(super) fn report_early_calls(&mut self, mut calls: Vec<Doubt<Glob>>) -> Flow<()> {
        calls.retain(|Doubt(_, glob)| glob.code().is_some_and(|sub| sub.label().prototype.is_some()));
        calls.into_iter().try_for_each(|call| self.report_early_call(call))
    }

    /// A sub is checked when it ends, and by then only its own prototype has become known.
    pub(super) fn report_early_recursion(&mut self, mut calls: Vec<Doubt<Glob>>, sub: &Label) -> Flow<()> {
        calls.retain(|Doubt(_, glob)| sub.prototype.is_some() && glob.name == sub.name && glob.package == sub.package);
        calls.into_iter().try_for_each(|call| self.report_early_call(call))
    }

    fn report_early_call(&mut self, Doubt(site, glob): Doubt<Glob>) -> Flow<()> {
        self.warn_at(site, Category::Prototype, format!("{}() called too early to check prototype", glob.full_name()))
    }

    /// Warns of variables that a named sub has taken from a sub around it.
    pub(super) fn report_unshared(&mut self) -> Flow<()> {
        if let Some(problem) = self.scopes.misused_fields.pop() {
            return self.fatal(problem);
        }
        for (name, is_of_closure) in std::mem::take(&mut self.scopes.unshared) {
            let fate = if is_of_closure { "is not available" } else { "will not stay shared" };
            let kind = if name.bytes()[0] == b'&' { "Subroutine" } else { "Variable" };
            self.warn(Category::Closure, format_args!("{kind} \"{name}\" {fate}"))?;
        }
        Ok(())
    }

    /// A literal in base 2, 8 or 16 that needs more than 32 bits.
    pub(super) fn check_portability(&mut self, spelling: &str, number: Number) -> Flow<()> {
        let radix = match spelling.as_bytes()[1].to_ascii_lowercase() {
            b'x' => 16,
            b'b' => 2,
            _ => 8,
        };
        if matches!(number, Number::Float(_)) {
            let message = format!("Integer overflow in {} number", number::radix_name(radix));
            self.warn_by_default(Category::Overflow, message)?;
        }
        number::portability_problem(number, radix).map_or(Ok(()), |problem| self.warn(Category::Portable, problem))
    }

    /// `@list[0]`, where `$list[0]` would do.
    pub(super) fn check_slice(&mut self, slice: OpRef) -> Flow<()> {
        let (&[subscript, _], false) = (slice.items(), self.source.upcoming().starts_with('=')) else {
            return Ok(());
        };
        let is_single =
            !subscript.has(Flags::PARENS) && matches!(subscript.code(), OpCode::Const | OpCode::PadSv | OpCode::Rv2Sv);
        // perl looks at the spelling first, and passes over all but the plainest.
        let spelling = self.source.shadow()[..self.source.position - 1].bytes().rev();
        let opening = spelling.clone().find(|byte| !byte.is_ascii_alphanumeric() && !b"_ \t$#+-'\"".contains(byte));
        match as_element(slice) {
            Some(element) if is_single && matches!(opening, Some(b'[' | b'{')) => {
                self.warn(Category::Syntax, format_args!("Scalar value @{element} better written as ${element}"))
            }
            _ => Ok(()),
        }
    }

    /// Warns of the ops, from number `first` on, that are of use only in list context and did not get it.
    pub(super) fn report_scalar_contexts(&mut self, first: usize, caller_want: Want) -> Flow<()> {
        let is_scalar =
            |op: &OpRef| op.want() == Want::Scalar || op.want() == Want::Caller && caller_want == Want::Scalar;
        for op in self.list_ops.split_off(first).into_iter().filter(is_scalar) {
            if op.is(OpCode::Sort) {
                self.warn_at(op.site.get(), Category::Scalar, "Useless use of sort in scalar context".into())?;
            } else if let Some(element) = as_element(op) {
                self.warn_at(
                    op.site.get(),
                    Category::Syntax,
                    format!("%{element} in scalar context better written as ${element}"),
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn check_prototype(&mut self, name: &Str, prototype: &Str) -> Flow<()> {
        let plain: String = prototype.to_string().split_whitespace().collect();
        let greedy = plain.char_indices().find(|(at, sigil)| {
            "@%".contains(*sigil) && !plain[..*at].ends_with('\\') && plain[..*at].rfind('[') <= plain[..*at].rfind(']')
        });
        let after_topic = plain.split('_').skip(1).any(|rest| rest.starts_with(|next| !";@%".contains(next)));
        let problems = [
            greedy.filter(|(at, _)| at + 1 < plain.len()).map(|(_, sigil)| format!("Prototype after '{sigil}'")),
            (plain.rfind('[') > plain.rfind(']')).then(|| "Missing ']' in prototype".into()),
            plain.contains(|other| !"$@%*;[]&\\_+".contains(other)).then(|| "Illegal character in prototype".into()),
            after_topic.then(|| "Illegal character after '_' in prototype".into()),
        ];

        problems.into_iter().flatten().try_for_each(|problem| {
            self.warn(Category::Illegalproto, format_args!("{problem} for {name} : {prototype}"))
        })
    }
}

/// The name of an array or hash variable, without its sigil.
pub fn container_name(container: OpRef) -> Option<Str> {
    let name = container.lexical().map(|lexical| lexical.name.slice(1..lexical.name.len()));
    name.or_else(|| container.named_glob().map(|glob| glob.name.clone()))
}

/// A slice of a named variable, as an element without its sigil.
fn as_element(slice: OpRef) -> Option<String> {
    let &[subscript, container] = slice.items() else { return None };
    let shown = match subscript.constant() {
        Some(Value::Str(key)) => format!("\"{key}\""),
        Some(index) => convert::plain_text(index).to_string(),
        None => "...".into(),
    };
    let (name, is_array) = (container_name(container)?, matches!(container.code(), OpCode::PadAv | OpCode::Rv2Av));
    Some(if is_array { format!("{name}[{shown}]") } else { format!("{name}{{{shown}}}") })
}

/// Whether the interpreter, or a module as common as `Exporter`, gives this variable a meaning.
fn is_read_by_others(name: &Str) -> bool {
    let leaf = symbols::split_name(name).1;
    matches!(leaf.bytes(), b"a" | b"b" | b"ISA" | b"VERSION" | b"AUTOLOAD" | b"__ANON__")
        || leaf.bytes().starts_with(b"EXPORT")
        || name.bytes().starts_with(b"DB::")
}

/// Besides its one mention, the stash holds such a glob, and so does the note of it.
fn is_mentioned_once(glob: &Glob) -> bool {
    let slots = glob.slots();
    let is_untouched = !glob.scalar().raw().is_defined()
        && glob.code().is_none()
        && glob.io().is_none()
        && slots.array.borrow().as_ref().is_none_or(|array| array.elements().is_empty())
        && slots.hash.borrow().as_ref().is_none_or(|hash| hash.table().is_empty());
    glob.mentions() <= 1 && glob.header().count() == 3 && is_untouched && !glob.is_imported(b'*')
}

fn useless_part(op: OpRef) -> Option<String> {
    use OpCode::*;
    let is_pure_operator = operator::binary(op.code()).is_some();
    match op.code() {
        Substitute => super::patterns::copying_operator(op).map(|_| "non-destructive substitution (s///r)".into()),
        Transliterate => {
            super::patterns::copying_operator(op).map(|_| "non-destructive transliteration (tr///r)".into())
        }
        _ if op.has(Flags::INTRO | Flags::OUR | Flags::STACKED) => None,
        Const => match op.constant()? {
            Value::Int(0 | 1) | Value::True | Value::False | Value::Undef => None,
            _ if op.has(Flags::FOLDED) => None,
            Value::Str(text) => Some(format!("a constant ({})", convert::quoted_excerpt(text))),
            number => Some(format!("a constant ({})", convert::plain_text(number))),
        },
        Rv2Sv | Rv2Av | Rv2Hv | Rv2Gv => Some("a variable".into()),
        PadSv | PadAv | PadHv | ArrayElement | HashElement | ArraySlice | HashSlice | ListSlice | AnonList
        | AnonHash | Reference | References | Defined | Ref | Hex | Oct | Length | Vec | Index | Rindex | Sprintf
        | Unpack | Pack | Reverse | Sort | WantArray | Caller | Negate | Not | Stringify | Lc | Uc | LcFirst
        | UcFirst | Int | Abs | Join | ArrayPairs | HashPairs | LocalTime | GmTime | LastIndex | Prototype | Sqrt
        | Ord | Chr | QuoteMeta | Split | Flop | Fileno | Eof | Tell | ReadLink | Times | GetPpid => {
            Some(op.code().wording().into())
        }
        Substr if op.arity() < 4 => Some("substr".into()),
        _ if is_pure_operator => Some(op.code().wording().into()),
        _ => None,
    }
}
