//! The program's functions, aggregates, collations and hooks, as SQLite calls them.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::null;
use std::rc::Rc;

use super::super::interface::foreign::{c_slice, c_string, c_text, callback};
use super::super::interface::*;
use super::StringMode;
use super::connection::Connection;
use super::statement::Datum;
use super::sys::*;

pub static SUBS: &[Native] = subs![define_function, define_aggregate, define_collation, set_hook];

/// SQLite owns one of these for each function and collation, and frees it with [`release`].
#[derive(Clone)]
pub struct Routine {
    pub code: Code,
    pub mode: Rc<Cell<StringMode>>,
}

#[derive(Clone, Copy)]
enum Hook {
    Commit,
    Rollback,
    Update,
    Authorizer,
    Progress,
    Collation,
    Trace,
    Profile,
}

#[derive(Default)]
pub struct Hooks([RefCell<Value>; 8]);

impl Hooks {
    pub fn clear(&self) {
        self.0.iter().for_each(|hook| drop(hook.take()));
    }
}

pub fn routine(db: &Connection, code: Code) -> Pointer {
    Box::into_raw(Box::new(Routine { code, mode: db.mode.clone() })).cast()
}

pub unsafe extern "C" fn release(routine: Pointer) {
    // SAFETY: SQLite gives back, once, what `routine` made.
    drop(unsafe { Box::from_raw(routine.cast::<Routine>()) });
}

fn define(
    host: &mut dyn Host,
    db: &Connection,
    name: &[u8],
    count: i32,
    flags: i32,
    code: Code,
    with: [Callback; 3],
) -> Flow<i32> {
    const DETERMINISTIC_DIRECT_INNOCUOUS: i32 = 0x800 | 0x8_0000 | 0x20_0000;
    let (name, flags) = (c_string(name), UTF8 | flags & DETERMINISTIC_DIRECT_INNOCUOUS);
    // SAFETY: the connection is open, and the callbacks have the signatures that SQLite expects.
    db.call(host, |raw| unsafe {
        let data = routine(db, code);
        sqlite3_create_function_v2(
            raw,
            name.as_ptr(),
            count,
            flags,
            data,
            with[0],
            with[1],
            with[2],
            release as Callback,
        )
    })
}

fn define_function(
    host: &mut dyn Host,
    db: Object<Connection>,
    name: Utf8,
    count: i32,
    flags: i32,
    code: Code,
) -> Flow<i32> {
    define(host, &db, &name, count, flags, code, [call_function as Callback, null(), null()])
}

/// `code` gets an array that lasts for one group, and then an array of arguments for each row and nothing at the end.
fn define_aggregate(
    host: &mut dyn Host,
    db: Object<Connection>,
    name: Utf8,
    count: i32,
    flags: i32,
    code: Code,
) -> Flow<i32> {
    define(host, &db, &name, count, flags, code, [null(), step_aggregate as Callback, finish_aggregate as Callback])
}

fn define_collation(host: &mut dyn Host, db: Object<Connection>, name: Utf8, code: Code) -> Flow<i32> {
    // SAFETY: as in `define`. If this fails, SQLite has not taken the routine over.
    db.call(host, |raw| unsafe {
        let data = routine(&db, code);
        let status = sqlite3_create_collation_v2(
            raw,
            c_string(&name).as_ptr(),
            UTF8,
            data,
            compare as Callback,
            release as Callback,
        );
        if status != OK {
            release(data);
        }
        status
    })
}

/// A result may come with its SQL type, as `[$value, SQL_BLOB]`.
pub fn result_of(host: &mut dyn Host, value: Value, mode: StringMode) -> Flow<Datum> {
    const SQL_BLOB: i64 = 30;
    Ok(match &value {
        Value::Undef => Datum::Null,
        Value::Int(number) => Datum::Integer(*number),
        Value::True | Value::False => Datum::Integer(convert::plain_truth(&value).into()),
        Value::Float(number) if number.get().fract() != 0.0 || number.get().abs() >= 1e15 => Datum::Float(number.get()),
        Value::ArrayRef(pair) if value.class().is_none() => match &arrays::values(host, pair)?[..] {
            [bytes, Value::Int(SQL_BLOB)] => Datum::Blob(Bytes::from_value(host, bytes)?.0),
            [other, _] if !other.is_reference() => result_of(host, other.clone(), mode)?,
            _ => Datum::Text(convert::plain_text(&value)),
        },
        _ => {
            let text = mode.encode(host, &value)?;
            match super::number_in(text.bytes()) {
                Some(Value::Int(number)) => Datum::Integer(number),
                _ => Datum::Text(text),
            }
        }
    })
}

/// Calls the running function's routine with what `arrange` makes of its arguments. An exception is its SQL error.
///
/// # Safety
/// The three are what SQLite has passed to a function that `define` made.
unsafe fn run(
    context: Pointer,
    count: c_int,
    given: *const Pointer,
    arrange: impl FnOnce(Vec<Value>) -> Vec<Value>,
) -> Option<Datum> {
    // SAFETY: the caller's promise.
    let (routine, data) = unsafe {
        let data: Vec<Datum> = c_slice(given, count).iter().map(|value| Datum::of(*value)).collect();
        ((*sqlite3_user_data(context).cast::<Routine>()).clone(), data)
    };
    let outcome = callback(|host| {
        let arguments =
            data.into_iter().map(|datum| datum.into_value(host, routine.mode.get())).collect::<Flow<_>>()?;
        let result = host.call_scalar(&routine.code, &arrange(arguments));
        match result.and_then(|result| result_of(host, result, routine.mode.get())) {
            Ok(datum) => Ok(Ok(datum)),
            Err(unwind) => Ok(Err(convert::text(host, &unwind.into_exception()?)?)),
        }
    });
    // SAFETY: the context is live, and SQLite copies the message.
    let fail =
        |text: Str| unsafe { sqlite3_result_error(context, text.bytes().as_ptr(), text.len().min(1 << 20) as c_int) };
    outcome.unwrap_or_else(|| Err("interrupted".into())).map_err(fail).ok()
}

/// # Safety
/// `context` is that of the running function.
pub unsafe fn give(context: Pointer, result: Option<Datum>) {
    // SAFETY: the caller's promise. SQLite copies each string.
    unsafe {
        match result {
            None => {}
            Some(Datum::Null) => sqlite3_result_null(context),
            Some(Datum::Integer(number)) => sqlite3_result_int64(context, number),
            Some(Datum::Float(number)) => sqlite3_result_double(context, number),
            Some(Datum::Text(text)) => {
                sqlite3_result_text64(context, text.bytes().as_ptr(), text.len() as u64, TRANSIENT, UTF8 as u8)
            }
            Some(Datum::Blob(bytes)) => {
                sqlite3_result_blob64(context, bytes.bytes().as_ptr(), bytes.len() as u64, TRANSIENT)
            }
        }
    }
}

pub unsafe extern "C" fn call_function(context: Pointer, count: c_int, given: *const Pointer) {
    // SAFETY: these come from SQLite.
    unsafe { give(context, run(context, count, given, |arguments| arguments)) }
}

/// # Safety
/// `context` is that of the running aggregate.
unsafe fn group<'a>(context: Pointer) -> Option<&'a mut Option<Array>> {
    // SAFETY: SQLite gives the same aligned memory for each row of a group. It starts as zeros, which are `None`.
    unsafe { sqlite3_aggregate_context(context, size_of::<Option<Array>>() as c_int).cast::<Option<Array>>().as_mut() }
}

unsafe extern "C" fn step_aggregate(context: Pointer, count: c_int, given: *const Pointer) {
    // SAFETY: these come from SQLite.
    unsafe {
        let state = group(context).map(|state| state.get_or_insert_default().clone()).unwrap_or_default();
        run(context, count, given, |arguments| vec![state.into(), Array::holding(arguments).into()]);
    }
}

unsafe extern "C" fn finish_aggregate(context: Pointer) {
    // SAFETY: the context comes from SQLite.
    unsafe {
        let state = group(context).and_then(Option::take).unwrap_or_default();
        give(context, run(context, 0, null(), |_| vec![state.into()]));
    }
}

unsafe extern "C" fn compare(
    routine: Pointer,
    left_length: c_int,
    left: *const u8,
    right_length: c_int,
    right: *const u8,
) -> c_int {
    // SAFETY: SQLite passes the routine that it was given, and two strings with their lengths.
    let (routine, left, right) =
        unsafe { ((*routine.cast::<Routine>()).clone(), c_slice(left, left_length), c_slice(right, right_length)) };
    let order = callback(|host| {
        let pair = [routine.mode.get().decode(host, left)?, routine.mode.get().decode(host, right)?];
        host.call_scalar(&routine.code, &pair)
    });
    order.map_or(0, |order| convert::plain_number(&order).clamped().signum() as c_int)
}

/// Gives the sub that the hook had. `steps` is how often the progress hook runs.
fn set_hook(
    host: &mut dyn Host,
    db: Object<Connection>,
    name: String,
    code: Option<Code>,
    steps: Option<i32>,
) -> Flow<Value> {
    let (raw, data) = (db.raw(host)?, (&raw const db.hooks).cast_mut().cast());
    let or_none = |function: Callback| if code.is_some() { function } else { null() };
    // SAFETY: the connection is open, the hooks live as long as it does, and each function has the expected signature.
    let (hook, ()) = unsafe {
        match name.as_str() {
            "commit" => (Hook::Commit, _ = sqlite3_commit_hook(raw, or_none(on_commit as Callback), data)),
            "rollback" => (Hook::Rollback, _ = sqlite3_rollback_hook(raw, or_none(on_rollback as Callback), data)),
            "update" => (Hook::Update, _ = sqlite3_update_hook(raw, or_none(on_update as Callback), data)),
            "authorizer" => (Hook::Authorizer, _ = sqlite3_set_authorizer(raw, or_none(authorize as Callback), data)),
            "progress" => (
                Hook::Progress,
                sqlite3_progress_handler(raw, steps.unwrap_or(0), or_none(on_progress as Callback), data),
            ),
            "collation" => {
                (Hook::Collation, _ = sqlite3_collation_needed(raw, data, or_none(on_collation as Callback)))
            }
            "trace" => (Hook::Trace, _ = sqlite3_trace(raw, or_none(on_trace as Callback), data)),
            "profile" => (Hook::Profile, _ = sqlite3_profile(raw, or_none(on_profile as Callback), data)),
            _ => fail!(host, "SQLite has no {name} hook"),
        }
    };
    Ok(db.hooks.0[hook as usize].replace(code.into()))
}

/// Gives the hook's answer. One that has died gives 1, which refuses whatever was asked.
///
/// # Safety
/// `hooks` is what `set_hook` gave SQLite, and each of `texts` is null or ends in NUL.
unsafe fn notify(hooks: Pointer, hook: Hook, before: Option<c_int>, texts: &[Text], after: Option<i64>) -> c_int {
    // SAFETY: the caller's promise.
    let (hooks, texts) = unsafe { (&*hooks.cast::<Hooks>(), texts.iter().map(|text| c_text(*text).into())) };
    let Value::CodeRef(code) = hooks.0[hook as usize].borrow().clone() else { return 0 };
    let arguments: Vec<Value> =
        before.map(Value::from).into_iter().chain(texts).chain(after.map(Value::from)).collect();
    callback(|host| host.call_scalar(&code, &arguments))
        .map_or(1, |answer| convert::plain_number(&answer).clamped() as c_int)
}

macro_rules! hooks {
    ($(fn $name:ident($($parameter:tt: $kind:ty),*) => $hook:ident($before:expr, $texts:expr, $after:expr);)*) => {$(
        unsafe extern "C" fn $name(hooks: Pointer, $($parameter: $kind),*) -> c_int {
            // SAFETY: these come from SQLite, which ignores the result of a hook that has none.
            unsafe { notify(hooks, Hook::$hook, $before, &$texts, $after) }
        }
    )*};
}

hooks! {
    fn on_commit() => Commit(None, [], None);
    fn on_rollback() => Rollback(None, [], None);
    fn on_progress() => Progress(None, [], None);
    fn on_update(action: c_int, schema: Text, table: Text, row: i64) => Update(Some(action), [schema, table],
        Some(row));
    fn authorize(action: c_int, a: Text, b: Text, schema: Text, trigger: Text) => Authorizer(Some(action), [a, b,
        schema, trigger], None);
    fn on_collation(_: Pointer, _: c_int, name: Text) => Collation(None, [name], None);
    fn on_trace(sql: Text) => Trace(None, [sql], None);
    fn on_profile(sql: Text, nanoseconds: i64) => Profile(None, [sql], Some(nanoseconds / 1_000_000));
}
