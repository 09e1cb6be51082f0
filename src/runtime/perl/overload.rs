//! Operator overloading: finding a class's method for an operator, or making do with the ones it has.
//!
//! `use overload` files each method in the stash under `(` and the operator, and `fallback` in the scalar
//! `()`, so ordinary method lookup gives inheritance.

use std::cmp::Ordering;

use super::errors::fail;
use super::operators::Binary;
use super::{convert, methods, scalars};
use crate::runtime::{Flow, Hints, Host};
use crate::value::{Class, Code, Glob, Header, Value};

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fallback {
    /// `fallback => 0`: only the methods as given.
    Never,
    /// Methods may stand in for each other, and it is an error if none does.
    Substitute,
    /// `fallback => 1`: failing that, the built-in operator applies.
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
    if let Some(known) = class.cache().operators.get(symbol) {
        return known.clone();
    }
    let glob = methods::find_glob(host, class, &format!("({symbol}").into());
    class.cache().operators.insert(symbol.into(), glob.clone());
    glob
}

/// The class of `value`, if that class overloads anything.
#[inline]
pub fn overloading_class(host: &mut dyn Host, value: &Value) -> Option<Class> {
    let class = value.referent().filter(|object| may_apply(object))?.class()?;
    if host.site().has(Hints::NO_OVERLOADING) && host.site().pragmas.hint(MASK_HINT).is_none() {
        return None;
    }
    if !is_used_by(host, &class) {
        class.not_overloaded_at.set(host.symbols.epoch.now());
        return None;
    }
    Some(class)
}

pub fn is_used_by(host: &mut dyn Host, class: &Class) -> bool {
    ["(", ")"].iter().any(|marker| entry(host, class, marker).is_some())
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
    match methods::find_or_autoload(host, class, &name)? {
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
}

impl<'a> Side<'a> {
    fn of(host: &mut dyn Host, object: &'a Value, other: &'a Value, swapped: Value) -> Option<Side<'a>> {
        Some(Side { class: overloading_class(host, object)?, object, other, swapped })
    }

    fn call(&self, host: &mut dyn Host, symbol: &str) -> Flow<Option<Value>> {
        self.call_with(host, symbol, None)
    }

    fn call_with(&self, host: &mut dyn Host, symbol: &str, extra: Option<Value>) -> Flow<Option<Value>> {
        let Some(code) = method(host, &self.class, symbol)? else { return Ok(None) };
        let arguments: smallvec::SmallVec<[Value; 5]> =
            [self.object, self.other, &self.swapped].into_iter().cloned().chain(extra).collect();
        host.call_scalar(&code, &arguments).map(Some)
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

/// The result of an overloaded binary operator, or `None` if the built-in one applies.
#[inline]
pub fn binary(host: &mut dyn Host, operator: Binary, left: &Value, right: &Value, form: Form) -> Flow<Option<Value>> {
    if left.referent().is_some_and(may_apply) || right.referent().is_some_and(may_apply) {
        return dispatch_binary(host, operator, left, right, form);
    }
    Ok(None)
}

fn dispatch_binary(
    host: &mut dyn Host,
    operator: Binary,
    left: &Value,
    right: &Value,
    form: Form,
) -> Flow<Option<Value>> {
    let unswapped = if form == Form::Assigning { Value::Undef } else { Value::False };
    let sides = [Side::of(host, left, right, unswapped), Side::of(host, right, left, Value::True)];
    let symbol = format!("{}{}", operator.symbol(), if form == Form::Assigning { "=" } else { "" });
    if let (Form::Assigning, Some(side)) = (form, &sides[0]) {
        attempt!(mutate(host, side, &symbol, false));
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
                let order = convert::float(host, &order)?.partial_cmp(&0.0).or(Some(Ordering::Equal));
                return Ok(Some(operator.answer(order)));
            }
        }
    }
    let is_textual = matches!(operator, Binary::Concat | Binary::Repeat);
    for side in sides.iter().flatten() {
        // Converting to a string is how these two operators are made from others.
        if !(is_textual && side.may_substitute(host) && method(host, &side.class, "\"\"")?.is_some()) {
            attempt!(side.call_with(host, "nomethod", Some(symbol.as_str().into())));
        }
    }
    let allows = |fallback| fallback == Fallback::Builtin || is_textual && fallback == Fallback::Substitute;
    if sides.iter().flatten().all(|side| allows(fallback(host, &side.class))) {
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

/// Calls a method that changes its object, on a copy if another variable shares the object. The result is
/// what the variable should hold afterwards.
fn mutate(host: &mut dyn Host, side: &Side, symbol: &str, keeps_object: bool) -> Flow<Option<Value>> {
    if method(host, &side.class, symbol)?.is_none() {
        return Ok(None);
    }
    // One reference is the variable's, and one is the operand fetched from it.
    let is_shared = side.object.referent().is_some_and(|object| object.count() > 2);
    let copier = Side { class: side.class.clone(), object: side.object, other: Value::UNDEF, swapped: Value::False };
    let copy = if is_shared { copier.call(host, "=")?.or_else(|| copy_plain_scalar(side)) } else { None };
    // The method may assign to `$_[0]`, which stands for the variable.
    let variable = crate::value::Scalar::holding(copy.unwrap_or_else(|| side.object.clone()));
    let object = &Value::Alias(variable.clone());
    let result =
        Side { object, other: side.other, swapped: Value::Undef, class: side.class.clone() }.call(host, symbol)?;
    if keeps_object { scalars::get(host, &variable).map(Some) } else { Ok(result) }
}

fn copy_plain_scalar(side: &Side) -> Option<Value> {
    let Value::ScalarRef(cell) = side.object else { return None };
    let copy = crate::value::Scalar::holding(
        Some(cell.raw()).filter(|content| content.is_direct() && !content.is_reference())?,
    );
    copy.header().set_class(side.class.clone());
    Some(Value::ScalarRef(copy))
}

/// The result of an overloaded operator or function of one argument that needs no stand-in.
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

/// The result of an overloaded function of two arguments.
pub fn function(host: &mut dyn Host, symbol: &str, left: &Value, right: &Value) -> Flow<Option<Value>> {
    for side in [Side::of(host, left, right, Value::False), Side::of(host, right, left, Value::True)].iter().flatten() {
        attempt!(side.call(host, symbol));
    }
    Ok(None)
}

fn give_up(host: &mut dyn Host, side: &Side, symbol: &str) -> Flow<Option<Value>> {
    attempt!(side.call_with(host, "nomethod", Some(symbol.into())));
    if fallback(host, &side.class) == Fallback::Builtin {
        return Ok(None);
    }
    fail!(host, "Operation \"{symbol}\": no method found, {}", describe(Some(side.class.clone())))
}

pub fn negate(host: &mut dyn Host, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, "neg"));
    if side.may_substitute(host) {
        attempt!(
            Side { class: side.class.clone(), object: value, other: &Value::Int(0), swapped: Value::True }
                .call(host, "-")
        );
    }
    give_up(host, &side, "neg")
}

pub fn absolute(host: &mut dyn Host, value: &Value) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::False) else { return Ok(None) };
    attempt!(side.call(host, "abs"));
    let mut has_any =
        |symbols: [&str; 2]| symbols.iter().any(|symbol| matches!(method(host, &side.class, symbol), Ok(Some(_))));
    if !(has_any(["<", "<=>"]) && has_any(["neg", "-"]) && side.may_substitute(host)) {
        return give_up(host, &side, "abs");
    }
    let is_negative = binary(host, Binary::Less, value, &Value::Int(0), Form::Plain)?.unwrap_or_default();
    if convert::truth(host, &is_negative)? { negate(host, value) } else { Ok(Some(value.clone())) }
}

/// The new value for an overloaded `++` or `--`.
pub fn step(host: &mut dyn Host, value: &Value, step: i64) -> Flow<Option<Value>> {
    let Some(side) = Side::of(host, value, Value::UNDEF, Value::Undef) else { return Ok(None) };
    let [own, assigning, plain] = if step > 0 { ["++", "+=", "+"] } else { ["--", "-=", "-"] };
    attempt!(mutate(host, &side, own, true));
    if side.may_substitute(host) {
        let by_one = Side { class: side.class.clone(), object: value, other: &Value::Int(1), swapped: Value::Undef };
        attempt!(mutate(host, &by_one, assigning, false));
        attempt!(by_one.call(host, plain));
    }
    give_up(host, &side, own)
}

/// What an object converts to. Any other value is returned as it is.
pub fn convert(host: &mut dyn Host, value: &Value, conversion: Conversion) -> Flow<Value> {
    let symbols = match conversion {
        Conversion::Text => ["\"\"", "0+", "bool"],
        Conversion::Number => ["0+", "\"\"", "bool"],
        Conversion::Truth => ["bool", "0+", "\"\""],
    };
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
    Ok(value.clone())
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
