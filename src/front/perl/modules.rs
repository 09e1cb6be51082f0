//! `package`, `use`, `require`, and the blocks that run in each phase.

use crate::runtime::perl::declarations::Declared;
use crate::value::Class;
use std::rc::Rc;

use super::Parser;
use super::tokens::{Rule, Token};
use crate::front::scopes::Captures;
use crate::optree::context::in_void;
use crate::optree::{OpCode, OpRef, SourceKind};
use crate::runtime::perl::phases::{Phase, SourceFilters};
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{convert, features, io, methods, scalars, symbols, versions};
use crate::runtime::{Flow, Hints, Want};
use crate::value::{Code, Label, Str, Value};

/// `Some/Module.pm` for `Some::Module`.
pub fn module_file(name: &Str) -> Str {
    Str::from_bytes((name.to_string().replace("::", "/").replace('\'', "/") + ".pm").as_bytes())
}

impl Parser<'_> {
    pub(super) fn package(&mut self, label: Option<&Str>) -> Flow<Option<OpRef>> {
        self.advance();
        let name = self.advance();
        let class = self.package_with_version(name)?;
        self.enter_package(label, class, |_| ())
    }

    /// The package that has just been named, with any version that follows.
    pub(super) fn package_with_version(&mut self, name: Token) -> Flow<Class> {
        let name = self.text(name);
        let class = self.host.symbols.class(&name);
        if let Some(version) = self.accept_waiting(Rule::version).or_else(|| self.accept_waiting(Rule::bad_version)) {
            let (variable, version) = (self.host.symbols.entry(&class, &"VERSION".into()).scalar(), self.text(version));
            if let Some(problem) = versions::strict_problem(&version.to_string()) {
                self.error_near(format_args!("Invalid version format ({problem})"));
                return self.raise(String::new());
            }
            self.note_declaration(self.build.span.start, || Declared::Version {
                package: name,
                version: version.clone(),
            });
            let object =
                self.here(|host| methods::call(host, &"version".into(), "new", &[version.into()], Want::Scalar));
            scalars::set(self.host, &variable, object?.pop().into())?;
        }
        Ok(class)
    }

    /// The block of a package, or else the end of the statement. `open` runs at the start of the package's scope.
    pub(super) fn enter_package(
        &mut self,
        label: Option<&Str>,
        class: Class,
        open: impl FnOnce(&mut Self),
    ) -> Flow<Option<OpRef>> {
        let enter = |parser: &mut Self| {
            Rc::make_mut(&mut parser.pragmas).package = class;
            open(parser);
            Ok(())
        };
        if self.peek(Rule::want_operator)?.rule == Rule::open_block {
            return self.bare_block(label, enter).map(Some);
        }
        self.complete_classes(self.scopes.block_depth());
        enter(self)?;
        self.end_statement().map(|()| None)
    }

    fn version_value(&self, token: Token) -> Value {
        let spelling = self.spelling(token);
        if spelling.starts_with('v') || spelling.matches('.').count() > 1 {
            return super::literals::version_string(spelling);
        }
        Value::dual(convert::plain_number(&spelling.replace('_', "").into()).into(), spelling.into())
    }

    /// `use Module VERSION LIST` is `BEGIN { require Module; Module->VERSION(VERSION); Module->import(LIST) }`.
    pub(super) fn use_statement(&mut self) -> Flow<()> {
        let keyword = self.advance();
        let is_use = self.spelling(keyword) == "use";
        let first = self.advance();
        if first.rule == Rule::version {
            return self.use_version(&self.version_value(first), is_use);
        }
        let module = self.text(first);
        // The glob of the implied `BEGIN` stays, and is how `base` tells that a package has been set up.
        self.host.symbols.entry(&self.pragmas.package, &"BEGIN".into());
        self.scopes.open_function(Captures::WhenCompiled);
        let mut steps = vec![
            self.overridden(self.build.unary(OpCode::Require, self.build.constant(module_file(&module))), "require"),
        ];
        if let Some(version) = self.accept_waiting(Rule::version) {
            steps.push(self.named_method_call(
                self.build.constant(&module),
                "VERSION".into(),
                vec![self.build.constant(self.version_value(version))],
            ));
        }
        // These calls are made now, so what is defined later cannot have come too late for them.
        let (outer_calls, first_bareword) = (std::mem::take(&mut self.early_calls), self.barewords.len());
        let arguments = self.optional_expression()?;
        self.early_calls = outer_calls;
        if !arguments.is_some_and(|list| list.is(OpCode::Stub)) {
            let method = if is_use { "import" } else { "unimport" };
            steps.push(self.named_method_call(self.build.constant(&module), method.into(), Vec::from_iter(arguments)));
        }
        self.end_statement()?;
        self.check_barewords(first_bareword);
        self.run_as_begin(&steps)
    }

    /// Closes the open function as a `BEGIN` block of these steps, and runs it.
    pub(super) fn run_as_begin(&mut self, steps: &[OpRef]) -> Flow<()> {
        steps.iter().for_each(|step| _ = in_void(step));
        let root = self.build.op(OpCode::LeaveSub, &[self.sequence(OpCode::LineSeq, steps)]);
        let begin = self.finish_code(Label::new(self.pragmas.package.name.clone(), "BEGIN".into()), root);
        self.run_now(&begin)
    }

    /// `BEGIN { ... }` and its like, without `sub`.
    pub(super) fn phase_block(&mut self) -> Flow<()> {
        let name = self.advance();
        self.define_sub(&self.text(name), super::subs::SubKind::Sub)
    }

    /// Runs or queues a block such as `BEGIN` or `END`. Returns whether it had such a name.
    pub(super) fn schedule(&mut self, name: &Str, block: &Code) -> Flow<bool> {
        let phase = self.host.phases.current;
        match name.bytes() {
            b"BEGIN" => self.run_now(block)?,
            b"UNITCHECK" => self.unit_checks.push(block.clone()),
            b"END" => self.host.phases.end.push(block.clone()),
            b"CHECK" if phase == Phase::Start => self.host.phases.check.push(block.clone()),
            b"INIT" if phase != Phase::Run => self.host.phases.init.push(block.clone()),
            b"CHECK" | b"INIT" => self.warn(Category::Void, format_args!("Too late to run {name} block"))?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Runs a block at compile time. It sees the current pragmas, and may change them.
    pub(super) fn run_now(&mut self, block: &Code) -> Flow<()> {
        if !self.errors.is_empty() {
            return self.fatal("BEGIN not safe after errors--compilation aborted");
        }
        let (hints, hint_slots) = (self.own_hint_table(), self.host.globals.hints.slots());
        let features_before = features::read(self.pragmas.hints, &hints.table());
        let outer_hints = hint_slots.hash.replace(Some(hints.clone()));
        let outer = std::mem::replace(&mut self.host.compiling, (*self.pragmas).clone());

        // What was asked for earlier is meant for another file.
        let earlier_filters = std::mem::take(self.host.extension::<SourceFilters>());
        let outcome = self.here(|host| host.call(block, &[], Want::Void));

        let mut pragmas = std::mem::replace(&mut self.host.compiling, outer);
        let hints = hint_slots.hash.replace(outer_hints).unwrap_or(hints);
        self.set_hint_table(hints.clone());
        let lasting = |value: Value| if value.class().is_some() { convert::plain_text(&value).into() } else { value };
        let pairs: Rc<[_]> = hints
            .table()
            .iter()
            .map(|(key, value)| (key.clone(), lasting(scalars::fetch_quietly(value).into())))
            .collect();
        let features = features::read(pragmas.hints, &hints.table());
        if features != features_before {
            pragmas.features = features;
        }
        if !pairs.is_empty() {
            pragmas.hints |= Hints::HAS_HINT_HASH;
        }
        pragmas.hint_hash = Some(pairs).filter(|pairs| !pairs.is_empty());
        self.pragmas = Rc::new(pragmas);
        for (name, glob) in std::mem::take(&mut self.host.extension::<symbols::LexicalImports>().0) {
            self.scopes.declare_global(&name, &glob);
            self.scopes.introduce_latest();
        }
        let outcome = outcome.and_then(|_| self.change_filters());
        self.host.extension::<SourceFilters>().0.splice(..0, earlier_filters.0);
        outcome.or_else(|unwind| self.begin_failed(unwind.into_exception()?))
    }

    pub(super) fn begin_failed(&mut self, exception: Value) -> Flow<()> {
        let message = self.here(|host| convert::text(host, &exception))?;
        self.fatal(format_args!("{message}BEGIN failed--compilation aborted"))
    }

    /// `__DATA__` or `__END__`: the program ends, and what follows is there to be read.
    pub(super) fn data_section(&mut self) -> Flow<()> {
        let marker = self.advance();
        let is_data = self.spelling(marker).ends_with("__DATA__");
        self.stop_filtering()?;
        if is_data || self.kind == SourceKind::Program {
            let package = if is_data { self.pragmas.package.clone() } else { self.host.symbols.main.clone() };
            let (glob, text) = (self.host.symbols.entry(&package, &"DATA".into()), self.saved_text.clone());
            let line_end = memchr::memchr_iter(b'\n', text.bytes()).nth(self.source.lines_before(marker.start));
            let start = line_end.map_or(text.len(), |at| at + 1);
            self.here(|host| io::open_data(host, &glob, &text, start));
            Rc::make_mut(&mut self.pragmas).package = package;
            self.note_declaration(u32::MAX, || Declared::Data(text.slice(start..text.len())));
        }
        self.move_to(self.source.text().len());
        Ok(())
    }
}
