//! Virtual tables that are written in Perl. Each of SQLite's calls becomes a method call, most through `tables.pm`.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;
use std::rc::Rc;

use super::super::interface::foreign::{c_slice, c_string, c_text, callback};
use super::super::interface::*;
use super::callbacks::{Routine, call_function, give, release, result_of, routine};
use super::connection::Connection;
use super::statement::Datum;
use super::sys::*;

pub static SUBS: &[Native] = subs![define_module];

const ERROR: c_int = 1;

/// It starts as `sqlite3_vtab` does.
#[repr(C)]
struct Table {
    base: [usize; 3],
    object: Value,
    module: Routine,
    /// Those that it has overloaded, which statements point to.
    functions: RefCell<Vec<Rc<Routine>>>,
}

/// It starts as `sqlite3_vtab_cursor` does.
#[repr(C)]
struct Cursor {
    table: *const Table,
    object: Value,
}

/// `sqlite3_index_info`. A constraint and an ordering each start with a column, and then bytes.
#[repr(C)]
struct Plan {
    constraint_count: c_int,
    constraints: *const Constraint,
    ordering_count: c_int,
    orderings: *const Term,
    usages: *mut Term,
    number: c_int,
    text: Text,
    frees_text: c_int,
    is_ordered: c_int,
    cost: f64,
    rows: i64,
}

#[repr(C)]
struct Term(c_int, [u8; 4]);

#[repr(C)]
struct Constraint(Term, c_int);

/// `sqlite3_module`, version 2.
#[repr(C)]
struct Module(c_int, [Callback; 22]);

// SAFETY: it holds only addresses of functions.
unsafe impl Sync for Module {}

#[rustfmt::skip]
static MODULE: Module = Module(2, [
    create as _, connect as _, best_index as _, disconnect as _, destroy as _, open as _, close as _, filter as _,
    next as _, is_at_end as _, column as _, row_id as _, update as _, begin as _, sync as _, commit as _, rollback as _,
    find_function as _, rename as _, savepoint as _, release_savepoint as _, rollback_to as _,
]);

/// `make` gets the name of a constructor and its arguments, and gives a table and its declaration.
fn define_module(host: &mut dyn Host, db: Object<Connection>, name: Utf8, make: Code) -> Flow<i32> {
    // SAFETY: the connection is open, and each function of the module has the signature that SQLite expects.
    db.call(host, |raw| unsafe {
        sqlite3_create_module_v2(
            raw,
            c_string(&name).as_ptr(),
            (&raw const MODULE).cast(),
            routine(&db, make),
            release as _,
        )
    })
}

fn ask(object: &Value, method: &str, arguments: &[Value]) -> Option<Value> {
    callback(|host| methods::call_scalar(host, object, method, arguments))
}

fn tell(object: &Value, method: &str, arguments: &[Value]) -> c_int {
    ask(object, method, arguments).map_or(ERROR, |_| OK)
}

fn integer(value: &Value) -> i64 {
    convert::plain_number(value).clamped()
}

/// # Safety
/// The arguments are those of `xCreate`.
unsafe fn make(constructor: &str, db: Pointer, module: &Routine, words: &[Text], made: *mut *mut Table) -> c_int {
    let module = module.clone();
    let answer = callback(|host| {
        // SAFETY: each word ends in NUL.
        let words =
            words.iter().map(|word| module.mode.get().decode(host, unsafe { c_text(*word) }.unwrap_or_default()));
        let arguments = std::iter::once(Ok(constructor.into())).chain(words).collect::<Flow<Vec<_>>>()?;
        let mut answer = host.call(&module.code, &arguments, Want::List)?;
        scalars::fetch_all(host, &mut answer).map(|()| answer)
    });
    let Some([object, declaration]) = answer.and_then(|answer| <[Value; 2]>::try_from(answer).ok()) else {
        return ERROR;
    };
    // SAFETY: the caller's promise. SQLite gives the table back to `disconnect` or `destroy`.
    unsafe {
        let status = sqlite3_declare_vtab(db, c_string(convert::plain_text(&declaration).bytes()).as_ptr());
        if status == OK {
            *made = Box::into_raw(Box::new(Table { base: [0; 3], object, module, functions: RefCell::default() }));
        }
        status
    }
}

unsafe extern "C" fn create(
    db: Pointer,
    module: &Routine,
    count: c_int,
    words: *const Text,
    made: *mut *mut Table,
) -> c_int {
    // SAFETY: these come from SQLite.
    unsafe { make("CREATE", db, module, c_slice(words, count), made) }
}

unsafe extern "C" fn connect(
    db: Pointer,
    module: &Routine,
    count: c_int,
    words: *const Text,
    made: *mut *mut Table,
) -> c_int {
    // SAFETY: these come from SQLite.
    unsafe { make("CONNECT", db, module, c_slice(words, count), made) }
}

extern "C" fn disconnect(table: Box<Table>) -> c_int {
    tell(&table.object, "DISCONNECT", &[]);
    OK
}

extern "C" fn destroy(table: Box<Table>) -> c_int {
    tell(&table.object, "DROP", &[]);
    OK
}

unsafe extern "C" fn best_index(table: *const Table, plan: &mut Plan) -> c_int {
    let row = |term: &Term| {
        Value::from(Array::holding(vec![term.0.into(), i32::from(term.1[0]).into(), i32::from(term.1[1]).into()]))
    };
    // SAFETY: these come from SQLite, with a usage for each constraint. It frees the text that it has allocated.
    unsafe {
        let constraints = Array::holding(
            c_slice(plan.constraints, plan.constraint_count).iter().map(|constraint| row(&constraint.0)).collect(),
        );
        let orderings = Array::holding(c_slice(plan.orderings, plan.ordering_count).iter().map(row).collect());
        let Some(Value::HashRef(chosen)) =
            ask(&(*table).object, "DBD::SQLite::_Table::plan", &[constraints.into(), orderings.into()])
        else {
            return ERROR;
        };
        for index in 0..plan.constraint_count as usize {
            let usage = &mut *plan.usages.add(index);
            (usage.0, usage.1[0]) = (
                chosen.integer(&format!("argument {index}")) as c_int,
                chosen.is_set(&format!("omits {index}")).into(),
            );
        }
        let text = c_string(chosen.text("idxStr").unwrap_or_default().bytes());
        let copy = sqlite3_malloc64(text.as_bytes_with_nul().len() as u64);
        if !copy.is_null() {
            copy.copy_from(text.as_ptr(), text.as_bytes_with_nul().len());
        }
        (plan.number, plan.text, plan.frees_text) = (chosen.integer("idxNum") as c_int, copy, 1);
        plan.is_ordered = chosen.is_set("orderByConsumed").into();
        (plan.cost, plan.rows) =
            (convert::plain_number(&chosen.field("estimatedCost")).float(), chosen.integer("estimatedRows"));
    }
    OK
}

unsafe extern "C" fn open(table: *const Table, opened: *mut *mut Cursor) -> c_int {
    // SAFETY: these come from SQLite, which gives the cursor back to `close`.
    unsafe {
        ask(&(*table).object, "OPEN", &[]).map(|object| *opened = Box::into_raw(Box::new(Cursor { table, object })))
    }
    .map_or(ERROR, |()| OK)
}

extern "C" fn close(_: Box<Cursor>) -> c_int {
    OK
}

/// # Safety
/// The table is live, and the values are arguments of the running call.
unsafe fn ask_with(
    table: *const Table,
    object: &Value,
    method: &str,
    first: &[Value],
    values: &[Pointer],
) -> Option<Value> {
    // SAFETY: the caller's promise.
    let (mode, data) =
        unsafe { ((*table).module.mode.get(), values.iter().map(|value| Datum::of(*value)).collect::<Vec<_>>()) };
    let rest = callback(|host| data.into_iter().map(|datum| datum.into_value(host, mode)).collect::<Flow<Vec<_>>>())?;
    ask(object, method, &[first, &rest].concat())
}

unsafe extern "C" fn filter(cursor: &Cursor, number: c_int, text: Text, count: c_int, values: *const Pointer) -> c_int {
    // SAFETY: these come from SQLite.
    unsafe {
        ask_with(cursor.table, &cursor.object, "FILTER", &[number.into(), c_text(text).into()], c_slice(values, count))
    }
    .map_or(ERROR, |_| OK)
}

extern "C" fn next(cursor: &Cursor) -> c_int {
    tell(&cursor.object, "NEXT", &[])
}

extern "C" fn is_at_end(cursor: &Cursor) -> c_int {
    ask(&cursor.object, "EOF", &[]).is_none_or(|answer| convert::plain_truth(&answer)).into()
}

unsafe extern "C" fn column(cursor: &Cursor, context: Pointer, index: c_int) -> c_int {
    // SAFETY: a table outlives its cursors.
    let mode = unsafe { (*cursor.table).module.mode.get() };
    let datum = ask(&cursor.object, "COLUMN", &[index.into()]).and_then(|value| {
        let is_text = matches!(value, Value::Str(_));
        callback(|host| if is_text { mode.encode(host, &value).map(Datum::Text) } else { result_of(host, value, mode) })
    });
    let status = if datum.is_some() { OK } else { ERROR };
    // SAFETY: the context comes from SQLite.
    unsafe { give(context, datum) };
    status
}

extern "C" fn row_id(cursor: &Cursor, id: &mut i64) -> c_int {
    ask(&cursor.object, "ROWID", &[]).map(|answer| *id = integer(&answer)).map_or(ERROR, |()| OK)
}

unsafe extern "C" fn update(table: *const Table, count: c_int, values: *const Pointer, id: *mut i64) -> c_int {
    // SAFETY: these come from SQLite.
    unsafe {
        ask_with(table, &(*table).object, "_SQLITE_UPDATE", &[], c_slice(values, count))
            .map(|answer| *id = integer(&answer))
    }
    .map_or(ERROR, |()| OK)
}

unsafe extern "C" fn find_function(
    table: *const Table,
    count: c_int,
    name: Text,
    function: *mut Callback,
    data: *mut *const Routine,
) -> c_int {
    // SAFETY: these come from SQLite, and the table keeps the routine for as long as a statement can use it.
    unsafe {
        let Some(Value::CodeRef(code)) =
            ask(&(*table).object, "DBD::SQLite::_Table::function", &[count.into(), c_text(name).into()])
        else {
            return 0;
        };
        let mut functions = (*table).functions.borrow_mut();
        let known = functions.iter().position(|known| known.code.is(&code)).unwrap_or_else(|| {
            functions.push(Rc::new(Routine { code, mode: (*table).module.mode.clone() }));
            functions.len() - 1
        });
        (*function, *data) = (call_function as _, &raw const *functions[known]);
    }
    1
}

unsafe extern "C" fn rename(table: *const Table, name: Text) -> c_int {
    // SAFETY: these come from SQLite.
    unsafe { tell(&(*table).object, "RENAME", &[c_text(name).into()]) }
}

macro_rules! notices {
    ($(fn $name:ident($($number:ident)?) => $method:literal;)*) => {$(
        unsafe extern "C" fn $name(table: *const Table $(, $number: c_int)?) -> c_int {
            // SAFETY: the table comes from SQLite.
            tell(unsafe { &(*table).object }, $method, &[$($number.into())?])
        }
    )*};
}

notices! {
    fn begin() => "BEGIN_TRANSACTION";
    fn sync() => "SYNC_TRANSACTION";
    fn commit() => "COMMIT_TRANSACTION";
    fn rollback() => "ROLLBACK_TRANSACTION";
    fn savepoint(number) => "SAVEPOINT";
    fn release_savepoint(number) => "RELEASE";
    fn rollback_to(number) => "ROLLBACK_TO";
}
