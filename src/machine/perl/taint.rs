//! Calling a built-in sub under taint checks. What it makes from tainted data is tainted, as with an op.

use crate::machine::Machine;
use crate::runtime::perl::{scalars, taint};
use crate::runtime::{Flow, Function, Want};
use crate::value::{Code, Scalar, Value};

/// The starts of the names of the subs that bring in data from outside.
const SOURCES: &[&str] = &[
    "Cwd::",
    "File::Glob::bsd_glob",
    "File::Glob::csh_glob",
    "IO::Handle::get",
    "Net::SSLeay::peek",
    "Net::SSLeay::read",
    "POSIX::getcwd",
    "POSIX::read",
    "Ruby::",
    "Term::ReadKey::",
];

impl Machine {
    #[cold]
    pub(super) fn apply_with_taint(&mut self, code: &Code, function: Function, bottom: usize, want: Want) -> Flow<()> {
        let name = code.label().full_name();
        let is_source = SOURCES.iter().any(|start| name.bytes().starts_with(start.as_bytes()));
        let variables =
            if matches!(function, Function::Aliasing(_)) { self.variables_above(bottom) } else { Vec::new() };
        let (outcome, has_read_taint) = taint::watch(|| self.apply(function, bottom, want));
        if is_source || has_read_taint {
            self.taint_above(bottom);
            for (cell, before) in variables {
                if !is_same_data(&before, &cell.raw()) {
                    taint::taint_variable(self, &cell)?;
                }
            }
        }
        outcome
    }

    /// Taints the results above `height`.
    pub fn taint_above(&mut self, height: usize) {
        self.stack.all_mut().iter_mut().skip(height).for_each(taint::taint_result);
    }

    /// The plain variables among the operands above `height`, each with what it holds.
    fn variables_above(&mut self, height: usize) -> Vec<(Scalar, Value)> {
        let places: Vec<Value> =
            self.stack.all()[height..].iter().filter(|place| !place.is_direct()).cloned().collect();
        let cells = places.into_iter().map(|place| self.cell(place));
        cells.filter_map(|cell| Some((cell.clone(), scalars::fetch_quietly(&cell.raw())?))).collect()
    }
}

fn is_same_data(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Str(before), Value::Str(after)) => before == after,
        (Value::Int(before), Value::Int(after)) => before == after,
        (Value::Float(before), Value::Float(after)) => before.get() == after.get(),
        _ => matches!(after, Value::Magic(_)),
    }
}
