//! `List::Util`.

use std::cmp::Ordering;

use hashbrown::HashSet;

use crate::runtime::native::Items;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::functions::math::random_fraction;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::operators::{self, Binary, Domain};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arithmetic, arrays, convert, deref, destruction, methods, overload, scalars};
use crate::runtime::{Flow, Host, Native, Want, current_package};
use crate::value::{Array, Code, Glob, Scalar, Str, Value};

macro_rules! search {
    ($name:literal, $sought:literal, $answer:expr) => {
        Native::searching($name, |host, block, items| find(host, $name, block, items, $sought).map($answer))
    };
}

pub static LIST_UTIL: &[Native] = &[
    search!("first", true, Value::from),
    search!("any", true, |found: Option<Value>| found.is_some().into()),
    search!("none", true, |found: Option<Value>| found.is_none().into()),
    search!("all", false, |found: Option<Value>| found.is_none().into()),
    search!("notall", false, |found: Option<Value>| found.is_some().into()),
    Native::list("reduce", 1, |host, given, _| reduce(host, "reduce", given, |_| {}).map(|last| vec![last]))
        .prototyped("&@"),
    Native::list("reductions", 1, reductions).prototyped("&@"),
    Native::scalar("sum", 0, |host, given| fold(host, Binary::Add, given, Value::Undef)).prototyped("@"),
    Native::scalar("sum0", 0, |host, given| fold(host, Binary::Add, given, 0.into())).prototyped("@"),
    Native::scalar("product", 0, |host, given| fold(host, Binary::Multiply, given, 1.into())).prototyped("@"),
    Native::scalar("min", 0, |host, given| extreme_number(host, given, Ordering::Less)).prototyped("@"),
    Native::scalar("max", 0, |host, given| extreme_number(host, given, Ordering::Greater)).prototyped("@"),
    Native::scalar("minstr", 0, |host, given| extreme_text(host, given, Ordering::Less)).prototyped("@"),
    Native::scalar("maxstr", 0, |host, given| extreme_text(host, given, Ordering::Greater)).prototyped("@"),
    Native::list("shuffle", 0, |host, given, _| draw(host, given, given.len())).prototyped("@"),
    Native::list("sample", 1, sample).prototyped("$@"),
    Native::list("uniq", 0, |host, given, want| distinct(host, given, want, Equality::Value)).prototyped("@"),
    Native::list("uniqstr", 0, |host, given, want| distinct(host, given, want, Equality::Text)).prototyped("@"),
    Native::list("uniqnum", 0, |host, given, want| distinct(host, given, want, Equality::Number)).prototyped("@"),
    Native::list("uniqint", 0, |host, given, want| distinct(host, given, want, Equality::Integer)).prototyped("@"),
    Native::list("head", 1, |host, given, _| Ok(given[1..][..portion(host, given)?].to_vec())).prototyped("$@"),
    Native::list("tail", 1, |host, given, _| Ok(given[given.len() - portion(host, given)?..].to_vec()))
        .prototyped("$@"),
    Native::list("pairs", 0, pairs).prototyped("@"),
    Native::list("unpairs", 0, unpairs).prototyped("@"),
    Native::list("pairkeys", 0, |host, given, _| side_of_pairs(host, "pairkeys", given, 0)).prototyped("@"),
    Native::list("pairvalues", 0, |host, given, _| side_of_pairs(host, "pairvalues", given, 1)).prototyped("@"),
    Native::aliasing("pairmap", 1, pair_map).prototyped("&@"),
    Native::aliasing("pairgrep", 1, pair_grep).prototyped("&@"),
    Native::aliasing("pairfirst", 1, pair_first).prototyped("&@"),
    Native::list("zip", 0, |host, given, _| rows(host, given, usize::max).map(zipped)),
    Native::list("zip_longest", 0, |host, given, _| rows(host, given, usize::max).map(zipped)),
    Native::list("zip_shortest", 0, |host, given, _| rows(host, given, usize::min).map(zipped)),
    Native::list("mesh", 0, |host, given, _| rows(host, given, usize::max).map(|rows| rows.concat())),
    Native::list("mesh_longest", 0, |host, given, _| rows(host, given, usize::max).map(|rows| rows.concat())),
    Native::list("mesh_shortest", 0, |host, given, _| rows(host, given, usize::min).map(|rows| rows.concat())),
];

static PAIR: &[Native] = &[
    Native::scalar("key", 1, |host, pair| deref::array(host, &pair[0]).and_then(|pair| arrays::fetch(host, &pair, 0))),
    Native::scalar("value", 1, |host, pair| {
        deref::array(host, &pair[0]).and_then(|pair| arrays::fetch(host, &pair, 1))
    }),
    Native::scalar("TO_JSON", 1, |host, pair| {
        deref::array(host, &pair[0])
            .and_then(|pair| arrays::values(host, &pair))
            .map(|both| Array::holding(both).into())
    }),
];

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    host.symbols.define_natives("List::Util::_Pair", PAIR);
    // In perl one library holds all three modules, and programs count on that.
    host.symbols.define_natives("Scalar::Util", super::scalar_util::SCALAR_UTIL);
    host.symbols.define_natives("Sub::Util", super::introspection::SUB_UTIL);
    super::set_variable(host, "List::Util::REAL_MULTICALL", Value::True);
    super::offer(host, "List::Util", LIST_UTIL)
}

/// A block, and the package variables through which it gets its items. They are put back when it is dropped.
struct Block<const N: usize> {
    code: Code,
    variables: [(Glob, Scalar); N],
}

impl<const N: usize> Block<N> {
    fn new(host: &mut dyn Host, function: &str, block: &Value, globs: [Glob; N]) -> Flow<Self> {
        let block = scalars::fetch(host, block)?;
        match deref::existing_code(host, &block) {
            Some(code) if code.is_defined() => {
                Ok(Block { code, variables: globs.map(|glob| (glob.clone(), glob.scalar())) })
            }
            Some(_) => fail!(host, "Undefined subroutine in {function}"),
            None => fail!(host, "Not a subroutine reference"),
        }
    }

    #[inline(always)]
    fn bind(&self, items: [&Value; N]) -> &Code {
        for ((glob, _), item) in self.variables.iter().zip(items) {
            // A cell that nothing else has kept can take the next item too.
            match glob.scalar() {
                cell if item.is_direct() && cell.header().is_private(2) => cell.replace(item.clone()).discard(),
                _ => drop(glob.replace_scalar(scalars::cell_of(item))),
            }
        }
        &self.code
    }

    fn test(&self, host: &mut dyn Host, items: [&Value; N]) -> Flow<bool> {
        let verdict = host.call_block(self.bind(items), Want::Scalar)?.pop().into();
        convert::truth(host, &verdict)
    }
}

impl Block<2> {
    fn of_pairs(host: &mut dyn Host, function: &str, block: &Value) -> Flow<Self> {
        let package = current_package(host);
        let globs = ["a", "b"].map(|name| host.symbols.entry(&package, &name.into()));
        Block::new(host, function, block, globs)
    }
}

impl<const N: usize> Drop for Block<N> {
    fn drop(&mut self) {
        self.variables.iter().for_each(|(glob, cell)| drop(glob.replace_scalar(cell.clone())));
    }
}

/// The first item for which the block's truth is `sought`.
fn find(host: &mut dyn Host, function: &str, block: &Value, items: Items, sought: bool) -> Flow<Option<Value>> {
    let topic = host.globals.topic.clone();
    let block = Block::new(host, function, block, [topic])?;
    let (mut tested, mut index) = (items.get(host, 0)?, 0);
    let Some(first) = &tested else { return Ok(None) };
    host.call_repeatedly(block.bind([first]), &mut |host, verdict| {
        let is_found = convert::simple_truth(&verdict).map_or_else(|| convert::truth(host, &verdict), Ok)? == sought;
        verdict.discard();
        if is_found {
            return Ok(false);
        }
        index += 1;
        std::mem::replace(&mut tested, items.get(host, index)?).into_iter().for_each(Value::discard);
        Ok(tested.as_ref().map(|item| block.bind([item])).is_some())
    })?;
    Ok(tested)
}

fn reduce(host: &mut dyn Host, function: &str, arguments: &[Value], mut note: impl FnMut(&Value)) -> Flow<Value> {
    let (block, mut items) = (Block::of_pairs(host, function, &arguments[0])?, arguments[1..].iter());
    let Some(mut total) = items.next().cloned() else { return Ok(Value::Undef) };
    note(&total);
    let Some(second) = items.next() else { return Ok(total) };
    host.call_repeatedly(block.bind([&total, second]), &mut |_, result| {
        note(&result);
        total.overwrite(result);
        Ok(items.next().map(|item| block.bind([&total, item])).is_some())
    })?;
    Ok(total)
}

fn reductions(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let mut steps = Vec::new();
    reduce(host, "reductions", arguments, |total| steps.push(total.clone()))?;
    Ok(steps)
}

fn fold(host: &mut dyn Host, operator: Binary, items: &[Value], if_empty: Value) -> Flow<Value> {
    let Some((first, rest)) = items.split_first() else { return Ok(if_empty) };
    let start = if first.class().is_some() { first.clone() } else { convert::number(host, first)?.into() };
    let (mut total, mut rest) = (start, rest);
    while let (Value::Int(sum), [Value::Int(next), later @ ..], Binary::Add) = (&mut total, rest, operator)
        && let Some(larger) = sum.checked_add(*next)
    {
        (*sum, rest) = (larger, later);
    }
    rest.iter().try_fold(total, |total, item| match (Number::of(&total), Number::of(item), operator) {
        (Some(left), Some(right), Binary::Add) => Ok(arithmetic::add(left, right).into()),
        _ => operators::binary(host, operator, Domain::default(), &total, item),
    })
}

/// Declines unless there are integers and nothing else.
fn extreme_integer(items: &[Value], side: Ordering) -> Option<i64> {
    let mut integers = items.iter().map(|item| if let Value::Int(number) = item { Some(*number) } else { None });
    let first = integers.next()??;
    integers.try_fold(first, |best, next| Some(if side.is_lt() { best.min(next?) } else { best.max(next?) }))
}

fn extreme_number(host: &mut dyn Host, items: &[Value], side: Ordering) -> Flow<Value> {
    if let Some(extreme) = extreme_integer(items, side) {
        return Ok(extreme.into());
    }
    if items.iter().any(|item| {
        overload::overloading_class(host, item)
            .is_some_and(|class| methods::find(host, &class, &"(<=>".into()).is_some())
    }) {
        return items[1..].iter().try_fold(items[0].clone(), |best, item| {
            let order = operators::binary(host, Binary::Compare, Domain::default(), item, &best)?;
            Ok(if convert::integer(host, &order)?.cmp(&0) == side { item.clone() } else { best })
        });
    }
    let mut best: Option<(Number, &Value)> = None;
    for item in items {
        let number = convert::number(host, item)?;
        // Of equal items, `min` gives the first and `max` the last.
        let wins = |best| number.compare(best).is_some_and(|order| order.then(Ordering::Greater) == side);
        if best.is_none_or(|(best, _)| best.float().is_nan() || wins(best)) {
            best = Some((number, item));
        }
    }
    Ok(best.map(|(_, item)| item.clone()).into())
}

fn extreme_text(host: &mut dyn Host, items: &[Value], side: Ordering) -> Flow<Value> {
    let keyed = super::texts(host, items)?.into_iter().zip(items);
    Ok(keyed
        .reduce(|best, next| if next.0.cmp(&best.0) == side { next } else { best })
        .map(|best| best.1.clone())
        .into())
}

/// `count` of the items, in random order. `$List::Util::RAND` can supply the randomness.
fn draw(host: &mut dyn Host, items: &[Value], count: usize) -> Flow<Vec<Value>> {
    let (mut items, generator) = (items.to_vec(), super::variable(host, "List::Util::RAND")?);
    for last in (1..items.len()).rev() {
        let fraction = match &generator {
            Value::CodeRef(code) => convert::plain_number(&host.call_scalar(code, &[])?).float().fract().abs(),
            _ => random_fraction(host),
        };
        items.swap(last, (fraction * (last + 1) as f64) as usize);
    }
    items.truncate(count);
    Ok(items)
}

fn sample(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let count = convert::integer(host, &arguments[0])?.max(0) as usize;
    draw(host, &arguments[1..], count)
}

#[derive(Clone, Copy)]
enum Equality {
    /// As strings, with `undef` different from all of them.
    Value,
    Text,
    Number,
    Integer,
}

/// What tells an item from others, and the form in which it is returned.
fn identity(host: &mut dyn Host, item: &Value, sameness: Equality) -> Flow<(Option<Str>, Value)> {
    let as_text = |number: Number| match number {
        Number::Float(float) if float.fract() == 0.0 => format!("{:.0}", float + 0.0).into(),
        Number::Float(float) => format!("{float:e}").into(),
        whole => convert::plain_text(&whole.into()),
    };
    Ok(match (sameness, item) {
        (Equality::Value, Value::Undef) => (None, Value::Undef),
        (Equality::Text, Value::Undef) => (Some(convert::text(host, item)?), "".into()),
        (Equality::Value | Equality::Text, _) => (Some(convert::text(host, item)?), item.clone()),
        (Equality::Number, _) => {
            (Some(as_text(convert::number(host, item)?)), if item.is_defined() { item.clone() } else { 0.into() })
        }
        (Equality::Integer, _) => {
            let whole = crate::runtime::perl::functions::math::int(host, std::slice::from_ref(item))?;
            (Some(as_text(convert::number(host, &whole)?)), whole)
        }
    })
}

fn distinct(host: &mut dyn Host, items: &[Value], want: Want, sameness: Equality) -> Flow<Vec<Value>> {
    let (mut seen, mut kept) = (HashSet::with_capacity(items.len().min(64)), Vec::new());
    for item in items {
        let (key, item) = identity(host, item, sameness)?;
        kept.extend(seen.insert(key).then_some(item));
    }
    Ok(if want == Want::List { kept } else { vec![kept.len().into()] })
}

/// How many items `head` or `tail` takes. A negative size is how many it leaves.
fn portion(host: &mut dyn Host, arguments: &[Value]) -> Flow<usize> {
    let (size, count) = (convert::integer(host, &arguments[0])?, arguments.len() as i64 - 1);
    Ok((if size < 0 { count + size } else { size }).clamp(0, count) as usize)
}

fn in_pairs<'a>(host: &mut dyn Host, function: &str, items: &'a [Value]) -> Flow<Vec<[&'a Value; 2]>> {
    if items.len() % 2 == 1 {
        warnings::warn(host, Category::Misc, format_args!("Odd number of elements in {function}"))?;
    }
    Ok(items.chunks(2).map(|pair| [&pair[0], pair.get(1).unwrap_or(Value::UNDEF)]).collect())
}

fn pairs(host: &mut dyn Host, items: &[Value], _: Want) -> Flow<Vec<Value>> {
    let class = host.symbols.class(&"List::Util::_Pair".into());
    let pairs =
        in_pairs(host, "pairs", items)?.into_iter().map(|pair| Array::holding(pair.map(Value::clone).into()).into());
    Ok(pairs.inspect(|pair| destruction::bless(host, pair, class.clone())).collect())
}

fn unpairs(host: &mut dyn Host, pairs: &[Value], _: Want) -> Flow<Vec<Value>> {
    let mut items = Vec::new();
    for pair in pairs {
        let pair = deref::array(host, pair)?;
        items.extend([arrays::fetch(host, &pair, 0)?, arrays::fetch(host, &pair, 1)?]);
    }
    Ok(items)
}

fn side_of_pairs(host: &mut dyn Host, function: &str, items: &[Value], side: usize) -> Flow<Vec<Value>> {
    Ok(in_pairs(host, function, items)?.iter().map(|pair| pair[side].clone()).collect())
}

fn pair_map(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let (block, mut results) = (Block::of_pairs(host, "pairmap", &arguments[0])?, Vec::new());
    for pair in in_pairs(host, "pairmap", &arguments[1..])? {
        results.extend(host.call_block(block.bind(pair), Want::List)?);
    }
    Ok(if want == Want::List { results } else { vec![results.len().into()] })
}

/// The first `limit` pairs that pass the block.
fn passing_pairs(host: &mut dyn Host, function: &str, arguments: &[Value], limit: usize) -> Flow<Vec<Value>> {
    let (block, mut kept) = (Block::of_pairs(host, function, &arguments[0])?, Vec::new());
    for pair in in_pairs(host, function, &arguments[1..])? {
        if kept.len() / 2 < limit && block.test(host, pair)? {
            kept.extend(pair.map(Value::clone));
        }
    }
    Ok(kept)
}

fn pair_grep(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let kept = passing_pairs(host, "pairgrep", arguments, usize::MAX)?;
    Ok(if want == Want::List { kept } else { vec![(kept.len() / 2).into()] })
}

fn pair_first(host: &mut dyn Host, arguments: &[Value], want: Want) -> Flow<Vec<Value>> {
    let kept = passing_pairs(host, "pairfirst", arguments, 1)?;
    Ok(if want == Want::List { kept } else { vec![(!kept.is_empty()).into()] })
}

/// The first elements of all the arrays, then the second ones, for as many rows as `choose` picks.
fn rows(host: &mut dyn Host, references: &[Value], choose: fn(usize, usize) -> usize) -> Flow<Vec<Vec<Value>>> {
    let mut columns = Vec::new();
    for reference in references {
        let Value::ArrayRef(array) = reference else { fail!(host, "Expected an ARRAY reference to zip") };
        columns.push(arrays::values(host, array)?);
    }
    let row = |index: usize| columns.iter().map(|column| column.get(index).cloned().into()).collect();
    Ok((0..columns.iter().map(Vec::len).reduce(choose).unwrap_or(0)).map(row).collect())
}

fn zipped(rows: Vec<Vec<Value>>) -> Vec<Value> {
    rows.into_iter().map(|row| Array::holding(row).into()).collect()
}
