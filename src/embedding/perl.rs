//! Perl as a guest: its values as data, and its string `eval` as the way in.

use super::data::DEEPEST;
use super::{Callbacks, Data, Error, Guest, Input, Reply};
use crate::dump::{self, Dump, Printer};
use crate::machine::Machine;
use crate::optree::descend;
use crate::program::{self, Program};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::phases::IsInteractive;
use crate::runtime::perl::{arrays, convert, deref, hashes, scalars};
use crate::runtime::{Cause, Flow, Host, Native, Want};
use crate::value::{Array, Code, Hash, Str, Value};

pub struct PerlGuest;

impl Guest for PerlGuest {
    fn eval(&self, vm: &mut Machine, source: &str) -> Flow<Data> {
        let value = evaluate(vm, source)?;
        data_of(vm, &value, 0)
    }

    fn call(&self, vm: &mut Machine, name: &str, arguments: &[Data]) -> Flow<Data> {
        let code = deref::code(vm, &characters(name).into())?;
        let value = vm.call_scalar(&code, &arguments.iter().map(value_of).collect::<Vec<_>>())?;
        data_of(vm, &value, 0)
    }

    fn define(&self, vm: &mut Machine, name: &str, callback: usize) -> Flow<()> {
        vm.symbols.define_natives("perlite", DOOR);
        evaluate(vm, &format!("sub {name} {{ unshift @_, {callback}; goto &perlite::call_back }}")).map(drop)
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
        let listing = dump::render(vm, &code, input.text.as_bytes(), dump, crate::stages::preparation(dump.fused))?;
        Ok(String::from_utf8_lossy(listing.bytes()).into())
    }

    fn error_for(&self, vm: &mut Machine, exception: &Value) -> Error {
        let message = convert::text(vm, exception).unwrap_or_else(|_| convert::plain_text(exception));
        Error::Exception(std::str::from_utf8(message.bytes()).map_or_else(|_| message.to_string(), String::from))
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
    let arguments = given[1..].iter().map(|value| data_of(host, value, 0)).collect::<Flow<Vec<_>>>()?;
    callback(&arguments).as_ref().map(value_of).map_err(|message| errors::error(host, message))
})];

fn characters(text: &str) -> Str {
    Str::from_storage(text.as_bytes(), !text.is_ascii())
}

fn value_of(data: &Data) -> Value {
    descend(|| match data {
        Data::Nothing => Value::Undef,
        Data::Boolean(truth) => (*truth).into(),
        Data::Integer(number) => (*number).into(),
        Data::Float(number) => (*number).into(),
        Data::Text(text) => characters(text).into(),
        Data::Bytes(bytes) => bytes.as_slice().into(),
        Data::List(items) => Array::holding(items.iter().map(value_of).collect()).into(),
        Data::Map(pairs) => {
            let hash = Hash::default();
            pairs.iter().for_each(|(key, value)| hash.table_mut().insert(&key.as_str().into(), value_of(value)));
            hash.into()
        }
    })
}

fn data_of(host: &mut dyn Host, value: &Value, depth: usize) -> Flow<Data> {
    if depth > DEEPEST {
        fail!(host, "Can't pass data to Rust that is cyclic, or nested more than {DEEPEST} deep");
    }
    let value = scalars::fetch(host, value)?;
    Ok(match (&value, value.class()) {
        (Value::Undef, _) => Data::Nothing,
        (Value::True | Value::False, _) => Data::Boolean(matches!(value, Value::True)),
        (Value::Int(number), _) => Data::Integer(*number),
        (Value::Float(_) | Value::Unsigned(_), _) => Data::Float(convert::plain_number(&value).float()),
        (Value::ArrayRef(array), None) => Data::List(
            arrays::values(host, array)?.iter().map(|item| data_of(host, item, depth + 1)).collect::<Flow<_>>()?,
        ),
        (Value::HashRef(hash), None) => {
            let pairs = hashes::pairs(host, hash)?;
            let entry =
                |pair: &[Value]| Ok((convert::plain_text(&pair[0]).to_string(), data_of(host, &pair[1], depth + 1)?));
            Data::Map(pairs.chunks_exact(2).map(entry).collect::<Flow<_>>()?)
        }
        _ if value.is_reference() => {
            fail!(host, "Can't pass {} to Rust: it is not plain data", convert::address_text(&value))
        }
        _ => match convert::plain_text(&value) {
            text if text.is_wide() || text.bytes().is_ascii() => Data::Text(text.to_string()),
            bytes => Data::Bytes(bytes.bytes().to_vec()),
        },
    })
}
