//! Ops that match, format and pack text.
//!
//! An op that is flagged as stacked has its subject as its first operand, and any other works on `$_`.

use std::any::Any;
use std::borrow::Cow;

use smallvec::SmallVec;

use crate::machine::{Machine, Next};
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::runtime::peek;
use crate::runtime::perl::magic::{self, ScalarMagic};
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::regex::operations::Scan;
use crate::runtime::perl::regex::split::{self, Separator};
use crate::runtime::perl::regex::variables::{MatchPosition, position_holder};
use crate::runtime::perl::regex::{Operator, Regex, Replacement, Template};
use crate::runtime::perl::text::transliteration::Transliteration;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors, taint};
use crate::runtime::{Flow, Want};
use crate::value::{Marks, Position, Scalar, Str, Value};

#[inline]
pub fn compiled<T: Any>(op: OpRef) -> &'static T {
    let compiled = if let Detail::Compiled(compiled) = op.detail.get() { compiled.downcast_ref() } else { None };
    compiled.expect("the front end gives each pattern op what it has compiled")
}

/// `( parts -- )`, with whether the pattern was given as one object.
#[inline(always)]
fn pop_regex(vm: &mut Machine, operator: &'static Operator) -> Flow<(Cow<'static, Regex>, bool)> {
    match operator.template.fixed.get() {
        Some(regex) if operator.template.operand_count == 0 => Ok((Cow::Borrowed(regex), false)),
        _ => pop_parts(vm, &operator.template).map(|(regex, is_object)| (Cow::Owned(regex), is_object)),
    }
}

fn pop_parts(vm: &mut Machine, template: &Template) -> Flow<(Regex, bool)> {
    if template.operand_count == 1 {
        let operand = vm.pop_value()?;
        return Ok((template.regex(vm, std::slice::from_ref(&operand))?, Regex::within(vm, &operand).is_some()));
    }
    let operands: SmallVec<[Value; 4]> = vm.take_values(vm.stack.height() - template.operand_count)?;
    Ok((template.regex(vm, &operands)?, false))
}

/// `( parts -- )`. An empty pattern stands for the last one that matched, unless it is an object.
#[inline(always)]
fn pop_searching_regex(vm: &mut Machine, operator: &'static Operator) -> Flow<Cow<'static, Regex>> {
    let (regex, is_object) = pop_regex(vm, operator)?;
    Ok(if regex.pattern.source.is_empty() && !is_object {
        vm.matches.last_regex().map_or(regex, Cow::Owned)
    } else {
        regex
    })
}

/// `( subject? -- )`
#[inline]
fn pop_subject(vm: &mut Machine, op: OpRef) -> Value {
    if op.has(Flags::STACKED) { vm.stack.pop() } else { Value::Alias(vm.globals.topic.scalar()) }
}

#[inline(always)]
fn text_of(vm: &mut Machine, place: &Value) -> Flow<Str> {
    match peek::content(vm, if let Value::Slot(index) = place { &vm.stack.all()[*index] } else { place }) {
        Value::Str(text) if !text.is_wide() => Ok(text.clone()),
        _ => vm.fetch_place(place).and_then(|value| operand_text(vm, &value)),
    }
}

#[inline]
fn is_read_only(vm: &Machine, place: &Value) -> bool {
    vm.cell_if_shared(place).is_some_and(|cell| cell.header().has(Marks::READ_ONLY))
}

/// A scan from the start of the subject, or from its position if the pattern has `\G`.
#[inline(always)]
fn start_scan<'a>(vm: &mut Machine, regex: &'a Regex, subject: &Value) -> Flow<Scan<'a>> {
    let text = text_of(vm, subject)?;
    let variable = regex.pattern.syntax.facts.has_position_anchor.then(|| vm.cell_if_shared(subject)).flatten();
    let anchor = variable.map(|cell| position_holder(vm, cell)).transpose()?.and_then(|cell| cell.position());
    Ok(Scan::new(vm, regex, text, anchor.map(|anchor| Position { after_empty_match: false, ..anchor })))
}

/// `( subject? parts -- truth | groups )`
pub(super) fn match_once(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operator = compiled::<Operator>(op);
    let (regex, subject) = (pop_searching_regex(vm, operator)?, pop_subject(vm, op));
    let mut scan = start_scan(vm, &regex, &subject)?;
    let is_found = !operator.has_matched.as_ref().is_some_and(|spent| spent.get()) && scan.advance(vm)?;
    if is_found {
        scan.publish(vm);
        operator.has_matched.iter().for_each(|spent| spent.set(true));
    }
    match vm.want(op) {
        Want::List if !is_found => {}
        Want::List if scan.group_count() > 0 => vm.stack.extend(scan.groups()),
        _ => return vm.give(op, is_found),
    }
    Ok(())
}

/// `( subject? parts -- truth | matches )`: the next match, or in list context all that are left.
pub(super) fn match_globally(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operator = compiled::<Operator>(op);
    let (regex, subject) = (pop_searching_regex(vm, operator)?, pop_subject(vm, op));
    let text = text_of(vm, &subject)?;
    let is_list = vm.want(op) == Want::List;
    let cell = match operator.constant_subject.get() {
        Some(cell) => Some(cell.clone()),
        None if is_list && !operator.keeps_position => vm.cell_if_shared(&subject),
        None => Some(vm.cell(subject)),
    };
    let cell = cell.map(|cell| position_holder(vm, cell)).transpose()?;
    let mut scan = Scan::new(vm, &regex, text, cell.as_ref().and_then(Scalar::position));
    let is_found = scan.advance(vm)?;
    let mut has_more = is_found && is_list;
    while has_more {
        if scan.group_count() == 0 {
            vm.stack.push(scan.group(0))
        } else {
            vm.stack.extend(scan.groups())
        }
        has_more = scan.advance(vm)?;
    }
    if is_found {
        scan.publish(vm);
    }
    match cell {
        Some(cell) if is_found && (!is_list || operator.keeps_position) => cell.set_position(Some(scan.position())),
        Some(cell) if !operator.keeps_position => cell.set_position(None),
        _ => {}
    }
    if is_list { Ok(()) } else { vm.give(op, is_found) }
}

/// `( subject? parts replacement? -- count | copy )`
#[inline(never)]
pub fn substitution(vm: &mut Machine, op: OpRef) -> Next {
    jump!(|vm, op| super::calls::with_block(vm, op, substitute))(vm, op)
}

fn substitute(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let operator = compiled::<Operator>(op);
    let operand = matches!(operator.replacement, Replacement::Operand).then(|| vm.stack.pop());
    let (regex, subject) = (pop_searching_regex(vm, operator)?, pop_subject(vm, op));
    if !operator.returns_copy && is_read_only(vm, &subject) {
        return Err(errors::read_only(vm));
    }
    let mut scan = start_scan(vm, &regex, &subject)?;
    if !scan.advance(vm)? {
        let original = || Some(vm.through(&subject)).filter(|value| value.is_direct()).cloned();
        let result =
            if operator.returns_copy { original().unwrap_or_else(|| scan.text().into()) } else { Value::False };
        return vm.give(op, result);
    }
    let (changed, count) = match &operator.replacement {
        Replacement::Pieces(pieces)
            if operator.is_global
                && let [(text, None)] = &pieces[..]
                && let Some(substituted) = scan.substitute_bytes(vm, text) =>
        {
            substituted
        }
        Replacement::Pieces(pieces) => {
            scan.substitute(vm, operator.is_global, |vm, scan, out| append_pieces(vm, pieces, scan, out))?
        }
        // A group or a tied variable may be different for each match.
        Replacement::Operand
            if let Some(cell) =
                operand.as_ref().and_then(|place| vm.cell_if_shared(place)).filter(|cell| cell.magic().is_some()) =>
        {
            scan.substitute(vm, operator.is_global, |vm, scan, out| {
                scan.publish(vm);
                text_of(vm, &Value::Alias(cell.clone())).map(|text| out.push(&text))
            })?
        }
        Replacement::Operand => {
            scan.publish(vm);
            let replacement = text_of(vm, &operand.into())?;
            scan.substitute(vm, operator.is_global, |_, _, out| {
                out.push(&replacement);
                Ok(())
            })?
        }
        Replacement::Code => evaluate_replacements(vm, op, &mut scan, &subject)?,
    };
    if operator.returns_copy {
        return vm.give(op, changed);
    }
    vm.store(&subject, changed.into())?;
    vm.give(op, count)
}

/// While a replacement runs, `pos` of the subject is where the match starts.
fn evaluate_replacements(vm: &mut Machine, op: OpRef, scan: &mut Scan, subject: &Value) -> Flow<(Str, usize)> {
    vm.check_native_depth()?;
    let cell = vm.cell(subject.clone());
    let cell = position_holder(vm, cell)?;
    let position = cell.position();
    let outcome = scan.substitute(vm, compiled::<Operator>(op).is_global, |vm, scan, out| {
        scan.publish(vm);
        cell.set_position(scan.span(0).map(|span| Position { offset: span.start, after_empty_match: false }));
        if let Some(region) = op.kids().last().filter(|end| end.is(OpCode::SubstCont)).and_then(|end| end.own_region())
        {
            vm.open_region(region);
        }
        let replacement = vm.evaluate(op)?;
        if replacement.is_defined() {
            convert::append(vm, out, &replacement)?;
        } else {
            // The warning names what the block gave.
            vm.current = op.kids().last().copied().unwrap_or(op);
            warnings::undefined_in(vm, "substitution iterator")?;
            vm.current = op;
        }
        // The next replacement sees the subject as tainted as the result will be.
        if compiled::<Operator>(op).returns_copy || cell.magic().is_some() {
            Ok(())
        } else {
            taint::spread_to(vm, &cell)
        }
    });
    cell.set_position(position);
    outcome
}

#[inline]
fn append_pieces(vm: &mut Machine, pieces: &[(Str, Option<usize>)], scan: &Scan, out: &mut Str) -> Flow<()> {
    for (text, group) in pieces {
        out.push(text);
        let Some(number) = group else { continue };
        match scan.span(*number) {
            Some(span) => scan.copy(span, out),
            None => {
                let is_alone = pieces.len() == 1 && text.is_empty();
                let operation = if is_alone { "substitution iterator" } else { "concatenation (.) or string" };
                warnings::warn(
                    vm,
                    Category::Uninitialized,
                    format_args!("Use of uninitialized value ${number} in {operation}"),
                )?;
            }
        }
    }
    Ok(())
}

/// `( parts -- regex )`
pub(super) fn quote_regex(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let object = pop_regex(vm, compiled(op))?.0.into_owned().into_object(vm);
    vm.give(op, object)
}

/// `( parts string limit -- fields )`
pub(super) fn split(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let fields = fields(vm, op)?;
    if vm.want(op) == Want::List { vm.give_list(op, fields) } else { vm.give(op, fields.len()) }
}

/// `( parts string limit -- )`
#[inline]
pub fn fields(vm: &mut Machine, op: OpRef) -> Flow<Vec<Value>> {
    let operator = compiled::<Operator>(op);
    let (string, limit) = vm.pop_pair()?;
    let (regex, is_object) = pop_regex(vm, operator)?;
    let splits_blanks = operator.may_split_blanks && !is_object && regex.pattern.source == *" ";
    let separator = if splits_blanks { Separator::Blanks } else { Separator::Pattern(&regex) };
    let (text, limit) = (operand_text(vm, &string)?, convert::integer(vm, &limit)?);
    split::split(vm, separator, text, limit)
}

/// `( subject? -- count | copy )`
pub(super) fn transliterate(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (table, subject) = (compiled::<Transliteration>(op), pop_subject(vm, op));
    let text = text_of(vm, &subject)?;
    if table.options.returns_copy {
        return vm.give(op, table.apply(text));
    }
    let count = if op.want() == Want::Void { 0 } else { table.count(&text) };
    if let Some(variable) =
        super::strings::string_in(vm, &subject).filter(|variable| !table.only_counts() && variable.is(&text))
    {
        // With one reference fewer, the string may be changed in place.
        *variable = Str::single(0);
        *variable = table.apply(text);
    } else if !table.only_counts() && (!text.is_empty() || is_read_only(vm, &subject)) {
        vm.store(&subject, table.apply(text).into())?;
    }
    vm.give(op, count)
}

/// `( variable -- position )`. The position is a variable if the op is assigned to.
pub(super) fn position(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let cell = match vm.stack.pop() {
        Value::Glob(glob) => glob.scalar(),
        place => vm.cell(place),
    };
    let variable = MatchPosition(position_holder(vm, cell)?);
    let position = if op.access() == Access::Read { variable.get(vm)? } else { Value::Alias(magic::cell(variable)) };
    vm.give(op, position)
}

/// Whether a match op has the `/g` modifier.
pub(super) fn is_global(op: OpRef) -> bool {
    compiled::<Operator>(op).is_global
}
