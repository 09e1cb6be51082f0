//! Operator overloading: finding a class's method for an operator, or deriving one from its other methods.
//!
//! `use overload` files each method in the stash under `(` and the operator, and `fallback` in the scalar
//! `()`, so ordinary method lookup gives inheritance.

use std::cmp::Ordering;

use super::errors::fail;
use super::operators::{Binary, Domain};
use super::warnings::{self, Category, UndefinedUse};
use super::{convert, methods, scalars};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Class, Code, Glob, Header, Scalar, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// As in `+=`.
    Assigning,
}

#[derive(Clone, Copy)]
pub enum Conversion {
    Text,
    Number,
    Truth,
}

impl Conversion {
    /// Its own operator, and then those that can stand in for it.
    fn symbols(self) -> [&'static str; 3] {
        match self {
            Conversion::Text => ["\"\"", "0+", "bool"],
            Conversion::Number => ["0+", "\"\"", "bool"],
            Conversion::Truth => ["bool", "0+", "\"\""],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fallback {
    /// `fallback => 0`: only the methods as given.
    Never,
    /// A missing method may be derived from others, and it is an error if that fails.
    Substitute,
    /// `fallback => 1`: if no method can be derived, the built-in operator applies.
    Builtin,
}

/// A quick test that is false for nearly every object that overloads nothing.
#[inline(always)]
pub fn may_apply(object: &Header) -> bool {
    object.with_class(|class| class.is_some_and(|class| class.may_overload()))
}

/// As [`may_apply`], for `@{}` and its like, which few of the classes that overload anything have.
#[inline(always)]
pub fn may_redirect(object: &Header) -> bool {
    object.with_class(|class| class.is_some_and(|class| class.may_overload_dereference()))
}

/// What the overloaded dereference `symbol` gives, if `value` has one.
pub fn dereference(host: &mut dyn Host, symbol: &str, value: &Value) -> Flow<Option<Value>> {
    let Some(class) = value.referent().filter(|object| may_redirect(object)).and_then(Header::class) else {
        return Ok(None);
    };
    if ["${}", "@{}", "%{}", "&{}", "*{}"].iter().all(|symbol| entry(host, &class, symbol).is_none()) {
        class.plain_dereference_at.set(host.symbols.epoch.now());
    }
    unary(host, symbol, value)
}

/// The glob under which `class` or an ancestor has filed `symbol`.
fn entry(host: &mut dyn Host, class: &Class, symbol: &str) -> Option<Glob> {
    // No operator has a name of more than eight bytes, so the name is its own key.
    let key = symbol.bytes().try_fold(0u64, |key, byte| Some(key.checked_mul(256)? | u64::from(byte)));
    if let Some((_, known)) = class.cache().operators.iter().find(|(known, _)| Some(*known) == key) {
        return known.clone();
    }
    let glob = methods::find_glob(host, class, &format!("({symbol}").into());
    class.cache().operators.extend(key.map(|key| (key, glob.clone())));
    glob
}

/// The class of `value`, if that class overloads anything.
#[inline]
pub fn overloading_class(host: &mut dyn Host, value: &Value) -> Option<Class> {
    let class = value.referent().filter(|object| may_apply(object))?.class()?;
    if host.site().has(Hints::NO_OVERLOADING) && host.site().pragmas.hint(MASK_HINT).is_none() {
        return None;
    }
    if !has_operators(host, &class) {
        class.not_overloaded_at.set(host.symbols.epoch.now());
        return None;
    }
    Some(class)
}

pub fn is_used_by(host: &mut dyn Host, class: &Class) -> bool {
    ["(", ")"].iter().any(|marker| entry(host, class, marker).is_some())
}

/// Whether the class has a `fallback` or a method. A bare `use overload` gives it neither.
fn has_operators(host: &mut dyn Host, class: &Class) -> bool {
    if let Some(known) = class.cache().is_overloaded {
        return known;
    }
    let ancestors = methods::ancestors(host, class).unwrap_or_default();
    let is_operator = |name: &crate::value::Str| name.bytes().starts_with(b"(") && *name != *"((";
    let has_any = is_used_by(host, class)
        && ancestors
            .iter()
            .chain([&"UNIVERSAL".into()])
            .filter_map(|name| host.symbols.find_class(name))
            .chain([class.clone()])
            .any(|ancestor| ancestor.stash.table().iter().any(|(name, _)| is_operator(name)));
    class.cache().is_overloaded = Some(has_any);
    has_any
}

/// The key in `%^H` of the operators that `no overloading` has named, with spaces between them.
pub const MASK_HINT: &str = "overloading";

fn is_masked(host: &dyn Host, symbol: &str) -> bool {
    let mask = host.site().has(Hints::NO_OVERLOADING).then(|| host.site().pragmas.hint(MASK_HINT)).flatten();
    mask.is_some_and(|mask| convert::plain_text(mask).to_string().split(' ').any(|masked| masked == symbol))
}

/// Whether `no overloading` makes a `qr//` object convert to its address here, and not to its pattern.
pub fn hides_patterns(host: &dyn Host) -> bool {
    host.site().has(Hints::NO_OVERLOADING) && (host.site().pragmas.hint(MASK_HINT).is_none() || is_masked(host, "\"\""))
}

/// The method that applies to the operator `symbol` here.
pub fn method(host: &mut dyn Host, class: &Class, symbol: &str) -> Flow<Option<Code>> {
    if is_masked(host, symbol) { Ok(None) } else { declared_method(host, class, symbol) }
}

/// The method that `class` gives for the operator `symbol`.
pub fn declared_method(host: &mut dyn Host, class: &Class, symbol: &str) -> Flow<Option<Code>> {
    let Some((code, glob)) = entry(host, class, symbol).and_then(|glob| Some((glob.code()?, glob))) else {
        return Ok(None);
    };
    let label = code.label();
    if !(label.package == *"overload" && label.name == *"nil") {
        return Ok(Some(code));
    }
    // The method was given by name, and the name is in the scalar of the same glob.
    let name = convert::plain_text(&glob.scalar().raw());
    let found = methods::find_qualified(host, class, &name);
    match found.map_or_else(|| methods::find_or_autoload(host, class, &name), |code| Ok(Some(code)))? {
        Some(code) => Ok(Some(code)),
        None => fail!(host, "Can't resolve method \"{name}\" overloading \"{symbol}\" in package \"{}\"", class.name),
    }
}

fn fallback(host: &mut dyn Host, class: &Class) -> Fallback {
    match entry(host, class, ")").map(|glob| glob.scalar().raw()) {
        None | Some(Value::Undef) => Fallback::Substitute,
        Some(setting) if convert::plain_truth(&setting) => Fallback::Builtin,
        Some(_) => Fallback::Never,
    }
}

/// An operand whose class overloads something.
struct Side<'a> {
    class: Class,
    object: &'a Value,
    other: &'a Value,
    /// What the method gets as its third argument.
    swapped: Value,
    /// Under the `bitwise` feature a method for `&`, `|`, `^` or `~` gets a fifth, which is true.
    is_numeric: bool,
}

impl<'a> Side<'a> {
    fn of(host: &mut dyn Host, object: &'a Value, other: &'a Value, swapped: Value) -> Option<Side<'a>> {
        Some(Side { class: overloading_class(host, object)?, object, other, swapped, is_numeric: false })
    }

    /// The same object, with other arguments for its method.
    fn with(&self, other: &'a Value, swapped: Value) -> Side<'a> {
        Side { class: self.class.clone(), object: self.object, other, swapped, is_numeric: false }
    }

    fn call(&self, host: &mut dyn Host, symbol: &str) -> Flow<Option<Value>> {
        self.call_with(host, symbol, None)
    }

    fn call_with(&self, host: &mut dyn Host, symbol: &str, extra: Option<Value>) -> Flow<Option<Value>> {
        let Some(code) = method(host, &self.class, symbol)? else { return Ok(None) };
        let count = if self.is_numeric { 5 } else { 3 + usize::from(extra.is_some()) };
        let arguments = [self.object.clone(), self.other.clone(), self.swapped.clone(), extra.into(), Value::True];
        let result = host.call_scalar(&code, &arguments[..count]);
        arguments.into_iter().for_each(Value::discard);
        result.map(Some)
    }

    fn may_substitute(&self, host: &mut dyn Host) -> bool {
        fallback(host, &self.class) != Fallback::Never
    }
}

/// Returns `Ok(Some(_))` from the current function if the call found a method.
macro_rules! attempt {
    ($call:expr) => {
        if let Some(result) = $call? {
            return Ok(Some(result));
        }
    };
}

/// The result of an overloaded binary operator, or `None` if the built-in one applies. A method gets `arguments`,
/// which are the operands or the variables that hold them.
#[inline]
pub fn binary(
    host: &mut dyn Host,
    operator: Binary,
    domain: Domain,
    operands: [&Value; 2],
    arguments: [&Value; 2],
    form: Form,
) -> Flow<Option<Value>> {
    if operands.iter().any(|operand| operand.referent().is_some_and(may_apply)) {
        return dispatch_binary(host, operator, domain, operands, arguments, form);
    }
    Ok(None)
}

fn dispatch_binary(
    host: &mut dyn Host,
    operator: Binary,
    domain: Domain,
    [left, right]: [&Value; 2],
    [first, second]: [&Value; 2],
    form: Form,
) -> Flow<Option<Value>> {
    let unswapped = if form == Form::Assigning { Value::Undef } else { Value::False };
    let mut sides = [
        Side::of(host, left, second, unswapped).map(|side| Side { object: first, ..side }),
        Side::of(host, right, first, Value::True).map(|side| Side { object: second, ..side }),
    ];
    let is_numeric = domain.numeric_bits && matches!(operator, Binary::BitAnd | Binary::BitOr | Binary::BitXor);
    sides.iter_mut().flatten().for_each(|side| side.is_numeric = is_numeric);
    let symbol = if form == Form::Assigning { operator.assigning_symbol() } else { operator.symbol() };
    if let (Form::Assigning, Some(side)) = (form, &sides[0]) {
        attempt!(mutate(host, side, symbol, None, Outcome::Result));
    }
    for (index, side) in sides.iter().enumerate() {
        // `-` stands in for `-=` only by fallback.
        if let Some(side) = side
            && (index == 1 || form == Form::Plain || side.may_substitute(host))
        {
            attempt!(side.call(host, operator.symbol()));
        }
    }
    if let Some(three_way) = operator.three_way().filter(|three_way| *three_way != operator) {
        for side in sides.iter().flatten() {
            if side.may_substitute(host)
                && let Some(order) = side.call(host, three_way.symbol())?
            {
                if !order.is_defined() && warnings::is_enabled(host, Category::Uninitialized) {
                    UndefinedUse { name: None, operation: host.operation() }.warn(host)?;
                }
                let order = if order.is_defined() { convert::float(host, &order)? } else { 0.0 }
                    .partial_cmp(&0.0)
                    .or(Some(Ordering::Equal));
                return Ok(Some(operator.answer(order)));
            }
        }
    }
    // These two operators are derived by converting the object to a string.
    if matches!(operator, Binary::Concat | Binary::Repeat)
        && sides.iter().flatten().all(|side| side.may_substitute(host))
    {
        return Ok(None);
    }
    let named = Some(Value::from(symbol));
    if let (Form::Assigning, Some(side)) = (form, &sides[0]) {
        attempt!(mutate(host, side, "nomethod", named.clone(), Outcome::Result));
    }
    for side in sides.iter().flatten() {
        attempt!(side.call_with(host, "nomethod", named.clone()));
    }
    if sides.iter().flatten().all(|side| fallback(host, &side.class) == Fallback::Builtin) {
        return Ok(None);
    }
    let [left, right] = sides.map(|side| describe(side.map(|side| side.class)));
    fail!(host, "Operation \"{symbol}\": no method found,\n\tleft {left},\n\tright {right}")
}

fn describe(class: Option<Class>) -> String {
    class.map_or("argument has no overloaded magic".into(), |class| {
        format!("argument in overloaded package {}", class.name)
    })
}

/// What a variable holds after a method has changed its object.
#[derive(Clone, Copy)]
enum Outcome {
    Object,
    Result,
}

/// Calls a method that changes its object, on a copy if another variable shares the object.
fn mutate(
    host: &mut dyn Host,
    side: &Side,
    symbol: &str,
    extra: Option<Value>,
    outcome: Outcome,
) -> Flow<Option<Value>> {
    if method(host, &side.class, symbol)?.is_none() {
        return Ok(None);
    }
    // One reference is the variable's, and one is the operand fetched from it.
    let is_shared = side.object.referent().is_some_and(|object| object.count() > 2);
    let copy = if is_shared { copy(host, side)? } else { None };
    // The method may assign to `$_[0]`, which stands for the variable.
    let variable = Scalar::holding(copy.unwrap_or_else(|| side.object.clone()));
    let object = &Value::Alias(variable.clone());
    let result = Side { object, is_numeric: side.is_numeric, ..side.with(side.other, side.swapped.clone()) }
        .call_with(host, symbol, extra)?;
    match outcome {
        Outcome::Object => scalars::get(host, &variable).map(Some),
        Outcome::Result => Ok(result),
    }
}

fn copy(host: &mut dyn Host, side: &Side) -> Flow<Option<Value>> {
    match side.with(Value::UNDEF, Value::False).call(host, "=")? {
        Some(copy) if !copy.is_reference() => fail!(host, "Copy method did not return a reference"),
        copy => Ok(copy.or_else(|| copy_plain_scalar(side))),
    }
}

fn copy_plain_scalar(side: &Side) -> Option<Value> {
    let Value::ScalarRef(cell) = side.object else { return None };
    let copy = Scalar::holding(Some(cell.raw()).filter(|content| content.is_direct() && !content.is_reference())?);
    copy.header().set_class(side.class.clone());
    Some(Value::ScalarRef(copy))
}

/// The result of an overloaded operator or function of one argument that conversion can stand in for.
#[inline]
pub fn unary(host: &mut dyn Host, symbol: &str, value: &Value) -> Flow<Option<Value>> {
    match Side::of(host, value, Value::UNDEF, Value::False) {
        Some(side) => side.call(host, symbol),
        None => Ok(None),
    }
}

/// As [`unary`], for an operator that applies to the converted value only with `fallback => 1`.
#[inline]
pub fn strict_unary(host: &mut dyn Host, symbol: &str, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, symbol));
    give_up(host, &side, symbol)
}

/// The result of an overloaded `~`.
pub fn complement(host: &mut dyn Host, domain: Domain, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    let side = Side { is_numeric: domain.numeric_bits, ..side };
    attempt!(side.call(host, "~"));
    give_up(host, &side, "~")
}

/// The result of an overloaded function of two arguments.
pub fn function(host: &mut dyn Host, symbol: &str, left: &Value, right: &Value) -> Flow<Option<Value>> {
    let sides = [Side::of(host, left, right, Value::False), Side::of(host, right, left, Value::True)];
    for side in sides.iter().flatten() {
        attempt!(side.call(host, symbol));
    }
    for side in sides.iter().flatten() {
        attempt!(give_up(host, side, symbol));
    }
    Ok(None)
}

pub fn not(host: &mut dyn Host, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, "!"));
    let can_convert = side.may_substitute(host) && has_any(host, &side, &Conversion::Truth.symbols());
    if can_convert { Ok(None) } else { give_up(host, &side, "!") }
}

fn has_any(host: &mut dyn Host, side: &Side, symbols: &[&str]) -> bool {
    symbols.iter().any(|symbol| matches!(method(host, &side.class, symbol), Ok(Some(_))))
}

fn give_up(host: &mut dyn Host, side: &Side, symbol: &str) -> Flow<Option<Value>> {
    attempt!(side.call_with(host, "nomethod", Some(symbol.into())));
    if fallback(host, &side.class) == Fallback::Builtin || is_masked(host, symbol) {
        return Ok(None);
    }
    fail!(host, "Operation \"{symbol}\": no method found, {}", describe(Some(side.class.clone())))
}

pub fn negate(host: &mut dyn Host, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, "neg"));
    if side.may_substitute(host) {
        attempt!(side.with(&Value::Int(0), Value::True).call(host, "-"));
    }
    give_up(host, &side, "neg")
}

pub fn absolute(host: &mut dyn Host, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, "abs"));
    if !(has_any(host, &side, &["<", "<=>"]) && has_any(host, &side, &["neg", "-"]) && side.may_substitute(host)) {
        return give_up(host, &side, "abs");
    }
    let operands = [value, &Value::Int(0)];
    let is_negative =
        binary(host, Binary::Less, Domain::default(), operands, operands, Form::Plain)?.unwrap_or_default();
    if convert::truth(host, &is_negative)? { negate(host, value) } else { Ok(Some(value.clone())) }
}

/// The new value for an overloaded `++` or `--`.
pub fn step(host: &mut dyn Host, value: &Value, step: i64) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    let [own, assigning, plain] = if step > 0 { ["++", "+=", "+"] } else { ["--", "-=", "-"] };
    attempt!(mutate(host, &side, own, None, Outcome::Object));
    if side.may_substitute(host) {
        let by_one = side.with(&Value::Int(1), Value::Undef);
        attempt!(mutate(host, &by_one, assigning, None, Outcome::Object));
        attempt!(by_one.call(host, plain));
    }
    attempt!(mutate(host, &side, "nomethod", Some(own.into()), Outcome::Object));
    give_up(host, &side, own)
}

/// What an object converts to. Any other value is returned as it is.
pub fn convert(host: &mut dyn Host, value: &Value, conversion: Conversion) -> Flow<Value> {
    let symbols = conversion.symbols();
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(value.clone()) };
    for (index, symbol) in symbols.into_iter().enumerate() {
        if index == 1 && !side.may_substitute(host) || index == 0 && is_masked(host, symbol) {
            break;
        }
        if let Some(result) = side.call(host, symbol)? {
            let is_another_object = result.is_reference() && !scalars::is_same_reference(&result, value);
            return if is_another_object { convert_nested(host, &result, conversion) } else { Ok(result) };
        }
    }
    if symbols.iter().any(|symbol| is_masked(host, symbol)) {
        return Ok(value.clone());
    }
    Ok(give_up(host, &side, symbols[0])?.unwrap_or_else(|| value.clone()))
}

/// A conversion may answer with a new object each time, without end.
fn convert_nested(host: &mut dyn Host, value: &Value, conversion: Conversion) -> Flow<Value> {
    #[derive(Default)]
    struct Depth(usize);

    if host.extension::<Depth>().0 >= 200 {
        fail!(host, "Overloaded conversions are nested more than 200 deep");
    }
    host.extension::<Depth>().0 += 1;
    let result = convert(host, value, conversion);
    host.extension::<Depth>().0 -= 1;
    result
}
