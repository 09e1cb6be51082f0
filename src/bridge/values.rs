//! Copying plain data from one language to the other. Parts that are shared, or cyclic, stay so in the copy.

use hashbrown::HashMap;
use num_bigint::BigInt;

use super::machine;
use super::proxies::{self, Role};
use crate::machine::Machine;
use crate::runtime::perl::{arrays, convert, hashes, methods, scalars};
use crate::runtime::ruby::{Origin, Outcome, Script, characters};
use crate::runtime::{Flow, Want};
use crate::value::ruby::{Map, Module, sym};
use crate::value::{Array, Hash, Str, Value};

pub fn for_ruby(vm: &mut Machine, perl_value: &Value) -> Flow<Value> {
    Copier::default().ruby_copy(vm, perl_value)
}

pub fn for_perl(vm: &mut Machine, ruby_value: &Value) -> Flow<Value> {
    Copier::default().perl_copy(vm, ruby_value)
}

/// Characters are UTF-8 in Ruby, and bytes are binary.
pub fn ruby_text(text: &Str) -> Value {
    Str::from_storage(text.bytes(), text.is_wide() || text.bytes().is_ascii()).into_value()
}

/// A Ruby string may claim to be UTF-8 and not be. Perl gets that as bytes.
pub fn perl_text(text: &Str) -> Str {
    let bytes = text.bytes();
    Str::from_storage(bytes, text.is_wide() && !bytes.is_ascii() && std::str::from_utf8(bytes).is_ok())
}

#[derive(Default)]
struct Copier {
    /// By the address of a container: the container, which keeps that address in use, and its copy.
    copies: HashMap<usize, (Value, Value)>,
}

impl Copier {
    /// The copy of a container. If there is none yet, it is `empty`, once `fill` has filled that.
    fn container(
        &mut self,
        vm: &mut Machine,
        original: &Value,
        empty: Value,
        mut fill: impl FnMut(&mut Copier, &mut Machine) -> Flow<()>,
    ) -> Flow<Value> {
        let address = original.referent().or(original.identity()).map_or(0, |header| header.address());
        if let Some((_, copy)) = self.copies.get(&address) {
            return Ok(copy.clone());
        }
        self.copies.insert(address, (original.clone(), empty.clone()));
        vm.ruby().descend(|ruby| fill(self, machine(ruby.host.perl()))).map(|()| empty)
    }

    fn ruby_copy(&mut self, vm: &mut Machine, value: &Value) -> Flow<Value> {
        let value = scalars::fetch(vm, value)?;
        Ok(match (&value, value.class()) {
            (Value::Undef | Value::True | Value::False | Value::Int(_) | Value::Float(_), _) => value,
            (Value::Unsigned(number), _) => BigInt::from(*number).into(),
            (Value::ArrayRef(array), None) => {
                let copy = Array::default();
                self.container(vm, &value, copy.clone().into(), |this, vm| this.fill_ruby_array(vm, array, &copy))?
            }
            (Value::HashRef(hash), None) => {
                let copy = Map::default();
                self.container(vm, &value, copy.clone().into(), |this, vm| this.fill_ruby_hash(vm, hash, &copy))?
            }
            (Value::CodeRef(_), None) => proc_calling(vm, value)?,
            _ if let Some(held) = proxies::held_by(&value) => held.object.clone(),
            _ if value.is_reference() || matches!(value, Value::Glob(_)) => proxies::for_ruby(vm, value),
            _ => ruby_text(&convert::plain_text(&value)),
        })
    }

    fn fill_ruby_array(&mut self, vm: &mut Machine, array: &Array, copy: &Array) -> Flow<()> {
        for (index, item) in (0..).zip(arrays::values(vm, array)?) {
            let item = self.ruby_copy(vm, &item)?;
            vm.ruby().store_element(copy, index, item)?;
        }
        Ok(())
    }

    fn fill_ruby_hash(&mut self, vm: &mut Machine, hash: &Hash, copy: &Map) -> Flow<()> {
        for pair in hashes::pairs(vm, hash)?.chunks_exact(2) {
            let (key, value) = (ruby_text(&convert::text(vm, &pair[0])?), self.ruby_copy(vm, &pair[1])?);
            vm.ruby().insert(copy, &key, value)?;
        }
        Ok(())
    }

    /// An instance of a subclass of `String`, `Array` or `Hash` is an object, and keeps its methods.
    fn perl_copy(&mut self, vm: &mut Machine, value: &Value) -> Flow<Value> {
        let state = vm.ruby_state();
        let is = |class: Module| state.class_of(value).real() == class;
        Ok(match value {
            Value::Undef | Value::True | Value::False | Value::Int(_) | Value::Float(_) => value.clone(),
            Value::Big(number) => u64::try_from(&**number).map_or_else(|_| number.to_string().into(), Value::from),
            _ if let Some(name) = value.symbol_name() => perl_text(&characters::utf8(name)).into(),
            Value::Text(text) if is(state.core.string) => perl_text(&text.content()).into(),
            Value::ArrayRef(array) if is(state.core.array) => {
                let copy = Array::default();
                self.container(vm, value, copy.clone().into(), |this, vm| this.fill_perl_array(vm, array, &copy))?
            }
            Value::Map(map) if is(state.core.hash) => {
                let copy = Hash::default();
                self.container(vm, value, copy.clone().into(), |this, vm| this.fill_perl_hash(vm, map, &copy))?
            }
            _ if let Some(original) = proxies::perl_original(value) => original,
            _ => proxy_or_sub(vm, value, is(state.core.proc))?,
        })
    }

    fn fill_perl_array(&mut self, vm: &mut Machine, array: &Array, copy: &Array) -> Flow<()> {
        let items = array.elements().to_vec();
        items.iter().try_for_each(|item| self.perl_copy(vm, item).map(|item| copy.elements_mut().push(item)))
    }

    fn fill_perl_hash(&mut self, vm: &mut Machine, map: &Map, copy: &Hash) -> Flow<()> {
        for (key, value) in map.entries() {
            let (key, value) = (perl_text(&vm.ruby().text_of(&key)?), self.perl_copy(vm, &value)?);
            hashes::store(vm, copy, &key.into(), value)?;
        }
        Ok(())
    }
}

fn proxy_or_sub(vm: &mut Machine, object: &Value, is_proc: bool) -> Flow<Value> {
    let proxy = proxies::for_perl(vm, object.clone(), Role::Object);
    if !is_proc {
        return Ok(proxy);
    }
    Ok(methods::call(vm, &proxy, "Ruby::_sub_calling", &[], Want::Scalar)?.pop().into())
}

/// A lambda that makes procs, compiled when the first is needed.
#[derive(Default)]
struct ProcMaker(Option<Value>);

fn proc_calling(vm: &mut Machine, sub: Value) -> Flow<Value> {
    const MAKER: &str = "->(sub) { proc { |*arguments, &block| Kernel::Perl.call(sub, *arguments, &block) } }";
    if vm.extension::<ProcMaker>().0.is_none() {
        let script =
            Script { text: characters::utf8(MAKER), file: "<internal>".into(), line: 1, origin: Origin::BuiltIn };
        vm.extension::<ProcMaker>().0 = Some(vm.ruby().host.evaluate(script, None)?);
    }
    let (maker, proxy) = (vm.extension::<ProcMaker>().0.clone().into(), proxies::for_ruby(vm, sub));
    let proc = vm.ruby().send(&maker, sym!("call"), std::slice::from_ref(&proxy))?;
    proc.holder().inspect(|object| object.put_field(proxies::original_field(), proxy));
    Ok(proc)
}
