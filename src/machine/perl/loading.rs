//! Compiling and running more source while a program runs: `eval`, `require` and `do`.

use crate::machine::frame::body_of;
use crate::machine::{Builtin, FrameKind, Machine};
use crate::optree::OpCode;
use crate::optree::{CompileRequest, SourceKind, Visible};
use crate::optree::{Detail, OpRef};
use crate::runtime::Features;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::hooks;
use crate::runtime::perl::phases::SourceFilters;
use crate::runtime::perl::search_path::{self, Found};
use crate::runtime::perl::warnings::WarningBits;
use crate::runtime::perl::{convert, debugger, hashes, scalars};
use crate::runtime::{Cause, Flow, Host, Pragmas, Unwind, Want, current_package};
use crate::value::{Hash, Str, Value};

#[derive(Default)]
struct EvalCount(u64);

impl Machine {
    /// Leaves the results on the stack, and returns the features that the source ends under. `name` is what `caller`
    /// reports, and `seen` is the frame whose variables it can use.
    fn run_source(&mut self, request: CompileRequest, name: &Str, seen: usize, want: Want) -> Flow<Features> {
        self.check_native_depth()?;
        self.expose_arguments();
        let kind = if request.kind == SourceKind::Eval { FrameKind::Eval } else { FrameKind::File };
        let file = request.pragmas.file.clone();
        let code = self.while_compiling(kind, name, seen, |vm| (vm.stages.compile)(vm, request))?;
        code.relabel(|label| label.name = name.clone());
        if kind == FrameKind::File {
            debugger::announce_file(self, &file)?;
        }
        let features = body_of(&code).map_or(Features::DEFAULT, |body| body.root.get().site.get().pragmas.features);
        let filter_count = self.extension::<SourceFilters>().0.len();
        let outcome = self.run_frame(&code, self.stack.height(), want, kind);
        if kind == FrameKind::File {
            // A filter that a file adds once it is running comes too late for it, and is meant for no other.
            self.extension::<SourceFilters>().0.truncate(filter_count);
        }
        outcome.map(|()| features)
    }

    /// An `eval` in a sub of package `DB` sees the variables of the statement at which the program stands.
    pub fn debugged_scope(&self) -> Option<(usize, &'static [Visible])> {
        let is_debugger = |op: OpRef| op.site.get().pragmas.package.name == *"DB";
        if !is_debugger(self.current) || !self.frame().is_sub() {
            return None;
        }
        let (frame, position) = self.positions().find(|(_, op)| !is_debugger(op))?;
        let mut visible = None;
        self.frames[frame].body()?.root.get().any(|op| {
            if let Detail::Statement(statement) = op.detail.get()
                && std::ptr::eq(op.site.get(), position.site.get())
            {
                visible = Some(statement.visible.as_slice());
            }
            visible.is_some()
        });
        Some((frame, visible?))
    }

    /// Runs `attempt`, and puts how it went in `$@`.
    fn trapping(&mut self, want: Want, attempt: impl FnOnce(&mut Machine) -> Flow<()>) -> Flow<()> {
        let height = self.stack.height();
        self.set_error("".into());
        let error = attempt(self).err().map(Unwind::into_exception).transpose()?;
        self.shape_result(height, want);
        self.set_error(error.unwrap_or_else(|| "".into()));
        Ok(())
    }

    pub fn eval_text(&mut self, text: Str, visible: &'static [Visible], want: Want) -> Flow<()> {
        self.eval_text_in(self.frames.len() - 1, text, visible, want)
    }

    fn name_for_eval(&mut self) -> Str {
        let count = self.extension::<EvalCount>();
        count.0 += 1;
        let (name, site) = (format!("(eval {})", count.0), self.site());
        match debugger::asks(self, debugger::Request::NAMED_EVALS) && site.line.get() > 0 {
            true => format!("{name}[{}:{}]", site.pragmas.file, site.line.get()).into(),
            false => name.into(),
        }
    }

    pub fn eval_text_in(&mut self, frame: usize, text: Str, visible: &'static [Visible], want: Want) -> Flow<()> {
        let file = self.name_for_eval();
        let pragmas = Pragmas { file, ..(*self.site().pragmas).clone() };
        let retained = debugger::retain_eval(self, &pragmas.file, &text);
        let request = CompileRequest { kind: SourceKind::Eval, text: text.clone(), pragmas, visible };
        self.trapping(want, |vm| {
            let outcome = vm.run_source(request, &text, frame, want).map(drop);
            retained.into_iter().for_each(|retained| retained.finish(vm, outcome.is_ok()));
            outcome
        })
    }

    /// A string `eval` for native code, to which an error is passed on.
    pub fn eval_for_value(&mut self, text: Str) -> Flow<Value> {
        self.eval_text(text, &[], Want::Scalar)?;
        let value = self.pop_value()?;
        self.pass_on_eval_error().map(|()| value)
    }

    pub fn pass_on_eval_error(&mut self) -> Flow<()> {
        let variable = self.globals.error.scalar();
        match scalars::get(self, &variable)? {
            Value::Str(nothing) if nothing.is_empty() => Ok(()),
            error => Err(Cause::Exception(error).into()),
        }
    }

    fn record_loaded(&mut self, name: &Str, origin: Value) -> Flow<()> {
        let loaded = self.globals.include.hash();
        hashes::store(self, &loaded, &name.into(), origin)
    }

    fn run_file(&mut self, name: &Str, found: Found, want: Want) -> Flow<Features> {
        self.record_loaded(name, found.origin)?;
        // The warnings of a built-in module are no concern of the program's, even under `-w`.
        let warnings = search_path::is_built_in(&found.path).then(WarningBits::none);
        let pragmas = Pragmas { warnings, ..Pragmas::new(found.path, current_package(self)) };
        debugger::retain_file(self, &pragmas.file, &found.text);
        // The file neither sees nor changes the pragmas of code that is waiting for it.
        let (outer, hint_slots) = (std::mem::replace(&mut self.compiling, pragmas.clone()), self.globals.hints.slots());
        let outer_hints = hint_slots.hash.replace(Some(Hash::default()));
        let outcome = self.run_source(
            CompileRequest { kind: SourceKind::File, text: found.text, pragmas, visible: &[] },
            name,
            self.frames.len() - 1,
            want,
        );
        self.compiling = outer;
        hint_slots.hash.replace(outer_hints);
        outcome
    }

    /// The hooks in `@INC` get `request` as it is, even if it is a reference.
    pub fn do_file(&mut self, request: &Value, want: Want) -> Flow<()> {
        let name = convert::text(self, request)?;
        self.trapping(want, |vm| match search_path::find(vm, &name, request)? {
            Some(found) => vm.run_file(&name, found, want).map(drop),
            None => Ok(()),
        })
    }

    pub fn require_file(&mut self, name: &Str) -> Flow<Value> {
        let (loaded, key) = (self.globals.include.hash(), Value::from(name));
        if hashes::exists(self, &loaded, &key)? {
            if !hashes::fetch(self, &loaded, &key)?.is_defined() {
                fail!(self, "Attempt to reload {name} aborted.\nCompilation failed in require");
            }
            return Ok(Value::Int(1));
        }
        let announced = hooks::announce(self, name)?;
        let outcome = self.load_module(&announced.file);
        announced.finish(self).and(outcome)
    }

    fn load_module(&mut self, name: &Str) -> Flow<Value> {
        let Some(found) = self.find_module(name)? else { return Ok(Value::Int(1)) };
        // The interpreter loads built-in modules for itself too, at moments when `$@` must stay as it is.
        let is_built_in = search_path::is_built_in(&found.path);
        let features = self.run_file(name, found, Want::Scalar).or_else(|unwind| {
            self.record_loaded(name, Value::Undef)?;
            Err(self.fail_require(unwind.into_exception()?))
        })?;
        if !is_built_in {
            self.set_error("".into());
        }
        let result = self.pop_value()?;
        if features.contains(Features::MODULE_TRUE) {
            return Ok(Value::True);
        }
        if !convert::truth(self, &result)? {
            let loaded = self.globals.include.hash();
            hashes::delete(self, &loaded, &name.into())?;
            fail!(self, "{name} did not return a true value");
        }
        Ok(result)
    }

    /// The source to run for a module, unless it is built in and needs none.
    fn find_module(&mut self, name: &Str) -> Flow<Option<Found>> {
        let is_asked_by_program =
            self.current.is(OpCode::Require) && !self.site().is_built_in() && !self.is_loading_builtin;
        if is_asked_by_program
            && (self.stages.is_builtin)(name)
            && let Some(found) = search_path::find_by_hook(self, name)?
        {
            return Ok(Some(found));
        }
        let was_loading = std::mem::replace(&mut self.is_loading_builtin, true);
        let builtin = (self.stages.load_builtin)(self, name);
        self.is_loading_builtin = was_loading;
        let Some(builtin) = builtin? else {
            return search_path::find(self, name, &name.into())?
                .map_or_else(|| search_path::not_found(self, name), |found| Ok(Some(found)));
        };
        let path = Str::from(format!("{}{name}", search_path::BUILT_IN_FOLDER));
        self.record_loaded(name, path.clone().into())?;
        Ok(match builtin {
            Builtin::Complete => None,
            Builtin::Source(text) => {
                Some(Found { origin: path.clone().into(), path, text: Str::from_bytes(text.as_bytes()) })
            }
        })
    }

    fn fail_require(&mut self, exception: Value) -> Unwind {
        if exception.is_reference() {
            return crate::runtime::Cause::Exception(exception).into();
        }
        errors::error(self, format_args!("{}Compilation failed in require", convert::plain_text(&exception)))
    }
}
