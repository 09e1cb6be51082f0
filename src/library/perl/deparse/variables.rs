//! Variables, their declarations, dereferences, elements and slices.

use super::Deparser;
use super::operators::Precedence;
use super::statements::{inner, statements_of};
use crate::optree::{Flags, Lexical, OpCode, OpRef};
use crate::runtime::perl::symbols;
use crate::runtime::{Features, Hints};
use crate::value::{Glob, Str};

/// A variable in scope.
pub struct Name {
    /// With its sigil.
    text: String,
    /// What it stands for, if `our` declared it.
    glob: Option<Glob>,
}

/// The op's code, even if it was nulled for having nothing to do.
fn meaning(op: OpRef) -> OpCode {
    if op.is(OpCode::Null) { op.was.get() } else { op.code() }
}

fn sigil_of(code: OpCode) -> Option<u8> {
    use OpCode::*;
    Some(match code {
        PadSv | Rv2Sv => b'$',
        PadAv | Rv2Av => b'@',
        PadHv | Rv2Hv => b'%',
        Rv2Cv => b'&',
        Rv2Gv => b'*',
        _ => return None,
    })
}

/// The word that declares `op`, if one does.
fn declarator(op: OpRef) -> Option<&'static str> {
    match (op.lexical().is_some(), op.has(Flags::INTRO), op.has(Flags::OUR)) {
        _ if op.is(OpCode::Delete) || op.is(OpCode::DeleteSlice) || op.is(OpCode::RefAssign) => None,
        (true, true, true) => Some("state"),
        (true, true, false) => Some("my"),
        (false, true, true) => Some("local our"),
        (false, true, false) => Some("local"),
        (false, false, true) => Some("our"),
        _ => None,
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_:".contains(letter))
}

impl Deparser<'_> {
    /// Brings a lexical into scope, and gives its name.
    pub(super) fn declare_lexical(&mut self, lexical: &Lexical) -> String {
        self.declare_name(&lexical.name)
    }

    pub(super) fn declare_name(&mut self, name: &Str) -> String {
        // The front end's own variables have names that no program can spell.
        let text = name.to_string().replace(['<', '>'], "__");
        self.names.push(Name { text: text.clone(), glob: None });
        text
    }

    fn lexical_name(&self, lexical: &Lexical) -> String {
        let text = lexical.name.to_string().replace(['<', '>'], "__");
        let is_undeclared = lexical.name.bytes().contains(&b'<') && !self.names.iter().any(|name| name.text == text);
        if is_undeclared { format!("{}B::Deparse::{}", &text[..1], &text[1..]) } else { text }
    }

    /// The shortest name that reaches a package variable from here, with its sigil.
    pub(super) fn global_name(&self, sigil: u8, glob: &Glob) -> String {
        let (sigil, name) = (char::from(sigil), glob.name.to_string());
        let is_everywhere = glob.package == *"main" && symbols::is_always_global(glob.name.bytes());
        let short = match glob.name.bytes() {
            [control @ ..32] => format!("{sigil}^{}", char::from(control ^ 0x40)),
            [control @ ..32, ..] => format!("{sigil}{{^{}{}}}", char::from(control ^ 0x40), &name[1..]),
            [b'#' | b'{' | b'}'] => format!("{sigil}{{{name}}}"),
            _ => format!("{sigil}{name}"),
        };
        let needs_declaration = self.pragmas.hints.contains(Hints::STRICT_VARS)
            && !matches!((sigil, name.as_str()), ('&' | '*', _) | ('$', "a" | "b"));
        let is_reached = match self.names.iter().rfind(|declared| declared.text == short) {
            Some(declared) => declared.glob.as_ref().is_some_and(|declared| declared.is(glob)),
            None if glob.package != self.pragmas.package.name => is_everywhere,
            None => {
                is_everywhere
                    || !needs_declaration && !name.ends_with("::") && !symbols::is_always_global(glob.name.bytes())
            }
        };
        match is_reached {
            true => short,
            false if glob.package == *"main" && name.ends_with("::") => short,
            false => format!("{sigil}{}::{name}", glob.package),
        }
    }

    pub(super) fn common_declarator(items: &[OpRef]) -> Option<&'static str> {
        let mut variables = items.iter().filter(|item| !item.is(OpCode::Undef) || item.arity() > 0);
        let first = declarator(variables.next()?)?;
        variables.all(|item| declarator(item) == Some(first)).then_some(first)
    }

    /// `my(...)`, if one word declares all the `items`.
    pub(super) fn declaration_list(&mut self, items: &[OpRef]) -> Option<String> {
        let word = Self::common_declarator(items)?;
        let names: Vec<String> =
            items.iter().map(|item| self.undeclared(item).unwrap_or_else(|| "undef".into())).collect();
        Some(format!("{}({})", self.declaring_word(word), names.join(", ")))
    }

    fn declaring_word(&self, word: &str) -> String {
        if word == "state" { self.feature_word(word, Features::STATE) } else { word.into() }
    }

    /// The source of `op`, if it is a variable or a part of one.
    pub(super) fn variable(&mut self, op: OpRef) -> Option<String> {
        let text = self.undeclared(op)?;
        Some(declarator(op).map_or(String::new(), |word| self.declaring_word(word) + " ") + &text)
    }

    fn undeclared(&mut self, op: OpRef) -> Option<String> {
        use OpCode::*;
        Some(match (meaning(op), op.items()) {
            (PadSv | PadAv | PadHv, _) if op.has(Flags::INTRO) => self.declare_lexical(op.lexical()?),
            (PadSv | PadAv | PadHv, _) => self.lexical_name(op.lexical()?),
            (Gv, _) => self.global_name(b'*', op.glob()?).split_off(1),
            (Rv2Gv, &[variable]) if matches!(op.detail.get(), crate::optree::Detail::Label(_)) => {
                self.expression(variable, Precedence::Comma)
            }
            (Rv2Sv | Rv2Av | Rv2Hv, &[call]) if op.has(Flags::STACKED) => self.with_attributes(call)?,
            (code @ (Rv2Sv | Rv2Av | Rv2Hv | Rv2Cv | Rv2Gv), &[reference]) => {
                let sigil = sigil_of(code)?;
                if op.has(Flags::OUR)
                    && let Some(glob) = reference.glob()
                {
                    let text = format!("{}{}", char::from(sigil), glob.name);
                    self.names.push(Name { text, glob: Some(glob.clone()) });
                }
                self.dereference(sigil, reference)
            }
            (LastIndex, &[array]) => format!("$#{}", self.container(array)),
            (ArrayElement | HashElement, &[container, subscript]) => self.element(container, subscript),
            (ArraySlice | HashSlice | ArrayPairs | HashPairs, _) => self.slice(op),
            (GlobElement, &[glob, slot]) => {
                format!(
                    "{}{{{}}}",
                    self.expression(glob, Precedence::Arrow),
                    self.expression(slot, Precedence::Modifier)
                )
            }
            _ => return None,
        })
    }

    pub(super) fn dereference(&mut self, sigil: u8, reference: OpRef) -> String {
        let mark = char::from(sigil);
        match (meaning(reference), reference.glob()) {
            (OpCode::Gv, Some(glob)) => self.global_name(sigil, glob),
            (OpCode::PadSv, _) if let Some(sub) = reference.lexical().filter(|name| name.sigil() == b'&') => {
                sub.name.to_string()
            }
            _ if is_plain_scalar(reference) => format!("{mark}{}", self.expression(reference, Precedence::Arrow)),
            _ => match statements_of(reference) {
                Some(statements) => format!("{mark}{}", self.inline_block(statements, reference.span.get().end)),
                // Braces would end the scope of what it declares.
                None if reference.any(|op| op.has(Flags::INTRO)) => {
                    format!("{}->{mark}*", self.expression_before_arrow(reference))
                }
                None => format!("{mark}{{{};}}", self.leading_expression(reference)),
            },
        }
    }

    pub(super) fn expression_before_arrow(&mut self, op: OpRef) -> String {
        let text = self.expression(op, Precedence::Arrow);
        let is_open = declarator(inner(op)).is_some()
            || matches!(inner(op).code(), OpCode::Rv2Av | OpCode::Rv2Hv | OpCode::PadAv | OpCode::PadHv);
        if is_open { format!("({text})") } else { text }
    }

    /// An array or a hash, without its sigil.
    fn container(&mut self, container: OpRef) -> String {
        self.undeclared(container).unwrap_or_else(|| self.refuse("this subscript") + " ").split_off(1)
    }

    pub(super) fn element(&mut self, container: OpRef, subscript: OpRef) -> String {
        use OpCode::*;
        let mut text = match container.kids().first().filter(|reference| !reference.is(Gv)) {
            Some(block) if block.has(Flags::BRACED) || statements_of(block).is_some() => {
                format!("${}", self.container(container))
            }
            Some(element) if matches!(element.code(), ArrayElement | HashElement) && !element.has(Flags::INTRO) => {
                self.expression(element, Precedence::Arrow)
            }
            Some(reference) => self.expression_before_arrow(reference) + "->",
            None => format!("${}", self.container(container)),
        };
        let subscript = self.expression(subscript, Precedence::Modifier);
        text += &brackets(container, subscript);
        text
    }

    pub(super) fn slice(&mut self, op: OpRef) -> String {
        let (subscripts, container) = (op.items()[0], op.items()[1]);
        let (sigil, name) = (if op.has(Flags::PAIRS) { '%' } else { '@' }, self.container(container));
        let list = if subscripts.is(OpCode::Stub) { "()".into() } else { self.bare_list(&[subscripts]) };
        format!("{sigil}{name}{}", brackets(container, list))
    }

    /// What a `refassign` makes an alias.
    pub(super) fn aliased_variable(&mut self, op: OpRef) -> String {
        let scope = if op.has(Flags::INTRO) { "local " } else { "" };
        match (op.lexical(), &op.kids()[1..]) {
            (Some(lexical), _) if op.has(Flags::OUR) => format!("my {}", self.declare_lexical(lexical)),
            (Some(lexical), _) => self.lexical_name(lexical),
            (_, &[container, subscript]) => format!("{scope}{}", self.element(container, subscript)),
            (_, place) => format!("{scope}{}", self.dereference(sigil_of(op.was.get()).unwrap_or(b'$'), place[0])),
        }
    }
}

/// Whether a sigil can stand straight before `op`.
pub fn is_plain_scalar(op: OpRef) -> bool {
    let is_named = |glob: &Glob| is_identifier(&glob.name.to_string());
    !op.has(Flags::BRACED | Flags::INTRO | Flags::OUR | Flags::STACKED)
        && (op.is(OpCode::PadSv)
            || op.is(OpCode::Rv2Sv) && op.kid(0).glob().map_or_else(|| is_plain_scalar(op.kid(0)), is_named))
}

fn brackets(container: OpRef, subscript: String) -> String {
    match container.code() {
        OpCode::PadAv | OpCode::Rv2Av => format!("[{subscript}]"),
        // A lone word would be taken for a string.
        _ if is_identifier(&subscript) => format!("{{+{subscript}}}"),
        _ => format!("{{{subscript}}}"),
    }
}
