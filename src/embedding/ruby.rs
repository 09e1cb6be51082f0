//! Ruby as a guest: its values as data, and a binding of the top level as the scope of interactive input.

use num_traits::ToPrimitive;

use super::data::DEEPEST;
use super::{Callbacks, Data, Error, Guest, Input, Reply};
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
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Data> {
        let ruby = &mut vm.ruby();
        let value = ruby.host.evaluate(script(Input { name: "(eval)", text: source }, Origin::File), None)?;
        data_of(ruby, &value, 0)
    }

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Data]) -> Flow<Data> {
        let ruby = &mut vm.ruby();
        let arguments = values_of(ruby, arguments)?;
        let value = ruby.send(&ruby.main.clone(), Symbol::new(name), &arguments)?;
        data_of(ruby, &value, 0)
    }

    fn define(&self, vm: &mut Machine, name: &str, callback: usize) -> Flow<()> {
        let ruby = &mut vm.ruby();
        let support = ruby.singleton_class(&ruby.core.support.into())?;
        define_methods(ruby.state, support, DOOR);
        let text = &format!("private def {name}(*arguments) = Perlite.call_back({callback}, *arguments)");
        ruby.host.evaluate(script(Input { name: "<internal>", text }, Origin::BuiltIn), None).map(drop)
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
        let prepare = if dump.fused { stages::prepare_ruby::<true> } else { stages::prepare_ruby::<false> };
        let usual = std::mem::replace(&mut vm.stages.ruby.prepare, prepare);
        let listing = dump::ruby::render(vm, &code, input.text.as_bytes(), dump);
        vm.stages.ruby.prepare = usual;
        listing
    }

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error {
        let ruby = &mut vm.ruby();
        let status = ruby.exit_status_in(exception);
        status.map_or_else(
            || Error::Exception(String::from_utf8_lossy(ruby.summary_of(exception).bytes()).into()),
            Error::Exit,
        )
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
        let arguments = arguments.iter().map(|value| data_of(ruby, value, 0)).collect::<Flow<Vec<_>>>()?;
        let result = callback(&arguments).map_err(|message| ruby.error(ruby::Error::Runtime, message))?;
        value_of(ruby, &result)?
    };
}

fn values_of(ruby: &mut Ruby, items: &[Data]) -> Flow<Vec<Value>> {
    items.iter().map(|item| value_of(ruby, item)).collect()
}

fn value_of(ruby: &mut Ruby, data: &Data) -> Flow<Value> {
    Ok(match data {
        Data::Nothing => Value::Undef,
        Data::Boolean(truth) => (*truth).into(),
        Data::Integer(number) => (*number).into(),
        Data::Float(number) => (*number).into(),
        Data::Text(text) => text.as_str().into_value(),
        Data::Bytes(bytes) => Str::from_bytes(bytes).into_value(),
        Data::List(items) => ruby.descend(|ruby| values_of(ruby, items))?.into_value(),
        Data::Map(pairs) => {
            let map = Map::default();
            for (key, value) in pairs {
                let value = ruby.descend(|ruby| value_of(ruby, value))?;
                ruby.insert(&map, &key.as_str().into_value(), value)?;
            }
            map.into()
        }
    })
}

fn data_of(ruby: &mut Ruby, value: &Value, depth: usize) -> Flow<Data> {
    if depth > DEEPEST {
        raise!(ruby, Argument, "can't pass data to Rust that is cyclic, or nested more than {DEEPEST} deep");
    }
    Ok(match value {
        Value::Undef => Data::Nothing,
        Value::True | Value::False => Data::Boolean(value.is_truthy()),
        Value::Int(number) => Data::Integer(*number),
        Value::Float(number) => Data::Float(number.get()),
        Value::Big(number) => Data::Float(number.to_f64().unwrap_or(f64::NAN)),
        Value::Symbol(symbol) => symbol.name().into(),
        Value::Text(text) => match (text.content(), std::str::from_utf8(text.content().bytes())) {
            (content, Ok(characters)) if content.is_wide() => characters.into(),
            (content, _) => Data::Bytes(content.bytes().to_vec()),
        },
        Value::ArrayRef(array) => {
            let items = array.elements().to_vec();
            Data::List(items.iter().map(|item| data_of(ruby, item, depth + 1)).collect::<Flow<_>>()?)
        }
        Value::Map(map) => {
            let entry = |(key, value): (Value, Value)| {
                Ok((String::from_utf8_lossy(ruby.text_of(&key)?.bytes()).into(), data_of(ruby, &value, depth + 1)?))
            };
            Data::Map(map.entries().into_iter().map(entry).collect::<Flow<_>>()?)
        }
        _ => raise!(ruby, Type, "can't pass an instance of {} to Rust: it is not plain data", ruby.class_name(value)),
    })
}
