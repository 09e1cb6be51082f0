//! Perl behind the embedding API: converting its values to and from `Data`, and running code by string `eval`.

use std::any::Any;
use std::rc::Rc;

use super::data::DEEPEST;
use super::error::Details;
use super::guest::{Callbacks, Failure, Guest, Handles, Held, Input, Runner, each};
use super::serializing::step_to;
use super::{Data, Error, Exception, Location, Mismatch, Reply};
use crate::dump::{self, Dump, Printer};
use crate::machine::Machine;
use crate::optree::{CompileRequest, SourceKind};
use crate::program::{self, Language, Program};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::magic::{self, ScalarMagic};
use crate::runtime::perl::phases::IsInteractive;
use crate::runtime::perl::{arrays, convert, deref, hashes, methods, scalars, taint};
use crate::runtime::{Cause, Flow, Host, Native, Pragmas, Unwind, Want};
use crate::value::{Array, Code, Glob, Hash, Str, Value};

pub struct PerlGuest;

impl Guest for PerlGuest {
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Value> {
        evaluate(vm, source)
    }

    fn compile(&self, vm: &mut Machine, input: Input) -> Flow<Runner> {
        let pragmas = Pragmas::new(characters(input.name), vm.symbols.main.clone());
        let request = CompileRequest { kind: SourceKind::Eval, text: characters(input.text), pragmas, visible: &[] };
        let code = (vm.stages.compile)(vm, request)?;
        Ok(Rc::new(move |vm| vm.call_scalar(&code, &[])))
    }

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Value]) -> Flow<Value> {
        let glob = glob_named(vm, name);
        self.apply(vm, &Value::Glob(glob), arguments)
    }

    fn apply(&self, vm: &mut Machine, code: &Value, arguments: &[Value]) -> Flow<Value> {
        let code = deref::code(vm, code)?;
        vm.call_scalar(&code, arguments)
    }

    fn call_method(&self, vm: &mut Machine, object: &Value, name: &str, arguments: &[Value]) -> Flow<Value> {
        methods::call_scalar(vm, object, name, arguments)
    }

    fn global(&self, vm: &mut Machine, name: &str) -> Flow<Value> {
        match variable_named(vm, name)? {
            Value::ScalarRef(cell) => scalars::get(vm, &cell),
            container => Ok(container),
        }
    }

    fn set_global(&self, vm: &mut Machine, name: &str, value: Value) -> Flow<()> {
        match variable_named(vm, name)? {
            Value::ArrayRef(array) => {
                let items = deref::array(vm, &value).and_then(|given| arrays::values(vm, &given))?;
                arrays::assign(vm, &array, items)
            }
            Value::HashRef(hash) => {
                let pairs = deref::hash(vm, &value).and_then(|given| hashes::pairs(vm, &given))?;
                hashes::assign(vm, &hash, pairs)
            }
            scalar => deref::scalar(vm, &scalar).and_then(|cell| scalars::set(vm, &cell, value)),
        }
    }

    fn define(&self, vm: &mut Machine, class: Option<&str>, name: &str, callback: usize) -> Flow<()> {
        vm.symbols.define_natives("perlite", DOOR);
        // As a built-in sub, it has its caller blamed for its errors.
        let text = &format!("+sub {{ perlite::call_back({callback}, @_) }}");
        let code =
            self.compile(vm, Input { name: "/perlite/host", text })?(vm).and_then(|sub| deref::code(vm, &sub))?;
        let glob = glob_named(vm, &format!("{}::{name}", class.unwrap_or("main")));
        code.relabel(|label| (label.package, label.name) = (glob.package.clone(), glob.name.clone()));
        vm.symbols.set_code(&glob, Some(code));
        Ok(())
    }

    fn wrap(&self, vm: &mut Machine, class: &str, content: Rc<dyn Any>) -> Flow<Value> {
        let (object, class) = (Value::ScalarRef(magic::cell(HostValue(content))), vm.symbols.class(&characters(class)));
        crate::runtime::perl::destruction::bless(vm, &object, class);
        Ok(object)
    }

    fn content_of(&self, object: &Value) -> Option<Rc<dyn Any>> {
        let Value::ScalarRef(cell) = object else { return None };
        (magic::of_scalar(cell)? as Rc<dyn Any>).downcast_ref().map(|HostValue(content)| content.clone())
    }

    fn value_of(&self, vm: &mut Machine, data: &Data) -> Result<Value, Failure> {
        Ok(match data {
            Data::Nothing => Value::Undef,
            Data::Boolean(truth) => (*truth).into(),
            Data::Integer(number) => (*number).into(),
            Data::BigInteger(number) => {
                u64::try_from(number).map_err(|_| Mismatch::new(format_args!("Perl has no integer {number}")))?.into()
            }
            Data::Float(number) => (*number).into(),
            Data::Text(text) => characters(text).into(),
            Data::Bytes(bytes) => bytes.as_slice().into(),
            Data::List(items) => Array::holding(each(items, |item| self.value_of(vm, item))?).into(),
            Data::Map(pairs) => hash_of(vm, pairs.iter().map(|(key, value)| (key.as_str().into(), value)))?,
            Data::Pairs(pairs) => hash_of(vm, pairs.iter().map(|(key, value)| (key.clone(), value)))?,
            Data::Handle(handle) => vm.extension::<Handles>().value(handle, Language::Perl)?,
        })
    }

    fn data_of(&self, vm: &mut Machine, value: &Value, depth: usize) -> Result<Data, Failure> {
        if depth > DEEPEST {
            return Err(Failure::too_deep());
        }
        let fetched = scalars::fetch(vm, value)?;
        let value = taint::watch(|| taint::bare(&fetched)).0;
        Ok(match (value, value.class()) {
            (Value::Undef, _) => Data::Nothing,
            (Value::True | Value::False, _) => Data::Boolean(matches!(value, Value::True)),
            (Value::Int(number), _) => Data::Integer(*number),
            (Value::Unsigned(number), _) => Data::BigInteger((*number).into()),
            (Value::Float(number), _) => Data::Float(number.get()),
            (Value::ArrayRef(array), None) => {
                Data::List(each(&arrays::values(vm, array)?, |item| self.data_of(vm, item, depth + 1))?)
            }
            (Value::HashRef(hash), None) => {
                let pairs = hashes::pairs(vm, hash)?;
                let entry = |[key, value]: &[Value; 2]| {
                    let key = Data::Text(convert::plain_text(key).to_string());
                    let value =
                        self.data_of(vm, value, depth + 1).map_err(|failure| failure.inside(step_to(Some(&key))))?;
                    Ok((key, value))
                };
                Data::of_pairs(pairs.as_chunks().0.iter().map(entry).collect::<Result<_, Failure>>()?)
            }
            _ if value.is_reference() || matches!(value, Value::Glob(_)) => {
                vm.extension::<Handles>().hold(Language::Perl, Held::Value(value.clone())).into()
            }
            _ => {
                let text = convert::plain_text(value);
                match str::from_utf8(text.bytes()) {
                    Ok(characters) if text.is_wide() || characters.is_ascii() => characters.into(),
                    Err(_) if text.is_wide() => return Err(Mismatch::new("a character that is not in Unicode").into()),
                    _ => Data::Bytes(text.bytes().to_vec()),
                }
            }
        })
    }

    /// The setup counts as interactive input, so that its pragmas hold for that.
    fn apply_switches(&self, vm: &mut Machine, program: &Program) -> Flow<()> {
        let text = &String::from_utf8_lossy(&program.setup);
        if text.is_empty() { Ok(()) } else { self.interact(vm, Input { name: "-", text }).map(drop) }
    }

    /// Each input ends by defining a sub that evaluates the next, and so sees all that this one declared.
    fn interact(&self, vm: &mut Machine, input: Input) -> Flow<Reply> {
        let prompt = vm.extension::<Prompt>();
        prompt.count += 1;
        let successor = format!("perlite::input_{}", prompt.count);
        vm.extension::<IsInteractive>().0 = true;
        let outcome = in_prompt_scope(vm, input.name, &format!("{}\n;sub {successor} {{ eval shift }}", input.text));
        vm.extension::<IsInteractive>().0 = false;
        let glob = vm.symbols.global(&successor);
        let evaluator = glob.slots().code.take().filter(Code::is_defined);
        if outcome.as_ref().is_err_and(|unwind| is_unfinished(&unwind.0, input)) {
            return Ok(Reply::Unfinished);
        }
        let prompt = vm.extension::<Prompt>();
        prompt.evaluator = evaluator.or(prompt.evaluator.take());
        Ok(Reply::Value(match outcome?.as_slice() {
            [] => String::new(),
            [value] => Printer::full().perl(value),
            values => format!("({})", Printer::full().list(values.iter(), Printer::perl)),
        }))
    }

    fn list(&self, vm: &mut Machine, input: Input, dump: &Dump) -> Flow<String> {
        let sub: Value = in_prompt_scope(vm, input.name, &format!("+sub {{ {}\n}}", input.text))?.pop().into();
        let code = deref::code(vm, &sub)?;
        let listing = dump::render(
            vm,
            &code,
            input.text.as_bytes(),
            dump,
            crate::stages::preparation(crate::stages::Form::listed_by(dump)),
        )?;
        Ok(String::from_utf8_lossy(listing.bytes()).into())
    }

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error {
        let trace = vm.hooks.trace.replace(Default::default()).unwrap_or_default();
        let message = readable(&convert::text(vm, exception).unwrap_or_else(|_| convert::plain_text(exception)));
        let locate = |(site, sub): &(crate::runtime::Site, Option<Str>)| Location {
            file: readable(&site.pragmas.file),
            line: site.line.get(),
            label: sub.as_ref().map(readable).unwrap_or_default(),
        };
        let mut backtrace: Vec<Location> = trace.steps.iter().map(locate).collect();
        // The compiler may have read on past its first error.
        if let (Some(first), Some((file, line))) = (backtrace.first_mut(), program::perl::place_in(&message))
            && trace.is_from_compiler
        {
            (first.file, first.line) = (file.into(), line);
        }
        let hold = || vm.extension::<Handles>().hold(Language::Perl, Held::Value(exception.clone()));
        let (object, class) =
            (exception.is_reference().then(hold), exception.class().map(|class| class.name.to_string()));
        Error::Exception(Exception(Box::new(Details {
            message,
            is_syntax_error: trace.is_from_compiler,
            class,
            backtrace,
            object,
        })))
    }

    fn raise(&self, vm: &mut Machine, error: &Error) -> Unwind {
        let Error::Exception(exception) = error else { return errors::error(vm, error) };
        match exception.object().and_then(|object| vm.extension::<Handles>().value(object, Language::Perl).ok()) {
            Some(object) => errors::throw(vm, object),
            None => errors::error(vm, exception),
        }
    }

    fn snippet(&self, vm: &mut Machine, _: &Value, message: &str) -> Option<String> {
        program::perl::snippet(vm, message)
    }
}

/// Where interactive input is evaluated.
#[derive(Default)]
struct Prompt {
    evaluator: Option<Code>,
    count: usize,
}

fn in_prompt_scope(vm: &mut Machine, name: &str, source: &str) -> Flow<Vec<Value>> {
    let evaluator = match vm.extension::<Prompt>().evaluator.clone() {
        Some(evaluator) => evaluator,
        None => evaluate(vm, "use feature qw(say state fc isa); sub { eval shift }")
            .and_then(|sub| deref::code(vm, &sub))?,
    };
    // Input is bytes, as a file is, so that it prints as it was typed.
    let heading = format!("#line 1 \"{name}\"\n");
    let values = vm.call(&evaluator, &[Str::from_bytes([&heading, source].concat().as_bytes()).into()], Want::List)?;
    vm.pass_on_eval_error().map(|()| values).map_err(|mut unwind| {
        if let Cause::Exception(Value::Str(message)) = &mut *unwind.0 {
            // A syntax error quotes what comes before it.
            *message = message.to_string().replace(&heading, "").into();
        }
        unwind
    })
}

/// Whether compiling failed only after the end of the input.
fn is_unfinished(cause: &Cause, input: Input) -> bool {
    let Cause::Exception(Value::Str(message)) = cause else { return false };
    let (message, past_the_end) =
        (message.to_string(), format!(" at {} line {},", input.name, input.text.split('\n').count() + 1));
    let first = message.lines().next().unwrap_or_default();
    let is_about_input = first.contains(input.name);
    is_about_input
        && ["anywhere before EOF", " not terminated at ", &past_the_end].iter().any(|sign| first.contains(sign))
}

fn evaluate(vm: &mut Machine, source: &str) -> Flow<Value> {
    vm.eval_for_value(characters(source))
}

/// `perlite::call_back NUMBER, LIST`
static DOOR: &[Native] = &[Native::scalar("call_back", 1, |host, given| {
    let number = convert::integer(host, &given[0])? as usize;
    let Some(callback) = host.extension::<Callbacks>().0.get(number).cloned() else { fail!(host, "No such callback") };
    callback(crate::bridge::machine(host), &given[1..])
})];

/// The magic of the scalar that a host's object refers to, which keeps the value out of Perl's reach.
struct HostValue(Rc<dyn Any>);

impl ScalarMagic for HostValue {
    fn get(&self, _: &mut dyn Host) -> Flow<Value> {
        Ok(Value::Undef)
    }
}

fn glob_named(vm: &mut Machine, name: &str) -> Glob {
    let main = vm.symbols.main.clone();
    vm.symbols.glob(&characters(name), &main)
}

/// A reference to the global that has this sigil and name.
fn variable_named(vm: &mut Machine, name: &str) -> Flow<Value> {
    Ok(match name.split_at_checked(1) {
        Some(("$", rest)) => Value::ScalarRef(glob_named(vm, rest).scalar()),
        Some(("@", rest)) => glob_named(vm, rest).array().into(),
        Some(("%", rest)) => glob_named(vm, rest).hash().into(),
        _ => fail!(vm, "The name of a global starts with $, @ or %, and '{name}' does not"),
    })
}

fn hash_of<'a>(vm: &mut Machine, pairs: impl Iterator<Item = (Data, &'a Data)>) -> Result<Value, Failure> {
    let hash = Hash::default();
    for (key, value) in pairs {
        let text = match key {
            Data::Text(_) | Data::Bytes(_) | Data::Integer(_) | Data::BigInteger(_) => {
                convert::plain_text(&PerlGuest.value_of(vm, &key)?)
            }
            _ => return Err(Mismatch::new(format_args!("{key:?} cannot be the key of a Perl hash")).into()),
        };
        if hash.table().get(&text).is_some() {
            return Err(Mismatch::new(format_args!("two keys are both \"{text}\" in Perl")).into());
        }
        let value = crate::optree::descend(|| PerlGuest.value_of(vm, value));
        let value = value.map_err(|failure| failure.inside(step_to(Some(&key))))?;
        hash.table_mut().insert(&text, value);
    }
    Ok(hash.into())
}

/// Messages quote source, which is bytes and mostly UTF-8.
fn readable(text: &Str) -> String {
    str::from_utf8(text.bytes()).map_or_else(|_| text.to_string(), String::from)
}

fn characters(text: &str) -> Str {
    Str::from_storage(text.as_bytes(), !text.is_ascii())
}
