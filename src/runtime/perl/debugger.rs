//! What `$^P` asks the interpreter to keep for a debugger: the lines of each source, in `@{"_<FILE"}`.

use super::{convert, scalars};
use crate::runtime::Host;
use crate::value::{Str, Value};

const KEEPS_LINES: i64 = 0x402;
const KEEPS_EVALS_WITHOUT_SUBS: i64 = 0x800;
const KEEPS_FAILED_EVALS: i64 = 0x1000;

/// How many subs have been compiled so far.
#[derive(Default)]
pub struct SubCount(pub u64);

fn asks(host: &dyn Host, flags: i64) -> bool {
    let setting = scalars::fetch_quietly(&host.globals.debugger_flags.scalar().raw()).unwrap_or_default();
    convert::plain_number(&setting).clamped() & flags != 0
}

/// Returns the key in `%main::` under which the lines are kept, if they are.
fn retain(host: &mut dyn Host, file: &Str, text: impl FnOnce() -> Str) -> Option<Str> {
    let (key, text) = asks(host, KEEPS_LINES).then(|| (Str::from(format!("_<{file}")), text()))?;
    let main = host.symbols.main.clone();
    let glob = host.symbols.entry(&main, &key);
    let lines = text.bytes().split_inclusive(|byte| *byte == b'\n').map(|line| Str::from_storage(line, text.is_wide()));
    glob.array().elements_mut().replace(std::iter::once(Value::Undef).chain(lines.map(Value::from)).collect());
    glob.scalar().replace(file.into());
    Some(key)
}

pub fn retain_file(host: &mut dyn Host, file: &Str, text: &Str) {
    retain(host, file, || text.clone());
}

/// The lines of an `eval` that is still running.
pub struct RetainedEval {
    key: Str,
    subs_before: u64,
}

pub fn retain_eval(host: &mut dyn Host, file: &Str, text: &Str) -> Option<RetainedEval> {
    let as_perl_compiles_it = || {
        let mut text = text.clone();
        text.push_str("\n;");
        text
    };
    Some(RetainedEval { key: retain(host, file, as_perl_compiles_it)?, subs_before: host.extension::<SubCount>().0 })
}

impl RetainedEval {
    /// The lines stay only if a sub may still need them, or `$^P` says so.
    pub fn finish(self, host: &mut dyn Host, has_succeeded: bool) {
        let flag = if has_succeeded { KEEPS_EVALS_WITHOUT_SUBS } else { KEEPS_FAILED_EVALS };
        if host.extension::<SubCount>().0 == self.subs_before && !asks(host, flag) {
            host.symbols.main.stash.table_unwatched().remove(&self.key);
        }
    }
}
