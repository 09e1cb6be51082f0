//! Calling any kind of sub, and reading `@_` without building it.

use crate::machine::frame::DEEP_RECURSION;
use crate::machine::{Arguments, FrameKind, Machine, Next};
use crate::optree::{Access, Flags, OpRef};
use crate::optree::{Home, Region, RegionKind};
use crate::runtime::Host;
use crate::runtime::native::Items;
use crate::runtime::peek;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, methods};
use crate::runtime::{Flow, Function, Native, Want};
use crate::value::Elements;
use crate::value::{Code, Definition, Value};

impl Machine {
    /// Calls `code` with the arguments above `bottom`. A compiled sub is started, and its first op returned;
    /// any other has finished on return, and left its results.
    pub fn invoke(&mut self, code: &Code, bottom: usize, want: Want, kind: FrameKind) -> Flow<Next> {
        let results = match peek::definition(self, code) {
            Definition::Compiled { .. } if code.depth.get() == DEEP_RECURSION - 1 => {
                self.warn_of_recursion(code)?;
                return self.enter(code, bottom, want, kind);
            }
            Definition::Compiled { .. } => return self.enter(code, bottom, want, kind),
            Definition::Declared => {
                let stand_in = methods::stand_in(self, code)?;
                return self.invoke(&stand_in, bottom, want, kind);
            }
            Definition::Native(native) => {
                let native = native.get();
                return self.call_native(code, native, bottom, want).map(|()| None);
            }
            Definition::Constant(value) => vec![value.clone()],
            Definition::ConstantList(list) if want == Want::Scalar && !list.elements().is_empty() => {
                vec![list.elements().count().into()]
            }
            Definition::ConstantList(list) => {
                let list = list.clone();
                arrays::values(self, &list)?
            }
        };
        self.stack.truncate(bottom);
        self.stack.extend(results);
        self.shape_result(bottom, want);
        Ok(None)
    }

    #[cold]
    fn warn_of_recursion(&mut self, code: &Code) -> Flow<()> {
        let label = code.label();
        let what = if label.name == *"__ANON__" {
            "anonymous subroutine".into()
        } else {
            format!("subroutine \"{}\"", label.full_name())
        };
        warnings::warn(self, Category::Recursion, format_args!("Deep recursion on {what}"))
    }

    fn call_native(&mut self, code: &Code, native: Option<&Native>, bottom: usize, want: Want) -> Flow<()> {
        let Some(native) = native.filter(|native| self.stack.height() - bottom >= native.required) else {
            fail!(self, "Usage: {}: not enough arguments", code.label().full_name());
        };
        if self.taint.is_some() {
            return self.apply_with_taint(code, native.function, bottom, want);
        }
        self.apply(native.function, bottom, want)
    }

    /// Replaces the arguments above `bottom` with the results of a native function.
    #[inline]
    pub fn apply(&mut self, function: Function, bottom: usize, want: Want) -> Flow<()> {
        let results = match function {
            Function::Scalar(function) => {
                let result = self.with_values(bottom, |vm, arguments| function(vm, arguments))?;
                if want == Want::Void {
                    result.discard()
                } else {
                    self.stack.push(result)
                }
                return Ok(());
            }
            Function::List(function) => self.with_values(bottom, |vm, arguments| function(vm, arguments, want))?,
            Function::Aliasing(function) => self.with_places(bottom, |vm, arguments| function(vm, arguments, want))?,
            Function::Searching(search) => {
                vec![self.with_places(bottom, |vm, given| search(vm, &given[0], Items::List(&given[1..])))?]
            }
        };
        self.stack.extend(results);
        self.shape_result(bottom, want);
        Ok(())
    }

    /// Goes to the end of a region around the current op, with `results` as its value.
    pub fn leave_region(&mut self, region: &'static crate::optree::Region, results: Vec<Value>) -> Flow<Next> {
        self.rewind(Some(region));
        self.abandon_regions(self.current.region.get(), Some(region))?;
        self.stack.extend(results);
        Ok(region.targets.exit.get())
    }

    /// Whether the running sub's call is assigned to, perhaps through lvalue subs that return what it does.
    pub fn is_call_assigned(&self) -> bool {
        let passes_on = |call: &OpRef| call.want() == Want::Caller && call.access() == Access::Argument;
        self.frames
            .iter()
            .rev()
            .map(|frame| frame.call)
            .find(|call| !passes_on(call))
            .is_some_and(|call| call.has(Flags::ASSIGNED))
    }

    /// The running sub's arguments, if they are still on the stack.
    #[inline(always)]
    pub fn window(&self) -> Option<&[Value]> {
        let frame = self.frame();
        let window = self.stack.all().get(frame.first_argument as usize..frame.base as usize);
        if frame.arguments == Arguments::Window { window } else { None }
    }

    /// One of the running sub's arguments as it was passed, if that is still on the stack.
    #[inline(always)]
    pub fn argument_in_window(&self, index: u32) -> Option<&Value> {
        let frame = self.frame();
        let height = frame.first_argument + index;
        if height < frame.base && frame.arguments == Arguments::Window { self.stack.at(height as usize) } else { None }
    }

    /// An element of the running sub's own `@_` as it is stored, wherever that is, or `undef` past the end.
    #[inline(always)]
    pub fn own_argument(&self, index: u32) -> Option<&Value> {
        self.argument_in_window(index).or_else(|| match self.frame().arguments {
            Arguments::Window => Some(Value::UNDEF),
            Arguments::Exposed => Some(self.exposed_arguments()?.at(index as usize).unwrap_or(Value::UNDEF)),
            Arguments::Inherited => None,
        })
    }

    /// The running sub's own `@_`, if it has become a plain array.
    #[inline]
    pub fn exposed_arguments(&self) -> Option<&Elements> {
        let array = peek::global_array(self, &self.globals.topic)?;
        if self.frame().arguments == Arguments::Exposed { peek::elements(self, array) } else { None }
    }

    pub fn argument_count(&mut self) -> Flow<usize> {
        match self.window() {
            Some(window) => Ok(window.len()),
            None => {
                self.expose_arguments();
                let arguments = self.globals.topic.array();
                arrays::length(self, &arguments)
            }
        }
    }

    /// The direct value of `$_[index]`.
    pub fn argument(&mut self, index: usize) -> Flow<Value> {
        match self.window() {
            Some(window) => self.fetch(window.get(index).cloned().unwrap_or_default()),
            None => {
                self.expose_arguments();
                let arguments = self.globals.topic.array();
                arrays::fetch(self, &arguments, index as i64)
            }
        }
    }

    /// Whether an exception would reach an `eval` block before it reached any native code.
    pub fn is_under_eval_block(&self) -> bool {
        let mut op = self.current;
        for frame in self.frames.iter().rev() {
            let stops = |kind: &RegionKind| matches!(kind, RegionKind::Eval | RegionKind::Try | RegionKind::Barrier);
            match Region::outward(op.region.get()).map(|region| region.kind).find(stops) {
                None if frame.kind == FrameKind::Sub => op = frame.call,
                stop => return stop == Some(RegionKind::Eval),
            }
        }
        false
    }

    /// Makes a lexical of the running frame another variable, held in the form in which a closure holds it.
    pub fn rebind(&mut self, home: Home, variable: Value) {
        match home {
            Home::Local(slot) => self.stack.local_mut(slot).overwrite(variable),
            Home::Captured(index) => self.replace_capture(index as usize, variable),
        }
    }
}
