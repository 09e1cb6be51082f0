//! Variables and dereferences: from a sigil and a name, and perhaps one subscript, to ops.
//!
//! The sigil says what is wanted, and the subscript says which variable it comes from: `$a[0]` reads `@a`.

use super::Parser;
use super::subscripts::Bracket;
use super::subscripts::SliceKind;
use super::tokens::{Rule, Token};
use crate::front::scopes::Found;
use crate::optree::context;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{deref, symbols};
use crate::runtime::{Flow, Hints};
use crate::value::{Glob, Str};

/// What follows a sigil.
pub enum Base {
    Name(Str),
    /// An expression that gives a reference.
    Reference(OpRef),
}

/// With its sigil, in bytes.
pub const LONGEST_VARIABLE: usize = 252;

/// The sigil of `$#array`.
pub const LAST_INDEX: u8 = b'#';

impl Parser<'_> {
    /// A variable, with the subscript that decides which one it is.
    pub(super) fn variable(&mut self, token: Token) -> Flow<OpRef> {
        match self.bytes(token) {
            &[b'$', name @ (b'*' | b'#')] if !self.source.upcoming().starts_with(['[', '{']) => {
                return self.fatal(format_args!("${} is no longer supported as of Perl 5.30", char::from(name)));
            }
            [sigil, name @ ..] if name.len() >= LONGEST_VARIABLE + 2 * usize::from(b"&*".contains(sigil)) => {
                return self.fatal("Identifier too long");
            }
            [_, b'0', b'0'..=b'9', ..] => {
                return self.fatal("Numeric variables with more than one digit may not start with '0'");
            }
            _ => {}
        }
        if token.rule != Rule::block_sigil {
            self.check_braced_name(token)?;
        }
        let (sigil, base) = self.sigil_and_base(token)?;
        let bracket =
            if matches!(sigil, b'&' | LAST_INDEX) { None } else { Bracket::of(self.peek(Rule::want_operator)?.rule) };
        let variable = self.subscripted(sigil, base, bracket)?;
        if token.rule == Rule::braced_element { self.close_braced_element(variable) } else { Ok(variable) }
    }

    /// The rest of `${name[0]{key}}`.
    pub(super) fn close_braced_element(&mut self, element: OpRef) -> Flow<OpRef> {
        let element = self.postfixes(element)?;
        self.expect(Rule::want_operator, Rule::close_brace).map(|_| element)
    }

    pub(super) fn sigil_and_base(&mut self, token: Token) -> Flow<(u8, Base)> {
        let spelling = self.bytes(token);
        let is_last_index = spelling.starts_with(b"$#") && (spelling.len() > 2 || token.rule == Rule::block_sigil);
        let (sigil, rest) = if is_last_index {
            (LAST_INDEX, &spelling[2..])
        } else {
            (
                spelling[0],
                &spelling[spelling.len().min(1 + spelling[1..].iter().take_while(|byte| **byte <= b' ').count())..],
            )
        };
        let mut dereferences = rest.iter().take_while(|byte| **byte == b'$').count();
        let mut base = if token.rule == Rule::block_sigil {
            Base::Reference(self.block_reference()?)
        } else {
            // The last `$` of `$$` is a name.
            dereferences = dereferences.min(rest.len().saturating_sub(1));
            Base::Name(self.variable_name(&rest[dereferences..]))
        };
        for _ in 0..dereferences {
            base = Base::Reference(self.whole_variable(b'$', base));
        }
        Ok((sigil, base))
    }

    /// `{ EXPR }` after a sigil.
    pub(super) fn block_reference(&mut self) -> Flow<OpRef> {
        let block = self.value_block()?;
        // A `my` or a `local` in the block must last only that long; nothing else needs its scope.
        Ok(match block.statements.as_slice() {
            [_, only]
                if block.variables.own.is_empty()
                    && !only.any(|op| op.has(Flags::INTRO) || op.own_region().is_some()) =>
            {
                only.unflagged(Flags::PARENS).flagged(Flags::BRACED)
            }
            _ => self.scoped(block).unflagged(Flags::PARENS),
        })
    }

    /// A name without its braces, and with `^X` as the control character that it stands for.
    fn variable_name(&self, spelling: &[u8]) -> Str {
        let name = match spelling {
            [b'{', inner @ ..] => inner.strip_suffix(b"}").unwrap_or(inner).trim_ascii(),
            _ => spelling,
        };
        match name {
            [b'^', letter, rest @ ..] => self.decode(&[&[letter ^ 0x40], rest].concat()),
            _ => self.decode(name),
        }
    }

    pub(super) fn subscripted(&mut self, sigil: u8, base: Base, bracket: Option<Bracket>) -> Flow<OpRef> {
        let Some(bracket) = bracket else {
            return if sigil == b'&' { self.ampersand_call(base) } else { Ok(self.whole_variable(sigil, base)) };
        };
        if sigil == b'*' {
            let glob = self.whole_variable(sigil, base);
            return self.glob_element(glob);
        }
        let container = self.whole_variable(bracket.sigil(), base);
        match sigil {
            b'$' => self.element(container, bracket),
            b'%' => self.slice(container, bracket, SliceKind::Pairs),
            _ => self.slice(container, bracket, SliceKind::Values),
        }
    }

    pub(super) fn whole_variable(&mut self, sigil: u8, base: Base) -> OpRef {
        match (sigil, base) {
            (LAST_INDEX, base) => {
                let array = context::whole(context::vivify_container(self.whole_variable(b'@', base)));
                self.build.unary(OpCode::LastIndex, array)
            }
            (_, Base::Reference(reference)) => self.dereference(sigil, reference),
            (_, Base::Name(name)) => self.named_variable(sigil, &name),
        }
    }

    pub(super) fn dereference(&self, sigil: u8, reference: OpRef) -> OpRef {
        let code = match sigil {
            b'@' => OpCode::Rv2Av,
            b'%' => OpCode::Rv2Hv,
            b'&' => OpCode::Rv2Cv,
            b'*' => OpCode::Rv2Gv,
            _ => OpCode::Rv2Sv,
        };
        self.build.unary(code, reference)
    }

    pub(super) fn global(&self, sigil: u8, glob: &Glob) -> OpRef {
        // Mentioning an array or a hash creates it, which `*name{ARRAY}` can tell.
        // Only `@_` by that name is known to need the running sub's arguments, and `*ARG = *_` makes another.
        let topic = &self.host.globals.topic;
        let glob = if sigil == b'@' && std::rc::Rc::ptr_eq(&glob.slots(), &topic.slots()) { topic } else { glob };
        match sigil {
            b'@' => drop(glob.array()),
            b'%' => drop(glob.hash()),
            _ => {}
        }
        self.dereference(sigil, self.build.glob(glob))
    }

    pub(super) fn topic(&self) -> OpRef {
        self.global(b'$', &self.host.globals.topic)
    }

    pub(super) fn find_declared(&mut self, sigil: u8, name: &Str) -> Option<Found> {
        if sigil == b'&' && !self.scopes.has_subs() {
            return None;
        }
        let mut full = Str::with_capacity(1 + name.len());
        full.push_storage(&[sigil]);
        full.push(name);
        self.scopes.find(self.host, &full)
    }

    pub(super) fn named_variable(&mut self, sigil: u8, name: &Str) -> OpRef {
        let glob = match self.find_declared(sigil, name) {
            Some(Found::Lexical(lexical)) => return self.build.lexical(lexical),
            Some(Found::Global(glob)) => glob,
            None => self.package_variable(sigil, name),
        };
        self.global(sigil, &glob)
    }

    /// The glob of a variable that has not been declared, which `strict vars` may forbid.
    pub(super) fn package_variable(&mut self, sigil: u8, name: &Str) -> Glob {
        if sigil != b'&' {
            self.note_mention(name);
        }
        if matches!(sigil, b'&' | b'*') && name.bytes().starts_with(b"CORE::") {
            self.here(|host| deref::define_core_sub(host, name));
        }
        let glob = self.host.symbols.glob(name, &self.pragmas.package);
        let is_exempt = matches!(sigil, b'*' | b'&')
            || symbols::is_always_global(name.bytes())
            || name.bytes().iter().any(|byte| matches!(byte, b':' | b'\''))
            || sigil == b'$' && matches!(name.bytes(), b"a" | b"b")
            || glob.is_imported(sigil);
        if self.has_hint(Hints::STRICT_VARS) && !is_exempt {
            let variable = format!("{}{name}", char::from(sigil));
            self.warn_not_imported(&glob, sigil);
            self.error(format_args!("Global symbol \"{variable}\" requires explicit package name (did you forget to declare \"my {variable}\"?)"));
        }
        glob
    }

    /// An undeclared name that the package has used already was perhaps meant to be imported, or to be a call.
    fn warn_not_imported(&mut self, glob: &Glob, sigil: u8) {
        if !self.errors.is_empty() || glob.mentions() == 0 && glob.code().is_none() {
            return;
        }
        // The error that follows ends the compilation, whatever these do.
        _ = self.warn_by_default(
            Category::Misc,
            format!("Variable \"{}{}\" is not imported", char::from(sigil), glob.name),
        );
        if glob.code().is_some() {
            _ = self.warn_by_default(Category::Misc, format!("\t(Did you mean &{} instead?)\n", glob.name));
        }
    }
}
