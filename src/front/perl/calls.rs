//! Barewords and calls. What a word means depends on the subs and packages that exist at that point.

use super::Parser;
use super::expressions::Precedence;
use super::prototypes::Prototype;
use super::prototypes::Slot;
use super::tokens::{Rule, Token};
use super::variables::Base;
use crate::front::scopes::Found;
use crate::optree::context::{in_list, in_scalar};
use crate::optree::{Access, Detail, Flags, MethodCall, OpCode, OpRef};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Hints};
use crate::value::{Code, Definition, Glob, Str, Value};

const EXPERIMENTAL_BUILTINS: [&str; 7] =
    ["created_as_number", "created_as_string", "inf", "is_bool", "load_module", "nan", "stringify"];

impl Parser<'_> {
    pub(super) fn known_sub(&mut self, name: &Str) -> Option<Code> {
        self.host.symbols.find_glob(name, &self.pragmas.package)?.code()
    }

    /// The glob of a sub that replaces a built-in function: one imported here, or one in `CORE::GLOBAL`.
    pub(super) fn overriding_glob(&mut self, name: &Str) -> Option<Glob> {
        let symbols = &mut self.host.symbols;
        // Any sub overrides `lock`, which became a keyword when many programs had one.
        let imported =
            symbols.find_entry(&self.pragmas.package, name).filter(|glob| glob.is_imported(b'&') || *name == *"lock");
        let global = || symbols.find_class(&"CORE::GLOBAL".into()).and_then(|class| symbols.find_entry(&class, name));
        // A list that was stored straight into the stash is not a sub that anyone has imported.
        let is_sub = |sub: &Code| sub.is_defined() && !matches!(*sub.definition.borrow(), Definition::ConstantList(_));
        let overrides = |glob: &Glob| glob.code().is_some_and(|sub| is_sub(&sub) || glob.is_imported(b'&'));
        imported.filter(overrides).or_else(global).filter(overrides)
    }

    /// The quote in `eval'1'` starts a string, and so do the colons in `s::`. Neither is part of a name.
    fn cut_before_quote(&mut self, token: Token) -> Token {
        let spelling = self.spelling(token);
        let keyword = spelling.split_once('\'').map(|(word, _)| word).filter(|word| self.is_keyword(word));
        let operator = spelling.split_once("::").map(|(word, _)| word).filter(|word| matches!(*word, "s" | "y" | "tr"));
        let Some(end) = keyword.or(operator).map(|word| token.start + word.len()) else { return token };
        self.move_to(end);
        Token { end, ..token }
    }

    pub(super) fn word(&mut self, mut token: Token) -> Flow<OpRef> {
        if self.bytes(token).iter().any(|byte| matches!(byte, b'\'' | b':')) {
            token = self.cut_before_quote(token);
        }
        let name = self.text(token);
        if let Some(keyword) =
            self.spelling(token).strip_prefix("CORE::").filter(|rest| !rest.contains(':')).map(str::to_owned)
        {
            return self.explicit_keyword(token, &keyword);
        }
        match self.find_declared(b'&', &name) {
            Some(Found::Lexical(variable)) => {
                let stand_in = self.scopes.sub_stand_in(&variable.name);
                return self.declared_call(Found::Lexical(variable), &name, stand_in);
            }
            Some(Found::Global(glob)) => return self.declared_call(Found::Global(glob.clone()), &name, glob.code()),
            None => {}
        }
        let spelling = name.clone();
        let spelling = str::from_utf8(spelling.bytes()).unwrap_or_default();
        if self.is_keyword(spelling) {
            return match super::keywords::can_be_overridden(spelling).then(|| self.overriding_glob(&name)).flatten() {
                Some(glob) => self.declared_call(Found::Global(glob.clone()), &name, glob.code()),
                None => {
                    if super::keywords::can_be_overridden(spelling) {
                        self.check_shadowed_sub(&name)?;
                    }
                    self.keyword(spelling).map(|op| self.overridden(op, spelling))
                }
            };
        }
        self.check_quote_operator(token)?;
        if matches!(spelling, "my" | "our" | "else" | "elsif" | "use" | "package") {
            return self.syntax_error();
        }
        if spelling == "elseif" {
            self.warn_by_default(Category::Syntax, "elseif should be elsif")?;
        }
        self.plain_word(name)
    }

    /// `require` and `do FILE` are parsed in their own way, even where a sub overrides them.
    pub(super) fn overridden(&mut self, op: OpRef, keyword: &str) -> OpRef {
        let is_load = matches!((op.code(), keyword), (OpCode::Require, "require") | (OpCode::DoFile, "do"));
        match is_load.then(|| self.overriding_glob(&keyword.into())).flatten() {
            Some(glob) => self.call(self.build.glob(&glob), vec![self.one_value(op.kid(0))]),
            None => op,
        }
    }

    /// `CORE::name`, which needs no feature and cannot be overridden.
    fn explicit_keyword(&mut self, token: Token, keyword: &str) -> Flow<OpRef> {
        if super::keywords::exists(keyword) {
            return self.keyword(keyword);
        }
        self.move_to(token.end - keyword.len());
        match self.peek(Rule::want_term)?.rule {
            Rule::bareword | Rule::class_name | Rule::gap | Rule::modifier => {
                self.fatal(format_args!("CORE::{keyword} is not a keyword"))
            }
            Rule::declarator => {
                let declarator = self.advance();
                self.declaration(declarator)
            }
            _ => self.term(),
        }
    }

    fn plain_word(&mut self, name: Str) -> Flow<OpRef> {
        if let Some(class) = name.bytes().strip_suffix(b"::").map(|class| name.slice(0..class.len())) {
            self.check_bad_name(&name)?;
            if self.host.symbols.find_class(&class).is_none() {
                self.warn(Category::Bareword, format_args!("Bareword \"{name}\" refers to nonexistent package"))?;
            }
            return Ok(self.build.constant(class));
        }
        let sub = self.known_sub(&name);
        if self.source.upcoming().starts_with("->") && sub.is_none() {
            return Ok(self.build.constant(name).flagged(Flags::IMPLIED));
        }
        if let Some(call) = self.indirect_call(&name, sub.as_ref())? {
            return Ok(call);
        }
        if sub.is_some() || self.source.upcoming().starts_with('(') {
            let glob = self.host.symbols.glob(&name, &self.pragmas.package);
            if sub.is_none() {
                self.note_early_call(&glob);
            }
            return self.declared_call(Found::Global(glob), &name, sub);
        }
        self.check_bad_name(&name)?;
        self.check_operator_before(&name.to_string())?;
        if !self.has_hint(Hints::STRICT_SUBS) {
            self.check_unquoted_string(&name)?;
        }
        let word = self.build.constant(name).flagged(Flags::BARE);
        if self.has_hint(Hints::STRICT_SUBS) {
            self.barewords.push(word);
        }
        Ok(word)
    }

    /// A package separator that no name follows.
    fn check_bad_name(&mut self, name: &Str) -> Flow<()> {
        match self.source.text()[self.source.position..] {
            [b'$', ..] if name.bytes().ends_with(b"::") => self.fatal(format_args!("Bad name after {name}")),
            [b'\'', b'\'', ..] => self.fatal(format_args!("Bad name after {name}'")),
            _ => Ok(()),
        }
    }

    /// `method Class ARGUMENTS` or `method $object ARGUMENTS`.
    fn indirect_call(&mut self, method: &Str, sub: Option<&Code>) -> Flow<Option<OpRef>> {
        let starts_invocant =
            |next: char| next.is_ascii_alphabetic() || "_\x1e".contains(next) || "${".contains(next) && sub.is_none();
        let takes_handle = sub.and_then(|sub| sub.label().prototype.clone()).is_some_and(|prototype| {
            Prototype::parse(prototype.bytes()).slots.first().is_none_or(|first| *first == Slot::Handle)
        });
        if !self.source.upcoming().starts_with(starts_invocant) || !self.has_feature(Features::INDIRECT) || takes_handle
        {
            return Ok(None);
        }
        let token = self.resume(Rule::want_invocant)?;
        let invocant = match token.rule {
            Rule::name if self.names_class(token, sub.is_some()) => {
                self.advance();
                let class = self.text(token);
                self.build.constant(class.slice(0..class.bytes().strip_suffix(b"::").map_or(class.len(), <[u8]>::len)))
            }
            Rule::variable => {
                self.advance();
                self.scalar_variable(token)?
            }
            // The block's first value is the invocant, and any others are arguments.
            Rule::open_block => {
                let items = std::iter::once(self.block_value()?).chain(self.list_arguments()?).map(in_list).collect();
                return Ok(Some(self.entersub(items, self.method_named(method.clone()))));
            }
            _ => {
                self.queue.clear();
                return Ok(None);
            }
        };
        let arguments = self.list_arguments()?;
        Ok(Some(self.named_method_call(invocant, method.clone(), arguments)))
    }

    /// Whether the word after another is the invocant of an indirect call. After a known sub, it must be a package or a handle.
    fn names_class(&mut self, token: Token, follows_sub: bool) -> bool {
        let (class, spelling) = (self.text(token), self.spelling(token));
        if self.is_keyword(spelling) || super::keywords::is_syntax(spelling) || spelling.starts_with("CORE::") {
            return false;
        }
        let is_invocant_itself = self.source.shadow()[token.end..].trim_start().starts_with("->");
        let is_sub = self.known_sub(&class).is_some() || self.find_declared(b'&', &class).is_some();
        let is_known =
            |parser: &mut Self| parser.host.symbols.find_class(&class).is_some() || parser.has_handle(&class);
        !is_sub && (!follows_sub || !is_invocant_itself && is_known(self))
    }

    /// A scalar variable that no subscript can follow.
    pub(super) fn scalar_variable(&mut self, token: Token) -> Flow<OpRef> {
        self.sigil_and_base(token).map(|(_, base)| self.whole_variable(b'$', base))
    }

    /// `( LIST )`, if it comes next.
    pub(super) fn call_arguments(&mut self) -> Flow<Option<Vec<OpRef>>> {
        let is_next = self
            .queue
            .front()
            .map_or_else(|| self.source.upcoming().starts_with('('), |token| token.rule == Rule::open_paren);
        if !is_next {
            return Ok(None);
        }
        self.expect(Rule::want_operator, Rule::open_paren)?;
        self.bracketed(Rule::close_paren).map(|list| Some(Self::items_of(list)))
    }

    /// The arguments of a list operator, in parentheses or not.
    pub(super) fn list_arguments(&mut self) -> Flow<Vec<OpRef>> {
        self.call_arguments()?.map_or_else(|| self.optional_operand(Precedence::Comma).map(Self::items_of), Ok)
    }

    /// The argument of a named unary operator, in parentheses or not.
    pub(super) fn unary_arguments(&mut self) -> Flow<Vec<OpRef>> {
        match self.call_arguments()? {
            Some(arguments) => Ok(arguments),
            None => Ok(Vec::from_iter(
                self.term_follows(Rule::want_argument)?.then(|| self.operand(Precedence::Shift)).transpose()?,
            )),
        }
    }

    /// A call by name, parsed as the sub's prototype says, if it is known and has one.
    fn declared_call(&mut self, callee: Found, name: &Str, sub: Option<Code>) -> Flow<OpRef> {
        // Its op is built last, so that an inlined constant does not keep its glob.
        let call = |parser: &Self, arguments| match &callee {
            Found::Lexical(variable) => parser.call(parser.build.lexical(variable), arguments),
            Found::Global(glob) => parser.call(parser.build.glob(glob), arguments),
        };
        let label = sub.as_ref().map(Code::label);
        match label.as_ref().map(|label| (label.package.bytes(), &label.name)) {
            Some((b"CORE", function)) if super::keywords::exists(&function.to_string()) => {
                return self.keyword(&function.to_string());
            }
            Some((b"builtin", function)) if EXPERIMENTAL_BUILTINS.iter().any(|name| *function == **name) => self.warn(
                Category::ExperimentalBuiltin,
                format_args!("Built-in function 'builtin::{function}' is experimental"),
            )?,
            _ => {}
        }
        let prototype_text = label.as_ref().and_then(|label| label.prototype.clone());
        let Some(prototype) = prototype_text.as_ref().map(|text| Prototype::parse(text.bytes())) else {
            return self.list_arguments().map(|arguments| call(self, arguments));
        };
        let arguments = self.prototyped_arguments(&prototype)?;
        if arguments.is_empty()
            && let Some(Definition::Constant(value)) = sub.map(|sub| sub.definition.borrow().clone())
        {
            let arena = if value.is_reference() { self.arenas.for_literals() } else { self.build.arena };
            let constant = self.build.leaf(OpCode::Const).detailed(Detail::Constant(arena.constant(value)));
            return Ok(constant.flagged(Flags::FOLDED | Flags::AMPERSAND));
        }
        let full_name = label.map_or(name.clone(), |label| label.full_name());
        if prototype.is_malformed {
            let text = prototype_text.unwrap_or_default();
            return self.fatal(format_args!("Malformed prototype for {full_name}: {text}"));
        }
        let arguments = self.fit_to_sub(&prototype, &full_name.to_string(), arguments);
        Ok(call(self, arguments))
    }

    fn entersub(&self, arguments: Vec<OpRef>, callee: OpRef) -> OpRef {
        let mut items: Vec<OpRef> =
            arguments.into_iter().map(|argument| self.aliased(argument, Access::Argument)).collect();
        items.push(callee);
        self.debugged_call(self.build.op(OpCode::EnterSub, &[self.build.marked(OpCode::List, &items).nulled()]))
    }

    /// `callee` gives a glob, a reference or a name.
    pub(super) fn call(&self, callee: OpRef, arguments: Vec<OpRef>) -> OpRef {
        arguments.iter().for_each(|argument| _ = in_list(argument));
        self.entersub(arguments, self.build.unary(OpCode::Rv2Cv, callee).nulled())
    }

    /// `&name(LIST)`, or `&name`, which passes on the current `@_`.
    pub(super) fn ampersand_call(&mut self, base: Base) -> Flow<OpRef> {
        let callee = match base {
            Base::Reference(reference) => reference,
            Base::Name(name) => self.sub_named(&name),
        };
        Ok(match self.call_arguments()? {
            Some(arguments) => self.call(callee, arguments).flagged(Flags::AMPERSAND),
            None => self.call(callee, Vec::new()).flagged(Flags::AMPERSAND | Flags::SHARES_ARGUMENTS),
        })
    }

    /// The sub itself, from the op that `&name` made to call it.
    pub(super) fn code_of_call(&self, call: OpRef) -> OpRef {
        self.build.unary(OpCode::Rv2Cv, call.kid(0).items()[0].kid(0))
    }

    /// What follows `INVOCANT->`.
    pub(super) fn method_call(&mut self, invocant: OpRef) -> Flow<OpRef> {
        let token = self.peek(Rule::want_member)?;
        let method = match token.rule {
            Rule::method_name => {
                self.advance();
                self.method_named(self.text(token))
            }
            Rule::variable if self.bytes(token)[0] == b'&' => return self.direct_method_call(invocant),
            Rule::variable | Rule::block_sigil => {
                self.advance();
                self.scalar_variable(token).map(|name| self.build.unary(OpCode::Method, name))?
            }
            _ => return self.syntax_error(),
        };
        let arguments = self.call_arguments()?.unwrap_or_default();
        Ok(self.invocation(invocant, method, arguments))
    }

    /// `INVOCANT->&name`, which calls the sub of that name with no search for a method.
    fn direct_method_call(&mut self, invocant: OpRef) -> Flow<OpRef> {
        let token = self.advance();
        let (_, Base::Name(name)) = self.sigil_and_base(token)? else { return self.syntax_error() };
        let callee = self.sub_named(&name);
        let arguments = std::iter::once(self.one_value(invocant)).chain(self.call_arguments()?.unwrap_or_default());
        Ok(self.call(callee, arguments.collect()).flagged(Flags::AMPERSAND))
    }

    /// The lexical or the glob that `&name` stands for.
    fn sub_named(&mut self, name: &Str) -> OpRef {
        match self.named_variable(b'&', name) {
            lexical if lexical.is(OpCode::PadSv) => lexical,
            global => global.kid(0),
        }
    }

    fn method_named(&self, name: Str) -> OpRef {
        self.build.leaf(OpCode::MethodNamed).detailed(Detail::Method(self.keep(MethodCall::new(name))))
    }

    pub(super) fn named_method_call(&self, invocant: OpRef, method: Str, arguments: Vec<OpRef>) -> OpRef {
        self.invocation(invocant, self.method_named(method), arguments)
    }

    fn invocation(&self, invocant: OpRef, method: OpRef, arguments: Vec<OpRef>) -> OpRef {
        let invocant = in_scalar(invocant.unflagged(Flags::BARE));
        if matches!(invocant.constant(), Some(Value::Str(_))) {
            invocant.flagged(Flags::FOLDED);
        }
        self.entersub(std::iter::once(invocant).chain(arguments.into_iter().map(in_list)).collect(), method)
    }
}
