//! Ruby as a guest: its values as data, and a binding of the top level as the scope of interactive input.

use crate::program::Language;
use crate::runtime::Unwind;
use crate::value::ruby::sym;
use std::any::Any;
use std::rc::Rc;

use super::data::DEEPEST;
use super::error::Details;
use super::guest::{Callbacks, Failure, Guest, Handles, Held, Input, Runner, each};
use super::serializing::step_to;
use super::{Data, Error, Exception, Location, Reply};
use crate::dump::{self, Dump};
use crate::library::ruby::{binding_in, define_methods};
use crate::machine::Machine;
use crate::program::{self, Program};
use crate::runtime::ruby::{self, Binding, Origin, Outcome, Ruby, Script, characters, methods, raise};
use crate::runtime::{Cause, Flow};
use crate::stages;
use crate::value::ruby::Encoding;
use crate::value::ruby::{Map, Symbol};
use crate::value::{Str, Value};

pub struct RubyGuest;

impl Guest for RubyGuest {
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Value> {
        vm.ruby().host.evaluate(script(Input { name: "(eval)", text: source }, Origin::File), None)
    }

    fn compile(&self, vm: &mut Machine, input: Input) -> Flow<Runner> {
        vm.ruby_state();
        let code = vm.compile_script(script(input, Origin::File), None)?;
        Ok(Rc::new(move |vm| vm.run_script(&code, None)))
    }

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Value]) -> Flow<Value> {
        let main = vm.ruby().main.clone();
        self.call_method(vm, &main, name, arguments)
    }

    fn apply(&self, vm: &mut Machine, code: &Value, arguments: &[Value]) -> Flow<Value> {
        vm.ruby().send(code, sym!("call"), arguments)
    }

    fn call_method(&self, vm: &mut Machine, object: &Value, name: &str, arguments: &[Value]) -> Flow<Value> {
        vm.ruby().send(object, Symbol::new(name), arguments)
    }

    fn global(&self, vm: &mut Machine, name: &str) -> Flow<Value> {
        let ruby = &mut vm.ruby();
        global_named(ruby, name).and_then(|global| ruby.read_global(global))
    }

    fn set_global(&self, vm: &mut Machine, name: &str, value: Value) -> Flow<()> {
        let ruby = &mut vm.ruby();
        global_named(ruby, name).and_then(|global| ruby.write_global(global, value))
    }

    fn define(&self, vm: &mut Machine, class: Option<&str>, name: &str, callback: usize) -> Flow<()> {
        let (ruby, method) = (&mut vm.ruby(), [Symbol::new(name).into(), (callback as i64).into()]);
        match class {
            Some(class) => support(ruby, "host_method", &[&[class.into_value()], &method[..]].concat()),
            None => support(ruby, "host_function", &method),
        }
        .map(drop)
    }

    fn wrap(&self, vm: &mut Machine, class: &str, content: Rc<dyn Any>) -> Flow<Value> {
        let ruby = &mut vm.ruby();
        let found = support(ruby, "host_class", &[class.into_value()])?;
        let Some(class) = found.as_module() else { raise!(ruby, Type, "{class} is not a class") };
        Ok(ruby.new_object(class).carrying(HostValue(content)).into())
    }

    fn content_of(&self, object: &Value) -> Option<Rc<dyn Any>> {
        object.payload().map(|HostValue(content)| content.clone())
    }

    fn value_of(&self, vm: &mut Machine, data: &Data) -> Result<Value, Failure> {
        Ok(match data {
            Data::Nothing => Value::Undef,
            Data::Boolean(truth) => (*truth).into(),
            Data::Integer(number) => (*number).into(),
            Data::BigInteger(number) => number.clone().into(),
            Data::Float(number) => (*number).into(),
            Data::Text(text) => text.as_str().into_value(),
            Data::Bytes(bytes) => Str::from_bytes(bytes).into_value(),
            Data::List(items) => each(items, |item| self.value_of(vm, item))?.into_value(),
            Data::Map(pairs) => hash_of(vm, pairs.iter().map(|(key, value)| (key.as_str().into(), value)))?,
            Data::Pairs(pairs) => hash_of(vm, pairs.iter().map(|(key, value)| (key.clone(), value)))?,
            Data::Handle(handle) => vm.extension::<Handles>().value(handle, Language::Ruby)?,
        })
    }

    fn data_of(&self, vm: &mut Machine, value: &Value, depth: usize) -> Result<Data, Failure> {
        if depth > DEEPEST {
            return Err(Failure::too_deep());
        }
        Ok(match value {
            Value::Undef => Data::Nothing,
            Value::True | Value::False => Data::Boolean(value.is_truthy()),
            Value::Int(number) => Data::Integer(*number),
            Value::Float(number) => Data::Float(number.get()),
            Value::Big(number) => Data::BigInteger(num_bigint::BigInt::clone(number)),
            _ if let Some(name) = value.symbol_name() => name.into(),
            Value::Text(text) => match (text.content(), str::from_utf8(text.content().bytes())) {
                (content, Ok(characters)) if content.is_wide() => characters.into(),
                (content, _) => Data::Bytes(content.bytes().to_vec()),
            },
            Value::ArrayRef(array) => {
                let items = array.elements().to_vec();
                Data::List(each(&items, |item| self.data_of(vm, item, depth + 1))?)
            }
            Value::Map(map) => {
                let entry = |(key, value): (Value, Value)| {
                    let key = self.data_of(vm, &key, depth + 1)?;
                    let value =
                        self.data_of(vm, &value, depth + 1).map_err(|failure| failure.inside(step_to(Some(&key))))?;
                    Ok((key, value))
                };
                Data::of_pairs(map.entries().into_iter().map(entry).collect::<Result<_, Failure>>()?)
            }
            _ => vm.extension::<Handles>().hold(Language::Ruby, Held::Value(value.clone())).into(),
        })
    }

    fn apply_switches(&self, vm: &mut Machine, program: &Program) -> Flow<()> {
        program::ruby::apply_switches(vm, program)
    }

    fn interact(&self, vm: &mut Machine, input: Input) -> Flow<Reply> {
        let mut binding = prompt_binding(vm)?;
        let code = match vm.compile_script(script(input, Origin::Eval(Encoding::UTF_8)), Some(&binding)) {
            Err(unwind) if is_unfinished(&mut vm.ruby(), &unwind.0) => return Ok(Reply::Unfinished),
            _ if input.text.trim().is_empty() => return Ok(Reply::Value(String::new())),
            code => code?,
        };
        let outcome = vm.run_script(&code, Some(&mut binding));
        vm.extension::<Prompt>().0 = Some(binding);
        vm.ruby().inspected(&outcome?).map(Reply::Value)
    }

    fn list(&self, vm: &mut Machine, input: Input, dump: &Dump) -> Flow<String> {
        let binding = prompt_binding(vm)?;
        let code = vm.compile_script(script(input, Origin::Eval(Encoding::UTF_8)), Some(&binding))?;
        dump::ruby::render(
            vm,
            &code,
            input.text.as_bytes(),
            dump,
            stages::ruby_preparation(crate::stages::Form::listed_by(dump)),
        )
    }

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error {
        let ruby = &mut vm.ruby();
        if let Some(status) = ruby.exit_status_in(exception) {
            return Error::Exit(status);
        }
        let message: String = String::from_utf8_lossy(ruby.summary_of(exception).bytes()).into();
        let locate = |step: &ruby::Location| Location {
            file: String::from_utf8_lossy(step.file.bytes()).into(),
            line: step.line,
            label: Some(step.label()).filter(|label| !label.starts_with('<')).unwrap_or_default(),
        };
        let steps = exception.payload().map(|ruby::Backtrace(steps)| steps.borrow().iter().map(locate).collect());
        let is_syntax_error = ruby.is_a(exception, ruby.error_class(ruby::Error::Syntax));
        let syntax_location = if is_syntax_error { location_in(&message) } else { None };
        let backtrace = syntax_location.into_iter().chain::<Vec<_>>(steps.unwrap_or_default()).collect();
        let class = Some(ruby.class_name(exception).to_string());
        let object = Some(vm.extension::<Handles>().hold(Language::Ruby, Held::Value(exception.clone())));
        Error::Exception(Exception(Box::new(Details { message, is_syntax_error, class, backtrace, object })))
    }

    fn raise(&self, vm: &mut Machine, error: &Error) -> Unwind {
        let object = if let Error::Exception(exception) = error { exception.object() } else { None };
        match (object.and_then(|object| vm.extension::<Handles>().value(object, Language::Ruby).ok()), error) {
            (Some(object), _) => vm.ruby().throw(object),
            (_, Error::Conversion(_)) => vm.ruby().error(ruby::Error::Type, error.to_string()),
            _ => vm.ruby().error(ruby::Error::Runtime, error.to_string()),
        }
    }

    fn snippet(&self, vm: &mut Machine, exception: &Value, _: &str) -> Option<String> {
        program::ruby::snippet(&mut vm.ruby(), exception)
    }
}

fn script(Input { name, text }: Input, origin: Origin) -> Script {
    Script { text: characters::utf8(text), file: name.into(), line: 1, origin }
}

/// Where interactive input is evaluated.
#[derive(Default)]
struct Prompt(Option<Binding>);

fn prompt_binding(vm: &mut Machine) -> Flow<Binding> {
    if let Some(binding) = &vm.extension::<Prompt>().0 {
        return Ok(binding.clone());
    }
    let ruby = &mut vm.ruby();
    let object = ruby.host.evaluate(script(Input { name: "-", text: "binding" }, Origin::Program), None)?;
    binding_in(ruby, &object)
}

/// Whether compiling failed only for want of more text.
fn is_unfinished(ruby: &mut Ruby, cause: &Cause) -> bool {
    let Cause::Exception(error) = cause else { return false };
    let summary = ruby.summary_of(error).to_string();
    let first = summary.lines().next().unwrap_or_default();
    ["unexpected end-of-input", "unterminated ", "before EOF"].iter().any(|sign| first.contains(sign))
}

methods! { DOOR = |ruby, support: &Value, call|
    "call_back" (number: i64, arguments: &[Value]) => {
        let Some(callback) = ruby.extension::<Callbacks>().0.get(number as usize).cloned() else { raise!(ruby, Index, "no such callback") };
        callback(crate::bridge::machine(ruby.host.perl()), arguments)?
    };
}

/// The payload of a host's object.
struct HostValue(Rc<dyn Any>);

/// Calls a method of `host.rb`, which is loaded when it is first needed.
fn support(ruby: &mut Ruby, method: &str, arguments: &[Value]) -> Flow<Value> {
    #[derive(Default)]
    struct IsLoaded(bool);
    let support = ruby.core.support.into();
    if !std::mem::replace(&mut ruby.extension::<IsLoaded>().0, true) {
        let singleton = ruby.singleton_class(&support)?;
        define_methods(ruby.state, singleton, DOOR);
        ruby.host
            .evaluate(script(Input { name: "<internal>", text: include_str!("host.rb") }, Origin::BuiltIn), None)?;
    }
    ruby.send(&support, Symbol::new(method), arguments)
}

fn global_named(ruby: &mut Ruby, name: &str) -> Flow<&'static ruby::Global> {
    if !name.starts_with('$') {
        raise!(ruby, Name, "the name of a global starts with $, and '{name}' does not");
    }
    Ok(ruby.global(name))
}

fn hash_of<'a>(vm: &mut Machine, pairs: impl Iterator<Item = (Data, &'a Data)>) -> Result<Value, Failure> {
    let map = Map::default();
    for (key, value) in pairs {
        let both = crate::optree::descend(|| Ok((RubyGuest.value_of(vm, &key)?, RubyGuest.value_of(vm, value)?)));
        let (key, value) = both.map_err(|failure: Failure| failure.inside(step_to(Some(&key))))?;
        vm.ruby().insert(&map, &key, value)?;
    }
    Ok(map.into())
}

/// The `FILE:LINE:` with which a syntax error starts.
fn location_in(message: &str) -> Option<Location> {
    let (file, line) = message.split_once(": ")?.0.rsplit_once(':')?;
    Some(Location { file: file.into(), line: line.parse().ok()?, label: String::new() })
}
