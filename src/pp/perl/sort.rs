//! `sort`.

use std::cmp::Ordering;

use crate::machine::{Machine, Save};
use crate::optree::{Access, Detail, Flags, OpRef, SortOrder};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::operators::{self, Binary};
use crate::runtime::perl::text::locale;
use crate::runtime::perl::{convert, deref, methods, overload, scalars};
use crate::runtime::{Flow, Host, Want, sorting};
use crate::value::{Code, Scalar, Value};

/// `( mark comparator? list -- list )`. A block is not on the stack: it hangs from the op's `other`.
pub fn sort(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    let mut items: Vec<Value> = if op.access() == Access::Read { vm.take_values(mark)? } else { vm.take_places(mark) };
    let named = (op.has(Flags::STACKED) && op.other.get().is_none()).then(|| items.remove(0));
    if vm.want(op) != Want::List {
        return vm.give(op, items.len());
    }
    let order = match op.detail.get() {
        Detail::Order(order) => {
            let positions = order_by_operator(vm, op, &items, order)?;
            if order.numeric {
                items.iter_mut().for_each(|item| numify::place(item, WholeFloat::Stays));
            }
            positions
        }
        _ => {
            let comparator = named.map(|named| comparator_sub(vm, &named)).transpose()?;
            order_by_code(vm, op, &items, comparator.as_ref())?
        }
    };
    vm.give_list(op, order.into_iter().map(|index| std::mem::take(&mut items[index])))
}

fn comparator_sub(vm: &mut Machine, named: &Value) -> Flow<Code> {
    let named = scalars::fetch(vm, named)?;
    let code = deref::declared_code(vm, &named)?;
    match code.is_defined() {
        true => Ok(code),
        false if code.label().name == *"__ANON__" => fail!(vm, "Undefined subroutine in sort"),
        false => methods::stand_in(vm, &code)
            .or_else(|_| fail!(vm, "Undefined sort subroutine \"{}\" called", code.label().full_name())),
    }
}

/// Converts each item once, and then sorts without running any code.
fn order_by_operator(vm: &mut Machine, op: OpRef, items: &[Value], order: SortOrder) -> Flow<Vec<usize>> {
    let mut values = items.to_vec();
    scalars::fetch_all(vm, &mut values)?;
    let wanted = if order.descending { Ordering::Less } else { Ordering::Greater };
    let domain = crate::optree::perl::operator::domain(op);
    if domain.integer || values.iter().any(|value| value.referent().is_some_and(overload::may_apply)) {
        let operator = if order.numeric { Binary::Compare } else { Binary::StringCompare };
        return sorting::order(values.len(), |left, right| {
            let answer = operators::binary(vm, operator, domain, &values[left], &values[right])?;
            Ok(convert::integer(vm, &answer)?.cmp(&0) == wanted)
        });
    }
    if order.numeric {
        let keys = values.iter().map(|value| convert::number(vm, value)).collect::<Flow<Vec<_>>>()?;
        return sorting::order(keys.len(), |left, right| Ok(keys[left].compare(keys[right]) == Some(wanted)));
    }
    let keys = values.iter().map(|value| convert::text(vm, value)).collect::<Flow<Vec<_>>>()?;
    sorting::order(keys.len(), |left, right| Ok(locale::order(vm.site(), &keys[left], &keys[right]) == wanted))
}

fn order_by_code(vm: &mut Machine, op: OpRef, items: &[Value], comparator: Option<&Code>) -> Flow<Vec<usize>> {
    vm.check_native_depth()?;
    let cells: Vec<Scalar> = items.iter().map(scalars::cell_of).collect();
    let takes_arguments =
        comparator.is_some_and(|code| code.label().prototype.as_ref().is_some_and(|prototype| *prototype == *"$$"));
    let package = vm.site().pragmas.package.clone();
    let [a, b] = ["a", "b"].map(|name| vm.symbols.entry(&package, &name.into()));
    let saved = [&a, &b].map(|glob| Save::Scalar(glob.slots(), glob.scalar()));
    let order = sorting::order(cells.len(), |left, right| {
        let pair = [cells[left].clone(), cells[right].clone()];
        let answer = match (comparator, pair) {
            (Some(code), pair) if takes_arguments => vm.call_scalar(code, &pair.map(Value::Alias))?,
            (_, [left, right]) => {
                a.replace_scalar(left);
                b.replace_scalar(right);
                if let Some(code) = comparator {
                    vm.call_block(code, Want::Scalar)?.pop().into()
                } else {
                    vm.evaluate(op)?
                }
            }
        };
        Ok(convert::float(vm, &answer)? >= 1.0)
    });
    saved.into_iter().try_for_each(|save| vm.undo(save))?;
    order
}
