//! Warning categories, and the decision whether one is on.
//!
//! The categories are numbered as in perl 5.36, and later ones follow. Each has two bits (on, and fatal), which modules
//! read and write through
//! `${^WARNING_BITS}` and the mask that `caller` returns.

use std::fmt::Display;

use super::{convert, errors};
use crate::runtime::{Flow, Host, Pragmas, Runtime};
use crate::value::Str;

macro_rules! categories {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Category { $($variant),* }

        pub static CATEGORIES: &[(Category, &str)] = &[$((Category::$variant, $name)),*];
    };
}

categories! {
    All "all" Closure "closure" Deprecated "deprecated" Exiting "exiting" Glob "glob" Io "io" Closed "closed"
    Exec "exec" Layer "layer" Newline "newline" Pipe "pipe" Unopened "unopened" Misc "misc" Numeric "numeric"
    Once "once" Overflow "overflow" Pack "pack" Portable "portable" Recursion "recursion" Redefine "redefine"
    Regexp "regexp" Severe "severe" Debugging "debugging" Inplace "inplace" Internal "internal" Malloc "malloc"
    Signal "signal" Substr "substr" Syntax "syntax" Ambiguous "ambiguous" Bareword "bareword" Digit "digit"
    Parenthesis "parenthesis" Precedence "precedence" Printf "printf" Prototype "prototype" Qw "qw"
    Reserved "reserved" Semicolon "semicolon" Taint "taint" Threads "threads" Uninitialized "uninitialized"
    Unpack "unpack" Untie "untie" Utf8 "utf8" Void "void" Imprecision "imprecision" Illegalproto "illegalproto"
    NonUnicode "non_unicode" Nonchar "nonchar" Surrogate "surrogate" Experimental "experimental"
    ExperimentalLexicalSubs "experimental::lexical_subs" ExperimentalRegexSets "experimental::regex_sets"
    ExperimentalSmartmatch "experimental::smartmatch" ExperimentalPostderef "experimental::postderef"
    ExperimentalSignatures "experimental::signatures" Syscalls "syscalls" ExperimentalBitwise "experimental::bitwise"
    ExperimentalConstAttr "experimental::const_attr" ExperimentalReStrict "experimental::re_strict"
    ExperimentalRefaliasing "experimental::refaliasing" Locale "locale" Missing "missing" Redundant "redundant"
    ExperimentalDeclaredRefs "experimental::declared_refs"
    ExperimentalAlphaAssertions "experimental::alpha_assertions" ExperimentalScriptRun "experimental::script_run"
    Shadow "shadow" ExperimentalPrivateUse "experimental::private_use"
    ExperimentalUnipropWildcards "experimental::uniprop_wildcards" ExperimentalVlb "experimental::vlb"
    ExperimentalIsa "experimental::isa" ExperimentalTry "experimental::try"
    ExperimentalArgsArrayWithSignatures "experimental::args_array_with_signatures"
    ExperimentalBuiltin "experimental::builtin" ExperimentalDefer "experimental::defer"
    ExperimentalExtraPairedDelimiters "experimental::extra_paired_delimiters"
    ExperimentalForList "experimental::for_list" Scalar "scalar"
    DeprecatedUnicodePropertyName "deprecated::unicode_property_name" DeprecatedDotInInc "deprecated::dot_in_inc"
    DeprecatedVersionDowngrade "deprecated::version_downgrade"
    DeprecatedDelimiterWillBePaired "deprecated::delimiter_will_be_paired"
    DeprecatedSubsequentUseVersion "deprecated::subsequent_use_version" ExperimentalClass "experimental::class"
    ExperimentalKeywordAll "experimental::keyword_all" ExperimentalKeywordAny "experimental::keyword_any"
    ExperimentalEnhancedXx "experimental::enhanced_xx"
    ExperimentalSignatureNamedParameters "experimental::signature_named_parameters" MissingImport "missing_import"
}

impl Category {
    /// The category that switches this one on along with itself.
    pub fn parent(self) -> Category {
        use Category::*;
        match self {
            Closed | Exec | Layer | Newline | Pipe | Unopened | Syscalls => Io,
            Debugging | Inplace | Internal | Malloc => Severe,
            Ambiguous | Bareword | Digit | Parenthesis | Precedence | Printf | Prototype | Qw | Reserved
            | Semicolon | Illegalproto => Syntax,
            NonUnicode | Nonchar | Surrogate => Utf8,
            _ if CATEGORIES[self as usize].1.starts_with("experimental::") => Experimental,
            _ if CATEGORIES[self as usize].1.starts_with("deprecated::") => Deprecated,
            _ => All,
        }
    }

    pub fn is_on_by_default(self) -> bool {
        use Category::*;
        matches!(self, Deprecated | Glob | Debugging | Inplace | Malloc | Locale | MissingImport)
            || matches!(self.parent(), Experimental | Deprecated)
    }
}

/// A warning mask. It grows as modules register categories of their own.
#[derive(Clone, PartialEq, Eq)]
pub struct WarningBits(pub Str);

impl WarningBits {
    pub fn none() -> WarningBits {
        WarningBits(Str::from_bytes(&vec![0; CATEGORIES.len().div_ceil(4)]))
    }

    pub fn all() -> WarningBits {
        WarningBits(Str::from_bytes(&vec![0x55; CATEGORIES.len().div_ceil(4)]))
    }

    pub fn defaults() -> WarningBits {
        let mut bits = WarningBits::none();
        CATEGORIES.iter().for_each(|(category, _)| bits.set(2 * *category as usize, category.is_on_by_default()));
        bits
    }

    /// A category registered after the mask was made follows "all".
    pub fn get(&self, bit: usize) -> bool {
        let bit = if bit / 8 < self.0.len() { bit } else { bit % 2 };
        self.0.bytes().get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }

    pub fn set(&mut self, bit: usize, on: bool) {
        while self.0.len() <= bit / 8 {
            let like_all = self.0.bytes().first().map_or(0, |byte| (byte & 3) * 0x55);
            self.0.push_storage(&[like_all]);
        }
        let byte = &mut self.0.bytes_mut()[bit / 8];
        *byte = *byte & !(1 << (bit % 8)) | u8::from(on) << (bit % 8);
    }
}

/// `-W` and `-X`, which overrule every pragma.
#[derive(Default)]
pub struct Forced(pub Option<bool>);

/// What `-W`, `-X` or a pragma says of `category`, if any of them applies.
fn setting(runtime: &Runtime, pragmas: &Pragmas, category: Category) -> Option<bool> {
    runtime.globals.forced_warnings.0.or_else(|| Some(pragmas.warnings.as_ref()?.get(2 * category as usize)))
}

/// Whether `category` is on under `pragmas`, or else by `-w`.
pub fn is_on(runtime: &Runtime, pragmas: &Pragmas, category: Category) -> bool {
    setting(runtime, pragmas, category)
        .unwrap_or_else(|| convert::plain_truth(&runtime.globals.warn_switch.scalar().raw()))
}

/// Whether `category` has been turned off, which is all that stops a warning that is on by default.
pub fn is_off(runtime: &Runtime, pragmas: &Pragmas, category: Category) -> bool {
    setting(runtime, pragmas, category) == Some(false)
}

pub fn is_enabled(host: &dyn Host, category: Category) -> bool {
    is_on(host, &host.site().pragmas, category)
}

/// Warns at the current position if `category` is on, or dies if it is fatal.
#[cold]
pub fn warn(host: &mut dyn Host, category: Category, message: impl Display) -> Flow<()> {
    if is_enabled(host, category) { issue(host, category, message) } else { Ok(()) }
}

/// As [`warn`], for a warning that is on unless a pragma turns it off.
#[cold]
pub fn warn_by_default(host: &mut dyn Host, category: Category, message: impl Display) -> Flow<()> {
    if is_off(host, &host.site().pragmas, category) { Ok(()) } else { issue(host, category, message) }
}

fn issue(host: &mut dyn Host, category: Category, message: impl Display) -> Flow<()> {
    let message = errors::located(host, message.to_string().into());
    if host.site().pragmas.warnings.as_ref().is_some_and(|bits| bits.get(2 * category as usize + 1)) {
        return Err(errors::throw(host, message));
    }
    errors::emit_warning(host, &message)
}

#[cold]
pub fn undefined(host: &mut dyn Host) -> Flow<()> {
    if !is_enabled(host, Category::Uninitialized) {
        return Ok(());
    }
    host.undefined_operand().warn(host)
}

/// As [`undefined`], for a step that is an op of its own in perl.
#[cold]
pub fn undefined_in(host: &mut dyn Host, operation: &str) -> Flow<()> {
    if !is_enabled(host, Category::Uninitialized) {
        return Ok(());
    }
    UndefinedUse { operation: operation.into(), ..host.undefined_operand() }.warn(host)
}

/// An undefined value, and the operation that it was given to.
pub struct UndefinedUse {
    pub name: Option<String>,
    pub operation: Str,
}

impl UndefinedUse {
    pub fn warn(self, host: &mut dyn Host) -> Flow<()> {
        let name = self.name.map_or(String::new(), |name| format!(" {name}"));
        warn(host, Category::Uninitialized, format_args!("Use of uninitialized value{name} in {}", self.operation))
    }
}
