//! An open database. It cannot be closed from one of its own callbacks, and closing it finalises its statements.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::{null, null_mut};
use std::rc::{Rc, Weak};

use super::super::interface::foreign::{c_string, c_text, with_callbacks};
use super::super::interface::*;
use super::StringMode;
use super::callbacks::Hooks;
use super::sys::{self, *};

pub static SUBS: &[Native] = subs![
    connect,
    close,
    abandon,
    error,
    error_offset,
    exec,
    changes,
    last_rowid,
    is_autocommit,
    transaction_state,
    set_string_mode,
    set_timeout,
    set_extended_codes,
    allow_extensions,
    limit,
    set_option,
    file,
    is_read_only,
    status,
    describe_column,
    copy_from,
    version,
    compile_option,
    matches_glob,
    matches_like,
    process_status,
];

pub struct Connection {
    /// Null once it is closed.
    raw: Cell<Pointer>,
    /// How many calls into SQLite are under way.
    calls: Cell<usize>,
    statements: RefCell<Vec<Weak<Cell<Pointer>>>>,
    pub mode: Rc<Cell<StringMode>>,
    pub hooks: Hooks,
}

type Db = Object<Connection>;

impl Connection {
    pub fn raw(&self, host: &mut dyn Host) -> Flow<Pointer> {
        if self.raw.get().is_null() {
            fail!(host, "The SQLite database is closed");
        }
        Ok(self.raw.get())
    }

    /// Makes a call that may run the program's callbacks.
    pub fn call<T>(&self, host: &mut dyn Host, call: impl FnOnce(Pointer) -> T) -> Flow<T> {
        let raw = self.raw(host)?;
        self.calls.update(|calls| calls + 1);
        let result = with_callbacks(host, || call(raw));
        self.calls.update(|calls| calls - 1);
        result
    }

    pub fn track(&self, statement: &Rc<Cell<Pointer>>) {
        let mut statements = self.statements.borrow_mut();
        if statements.len() == statements.capacity() {
            statements.retain(|statement| statement.strong_count() > 0);
        }
        statements.push(Rc::downgrade(statement));
    }

    fn shut(&self) {
        // SAFETY: none of these is in use, and each pointer is made null, which both functions accept, as it is freed.
        unsafe {
            for statement in self.statements.take().iter().filter_map(Weak::upgrade) {
                sqlite3_finalize(statement.replace(null_mut()));
            }
            sqlite3_close_v2(self.raw.replace(null_mut()));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shut();
    }
}

/// Defines subs that are one call on an open connection.
macro_rules! on_open {
    ($(fn $name:ident($raw:ident $(, $parameter:ident: $kind:ty)*) -> $result:ty $body:block)*) => {$(
        fn $name(host: &mut dyn Host, db: Db $(, $parameter: $kind)*) -> Flow<$result> {
            // SAFETY: the connection is open, each string ends in NUL, and each result is copied at once.
            db.call(host, |$raw| unsafe { $body })
        }
    )*};
}

on_open! {
    fn error(raw) -> Vec<Value> { vec![sqlite3_errcode(raw).into(), c_text(sqlite3_errmsg(raw)).into()] }
    fn exec(raw, sql: Value) -> i32 {
        sqlite3_exec(raw, c_string(convert::plain_text(&sql).bytes()).as_ptr(), null(), null_mut(), null_mut())
    }
    fn error_offset(raw) -> i32 { sys::error_offset(raw) }
    fn changes(raw) -> i32 { sqlite3_changes(raw) }
    fn last_rowid(raw) -> i64 { sqlite3_last_insert_rowid(raw) }
    fn is_autocommit(raw) -> i32 { sqlite3_get_autocommit(raw) }
    fn transaction_state(raw, schema: Utf8) -> i32 { sqlite3_txn_state(raw, c_string(&schema).as_ptr()) }
    fn set_timeout(raw, milliseconds: i32) -> i32 { sqlite3_busy_timeout(raw, milliseconds) }
    fn set_extended_codes(raw, is_on: bool) -> i32 { sqlite3_extended_result_codes(raw, is_on.into()) }
    fn allow_extensions(raw, is_on: bool) -> i32 { sqlite3_enable_load_extension(raw, is_on.into()) }
    fn limit(raw, which: i32, value: i32) -> i32 { sqlite3_limit(raw, which, value) }
    fn set_option(raw, option: i32, value: i32) -> Option<i32> { sys::configure(raw, option, value) }
    fn file(raw) -> Value { c_text(sqlite3_db_filename(raw, c"main".as_ptr())).into() }
    fn is_read_only(raw) -> bool { sqlite3_db_readonly(raw, c"main".as_ptr()) == 1 }
    fn status(raw, which: i32, reset: bool) -> Vec<Value> {
        let (mut current, mut highest) = (0, 0);
        sqlite3_db_status(raw, which, &raw mut current, &raw mut highest, reset.into());
        vec![current.into(), highest.into()]
    }
    fn describe_column(raw, schema: Option<Str>, table: Str, column: Str) -> Vec<Value> {
        let schema = schema.map(|schema| c_string(schema.bytes()));
        let (mut kind, mut collation, mut flags) = (null(), null(), [0; 3]);
        let [not_null, primary, counts] = flags.each_mut();
        let status = sqlite3_table_column_metadata(
            raw, schema.as_ref().map_or(null(), |schema| schema.as_ptr()), c_string(table.bytes()).as_ptr(),
            c_string(column.bytes()).as_ptr(), &raw mut kind, &raw mut collation, not_null, primary, counts,
        );
        let facts = [c_text(kind).into(), c_text(collation).into()].into_iter().chain(flags.map(Value::from));
        if status == OK { facts.collect() } else { Vec::new() }
    }
}

/// Gives the connection, which holds the error if it failed, and the status.
fn connect(_: &mut dyn Host, file: Str, flags: i32) -> Flow<Vec<Value>> {
    let mut raw = null_mut();
    // SAFETY: the name ends in NUL.
    let status = unsafe { sqlite3_open_v2(c_string(file.bytes()).as_ptr(), &raw mut raw, flags, null()) };
    let (mode, hooks) = (Rc::new(Cell::new(StringMode::Internal)), Hooks::default());
    let connection = Connection { raw: raw.into(), calls: 0.into(), statements: RefCell::default(), mode, hooks };
    Ok(vec![(!raw.is_null()).then(|| Object::new(connection)).into(), status.into()])
}

fn close(host: &mut dyn Host, db: Db) -> Flow<()> {
    if db.calls.get() > 0 {
        fail!(host, "Can't close an SQLite database from one of its callbacks");
    }
    with_callbacks(host, || db.shut())?;
    db.hooks.clear();
    Ok(())
}

/// Lets go of a connection or statement that another process owns. Closing it would end the transaction of that one.
fn abandon(_: &mut dyn Host, object: Value) -> Flow<()> {
    std::mem::forget(object);
    Ok(())
}

fn set_string_mode(_: &mut dyn Host, db: Db, mode: StringMode) -> Flow<()> {
    db.mode.set(mode);
    Ok(())
}

fn copy_from(host: &mut dyn Host, db: Db, source: Db) -> Flow<i32> {
    let from = source.raw(host)?;
    source.calls.update(|calls| calls + 1);
    // SAFETY: both connections are open, and stay so. The other two functions accept a null backup.
    let status = db.call(host, |to| unsafe {
        let backup = sqlite3_backup_init(to, c"main".as_ptr(), from, c"main".as_ptr());
        if !backup.is_null() {
            sqlite3_backup_step(backup, -1);
            sqlite3_backup_finish(backup);
        }
        sqlite3_errcode(to)
    });
    source.calls.update(|calls| calls - 1);
    status
}

fn version(_: &mut dyn Host) -> Flow<Value> {
    // SAFETY: the result is a static string.
    Ok(unsafe { c_text(sqlite3_libversion()) }.into())
}

fn compile_option(_: &mut dyn Host, index: i32) -> Flow<Value> {
    // SAFETY: the result is a static string, or null past the last.
    Ok(unsafe { c_text(sqlite3_compileoption_get(index)) }.into())
}

fn matches_glob(host: &mut dyn Host, pattern: Utf8, text: Utf8) -> Flow<i32> {
    // SAFETY: both strings end in NUL.
    with_callbacks(host, || unsafe { sqlite3_strglob(c_string(&pattern).as_ptr(), c_string(&text).as_ptr()) })
}

fn matches_like(host: &mut dyn Host, pattern: Utf8, text: Utf8, escape: i32) -> Flow<i32> {
    // SAFETY: both strings end in NUL.
    with_callbacks(host, || unsafe { sqlite3_strlike(c_string(&pattern).as_ptr(), c_string(&text).as_ptr(), escape) })
}

fn process_status(_: &mut dyn Host, which: i32, reset: bool) -> Flow<Vec<Value>> {
    let (mut current, mut highest) = (0, 0);
    // SAFETY: both pointers are to our own variables, and SQLite checks `which`.
    unsafe { sqlite3_status(which, &raw mut current, &raw mut highest, reset.into()) };
    Ok(vec![current.into(), highest.into()])
}
