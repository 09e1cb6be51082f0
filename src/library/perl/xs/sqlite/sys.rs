//! SQLite's own declarations.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};

pub type Pointer = *mut c_void;
pub type Text = *const c_char;
/// A callback, whose real signature is that of the function that is given it.
pub type Callback = *const ();

pub const OK: c_int = 0;
pub const MISUSE: c_int = 21;
pub const INTEGER: c_int = 1;
pub const FLOAT: c_int = 2;
pub const TEXT: c_int = 3;
pub const BLOB: c_int = 4;
pub const UTF8: c_int = 1;
/// Tells SQLite to copy what it is given.
pub const TRANSIENT: isize = -1;

c_library! {
    [c"libsqlite3.so.0", c"libsqlite3.dylib"], package "libsqlite3-0";
    fn sqlite3_libversion() -> Text;
    fn sqlite3_compileoption_get(index: c_int) -> Text;
    fn sqlite3_strglob(pattern: Text, text: Text) -> c_int;
    fn sqlite3_strlike(pattern: Text, text: Text, escape: c_int) -> c_int;
    fn sqlite3_status(which: c_int, current: *mut c_int, highest: *mut c_int, reset: c_int) -> c_int;
    fn sqlite3_open_v2(file: Text, db: *mut Pointer, flags: c_int, vfs: Text) -> c_int;
    fn sqlite3_close_v2(db: Pointer) -> c_int;
    fn sqlite3_errmsg(db: Pointer) -> Text;
    fn sqlite3_errcode(db: Pointer) -> c_int;
    fn sqlite3_exec(db: Pointer, sql: Text, each: Callback, data: Pointer, error: Pointer) -> c_int;
    fn sqlite3_changes(db: Pointer) -> c_int;
    fn sqlite3_last_insert_rowid(db: Pointer) -> i64;
    fn sqlite3_get_autocommit(db: Pointer) -> c_int;
    fn sqlite3_txn_state(db: Pointer, schema: Text) -> c_int;
    fn sqlite3_busy_timeout(db: Pointer, milliseconds: c_int) -> c_int;
    fn sqlite3_extended_result_codes(db: Pointer, on: c_int) -> c_int;
    fn sqlite3_enable_load_extension(db: Pointer, on: c_int) -> c_int;
    fn sqlite3_limit(db: Pointer, which: c_int, value: c_int) -> c_int;
    fn sqlite3_db_filename(db: Pointer, schema: Text) -> Text;
    fn sqlite3_db_readonly(db: Pointer, schema: Text) -> c_int;
    fn sqlite3_db_status(db: Pointer, which: c_int, current: *mut c_int, highest: *mut c_int, reset: c_int) -> c_int;
    fn sqlite3_table_column_metadata(db: Pointer, schema: Text, table: Text, column: Text, kind: *mut Text,
        collation: *mut Text, not_null: *mut c_int, primary: *mut c_int, counts: *mut c_int) -> c_int;
    fn sqlite3_backup_init(to: Pointer, to_name: Text, from: Pointer, from_name: Text) -> Pointer;
    fn sqlite3_backup_step(backup: Pointer, pages: c_int) -> c_int;
    fn sqlite3_backup_finish(backup: Pointer) -> c_int;
    fn sqlite3_prepare_v2(db: Pointer, sql: Text, length: c_int, statement: *mut Pointer, tail: *mut Text) -> c_int;
    fn sqlite3_finalize(statement: Pointer) -> c_int;
    fn sqlite3_reset(statement: Pointer) -> c_int;
    fn sqlite3_step(statement: Pointer) -> c_int;
    fn sqlite3_stmt_status(statement: Pointer, which: c_int, reset: c_int) -> c_int;
    fn sqlite3_bind_parameter_count(statement: Pointer) -> c_int;
    fn sqlite3_bind_parameter_name(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_bind_null(statement: Pointer, index: c_int) -> c_int;
    fn sqlite3_bind_int64(statement: Pointer, index: c_int, value: i64) -> c_int;
    fn sqlite3_bind_double(statement: Pointer, index: c_int, value: f64) -> c_int;
    fn sqlite3_bind_blob64(statement: Pointer, index: c_int, bytes: *const u8, length: u64, free: isize) -> c_int;
    fn sqlite3_bind_text64(statement: Pointer, index: c_int, bytes: *const u8, length: u64, free: isize,
        form: u8) -> c_int;
    fn sqlite3_column_count(statement: Pointer) -> c_int;
    fn sqlite3_data_count(statement: Pointer) -> c_int;
    fn sqlite3_column_value(statement: Pointer, index: c_int) -> Pointer;
    fn sqlite3_column_name(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_column_type(statement: Pointer, index: c_int) -> c_int;
    fn sqlite3_column_decltype(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_column_database_name(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_column_table_name(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_column_origin_name(statement: Pointer, index: c_int) -> Text;
    fn sqlite3_value_type(value: Pointer) -> c_int;
    fn sqlite3_value_int64(value: Pointer) -> i64;
    fn sqlite3_value_double(value: Pointer) -> f64;
    fn sqlite3_value_blob(value: Pointer) -> *const u8;
    fn sqlite3_value_text(value: Pointer) -> *const u8;
    fn sqlite3_value_bytes(value: Pointer) -> c_int;
    fn sqlite3_user_data(context: Pointer) -> Pointer;
    fn sqlite3_aggregate_context(context: Pointer, size: c_int) -> Pointer;
    fn sqlite3_result_null(context: Pointer);
    fn sqlite3_result_int64(context: Pointer, value: i64);
    fn sqlite3_result_double(context: Pointer, value: f64);
    fn sqlite3_result_blob64(context: Pointer, bytes: *const u8, length: u64, free: isize);
    fn sqlite3_result_text64(context: Pointer, bytes: *const u8, length: u64, free: isize, form: u8);
    fn sqlite3_result_error(context: Pointer, bytes: *const u8, length: c_int);
    fn sqlite3_create_function_v2(db: Pointer, name: Text, count: c_int, flags: c_int, data: Pointer, call: Callback,
        step: Callback, finish: Callback, free: Callback) -> c_int;
    fn sqlite3_create_collation_v2(db: Pointer, name: Text, form: c_int, data: Pointer, compare: Callback,
        free: Callback) -> c_int;
    fn sqlite3_create_module_v2(db: Pointer, name: Text, module: Callback, data: Pointer, free: Callback) -> c_int;
    fn sqlite3_declare_vtab(db: Pointer, sql: Text) -> c_int;
    fn sqlite3_malloc64(size: u64) -> *mut c_char;
    fn sqlite3_collation_needed(db: Pointer, data: Pointer, hook: Callback) -> c_int;
    fn sqlite3_progress_handler(db: Pointer, steps: c_int, hook: Callback, data: Pointer);
    fn sqlite3_commit_hook(db: Pointer, hook: Callback, data: Pointer) -> Pointer;
    fn sqlite3_rollback_hook(db: Pointer, hook: Callback, data: Pointer) -> Pointer;
    fn sqlite3_update_hook(db: Pointer, hook: Callback, data: Pointer) -> Pointer;
    fn sqlite3_set_authorizer(db: Pointer, hook: Callback, data: Pointer) -> c_int;
    fn sqlite3_trace(db: Pointer, hook: Callback, data: Pointer) -> Pointer;
    fn sqlite3_profile(db: Pointer, hook: Callback, data: Pointer) -> Pointer;
}

/// Sets one of the options from 1002 up, which all take a switch and give its new state.
///
/// # Safety
/// `db` is an open connection.
pub unsafe fn configure(db: Pointer, option: c_int, value: c_int) -> Option<c_int> {
    if !(1002..=1017).contains(&option) {
        return None;
    }
    let symbol = functions().library.symbol("sqlite3_db_config")?;
    let mut state = 0;
    // SAFETY: this is the function's signature, and those options take these arguments.
    let status = unsafe {
        let function: unsafe extern "C" fn(Pointer, c_int, ...) -> c_int = std::mem::transmute(symbol);
        function(db, option, value, &raw mut state)
    };
    (status == OK).then_some(state)
}

/// It is -1 where SQLite is too old to know.
///
/// # Safety
/// `db` is an open connection.
pub unsafe fn error_offset(db: Pointer) -> c_int {
    let Some(symbol) = functions().library.symbol("sqlite3_error_offset") else { return -1 };
    // SAFETY: this is the function's signature.
    unsafe { std::mem::transmute::<std::ptr::NonNull<c_void>, unsafe extern "C" fn(Pointer) -> c_int>(symbol)(db) }
}
