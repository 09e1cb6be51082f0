//! `Marshal.dump`.

use hashbrown::HashMap;
use num_bigint::{BigInt, Sign};
use smallvec::SmallVec;

use super::{OPAQUE, VERSION, descends_from, nested, tag};
use crate::library::ruby::records;
use crate::runtime::Flow;
use crate::runtime::ruby::regexp::Regexp;
use crate::runtime::ruby::{Bounds, Outcome, Ruby, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Map, Module, ModuleKind, Symbol, sym};

type Variables = SmallVec<[(Symbol, Value); 2]>;

/// What makes two appearances the same object or symbol.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Address(usize),
    Float(u64),
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// How much deeper it may go, unless that is negative.
    limit: i64,
    depth: usize,
    objects: HashMap<Identity, usize>,
    object_count: usize,
    symbols: HashMap<Identity, usize>,
    /// What has been numbered, so that no other object takes its address.
    kept: Vec<Value>,
    paths: HashMap<Module, Symbol>,
    encoding_names: HashMap<Encoding, Value>,
}

pub fn dump(ruby: &mut Ruby, value: &Value, limit: i64) -> Flow<Vec<u8>> {
    let mut writer = Writer { bytes: VERSION.into(), limit, ..Writer::default() };
    writer.value(ruby, value).map(|()| writer.bytes)
}

fn identity(value: &Value) -> Option<Identity> {
    Some(Identity::Address(match value {
        Value::Float(number) => return Some(Identity::Float(number.get().to_bits())),
        Value::Symbol(symbol) => symbol.address(),
        Value::DynamicSymbol(symbol) => symbol.header().address(),
        Value::Big(number) => number.header().address(),
        _ => value.identity()?.address(),
    }))
}

fn variables_of(value: &Value) -> Vec<(Symbol, Value)> {
    value.holder().map_or(Vec::new(), |holder| holder.visible_fields())
}

impl Writer {
    fn number(&mut self, number: i64) {
        if (-123..=122).contains(&number) {
            return self.bytes.push((number + 5 * number.signum()) as u8);
        }
        let count = (64 - (number ^ number >> 63).leading_zeros() as usize).div_ceil(8).max(1);
        self.bytes.push((count as i64 * number.signum()) as u8);
        self.bytes.extend(&number.to_le_bytes()[..count]);
    }

    fn tagged(&mut self, tag: u8, number: usize) {
        self.bytes.push(tag);
        self.number(number as i64);
    }

    fn text(&mut self, ruby: &mut Ruby, content: &[u8]) -> Flow<()> {
        let Ok(length) = i32::try_from(content.len()) else { raise!(ruby, Argument, "long too big to dump") };
        self.number(length.into());
        self.bytes.extend_from_slice(content);
        Ok(())
    }

    fn tagged_text(&mut self, ruby: &mut Ruby, tag: u8, content: &[u8]) -> Flow<()> {
        self.bytes.push(tag);
        self.text(ruby, content)
    }

    fn remember(&mut self, value: &Value) {
        self.objects.extend(identity(value).map(|identity| (identity, self.object_count)));
        self.object_count += 1;
        self.kept.push(value.clone());
    }

    fn value(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<()> {
        if self.limit == 0 {
            raise!(ruby, Argument, "exceed depth limit");
        }
        match value {
            Value::Undef => self.bytes.push(tag::NIL),
            Value::True => self.bytes.push(tag::TRUE),
            Value::False => self.bytes.push(tag::FALSE),
            Value::Int(number @ -0x4000_0000..0x4000_0000) => {
                self.bytes.push(tag::FIXNUM);
                self.number(*number);
            }
            Value::Symbol(_) | Value::DynamicSymbol(_) => self.symbol(ruby, value)?,
            _ if let Some(index) = identity(value).and_then(|it| self.objects.get(&it)) => {
                self.tagged(tag::LINK, *index)
            }
            _ => {
                (self.limit, self.depth) = (self.limit - 1, self.depth + 1);
                nested(ruby, self.depth, |ruby| self.first_appearance(ruby, value))?;
                (self.limit, self.depth) = (self.limit + 1, self.depth - 1);
            }
        }
        Ok(())
    }

    fn first_appearance(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<()> {
        if !matches!(value, Value::Int(_) | Value::Float(_)) {
            if ruby.has_method(value, sym!("marshal_dump"))? {
                return self.by_marshal_dump(ruby, value);
            }
            if ruby.has_method(value, sym!("_dump"))? {
                return self.by_dump(ruby, value);
            }
        }
        self.remember(value);
        match value {
            Value::Int(number) => self.bignum(&BigInt::from(*number)),
            Value::Big(number) => self.bignum(number),
            Value::Float(number) => self.tagged_text(ruby, tag::FLOAT, float_text(number.get()).as_bytes())?,
            Value::Text(text) => {
                let encoding = self.encoding_variable(text.encoding());
                self.built_in(ruby, value, ruby.core.string, encoding, |writer, ruby| {
                    writer.tagged_text(ruby, tag::STRING, text.content().bytes())
                })?
            }
            Value::ArrayRef(array) => {
                self.built_in(ruby, value, ruby.core.array, Variables::new(), |writer, ruby| {
                    let length = array.length();
                    writer.tagged(tag::ARRAY, length);
                    for index in 0..length {
                        let item = array.elements().at(index).cloned().unwrap_or_default();
                        writer.value(ruby, &item)?;
                        if array.length() != length {
                            raise!(ruby, Runtime, "array modified during dump");
                        }
                    }
                    Ok(())
                })?
            }
            Value::Map(map) => self.hash(ruby, value, map)?,
            _ if let Some(module) = value.as_module() => {
                let (tag, path) = (if module.is_class() { tag::CLASS } else { tag::MODULE }, self.path(ruby, module)?);
                let encoding = if path.name().is_ascii() { Encoding::BINARY } else { Encoding::UTF_8 };
                let encoding = self.encoding_variable(encoding);
                self.with_variables(ruby, &encoding, |writer, ruby| {
                    writer.tagged_text(ruby, tag, path.name().as_bytes())
                })?
            }
            _ if let Some(regexp) = value.payload::<Regexp>() => {
                let encoding = self.encoding_variable(regexp.source.encoding());
                self.built_in(ruby, value, ruby.core.regexp, encoding, |writer, ruby| {
                    writer.tagged_text(ruby, tag::REGEXP, regexp.source.bytes())?;
                    writer.bytes.push(regexp.options as u8);
                    Ok(())
                })?
            }
            _ => self.object(ruby, value)?,
        }
        Ok(())
    }

    fn bignum(&mut self, number: &BigInt) {
        let (sign, mut bytes) = number.to_bytes_le();
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        self.bytes.extend([tag::BIGNUM, if sign == Sign::Minus { b'-' } else { b'+' }]);
        self.number(bytes.len() as i64 / 2);
        self.bytes.extend(bytes);
    }

    fn symbol(&mut self, ruby: &mut Ruby, symbol: &Value) -> Flow<()> {
        let (Some(identity), Some(spelling)) = (identity(symbol), symbol.spelling()) else { return Ok(()) };
        if let Some(index) = self.symbols.get(&identity) {
            self.tagged(tag::SYMBOL_LINK, *index);
            return Ok(());
        }
        self.symbols.insert(identity, self.symbols.len());
        self.kept.push(symbol.clone());
        let name = spelling.encoded();
        let encoding = self.encoding_variable(if name.is_ascii() { Encoding::BINARY } else { name.encoding() });
        self.with_variables(ruby, &encoding, |writer, ruby| writer.tagged_text(ruby, tag::SYMBOL, name.bytes()))
    }

    fn encoding_variable(&mut self, encoding: Encoding) -> Variables {
        let name = || Encoded::new(encoding.name(), Encoding::BINARY).into_value();
        Variables::from_iter(match encoding {
            Encoding::BINARY => None,
            Encoding::UTF_8 | Encoding::US_ASCII => Some((sym!("E"), (encoding == Encoding::UTF_8).into())),
            _ => Some((sym!("encoding"), self.encoding_names.entry(encoding).or_insert_with(name).clone())),
        })
    }

    fn variables(&mut self, ruby: &mut Ruby, variables: &[(Symbol, Value)]) -> Flow<()> {
        self.number(variables.len() as i64);
        for (name, value) in variables {
            self.symbol(ruby, &(*name).into())?;
            match value {
                // An encoding is part of its string, and so is no deeper.
                Value::True if *name == sym!("E") => self.bytes.push(tag::TRUE),
                Value::False if *name == sym!("E") => self.bytes.push(tag::FALSE),
                _ => self.value(ruby, value)?,
            }
        }
        Ok(())
    }

    fn with_variables(
        &mut self,
        ruby: &mut Ruby,
        variables: &[(Symbol, Value)],
        body: impl FnOnce(&mut Self, &mut Ruby) -> Flow<()>,
    ) -> Flow<()> {
        if variables.is_empty() {
            return body(self, ruby);
        }
        self.bytes.push(tag::VARIABLES);
        body(self, ruby)?;
        self.variables(ruby, variables)
    }

    /// The name by which a module can be found again.
    fn path(&mut self, ruby: &mut Ruby, module: Module) -> Flow<Symbol> {
        if let Some(path) = self.paths.get(&module) {
            return Ok(*path);
        }
        let name = ruby.module_name(module);
        if module.attached().is_some() {
            raise!(ruby, Type, "singleton class can't be dumped");
        }
        if name.starts_with('#') {
            raise!(ruby, Type, "can't dump anonymous {} {name}", module.keyword());
        }
        if super::reader::module_at(ruby, &name)? != module {
            raise!(ruby, Type, "{name} can't be referred to");
        }
        Ok(*self.paths.entry(module).or_insert(Symbol::new(&name)))
    }

    fn named(&mut self, ruby: &mut Ruby, tag: u8, module: Module) -> Flow<()> {
        self.bytes.push(tag);
        self.path(ruby, module).and_then(|path| self.symbol(ruby, &path.into()))
    }

    /// Writes the modules that extend `value`, and gives its class.
    fn extensions(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<Module> {
        let class = ruby.class_of(value);
        if class == class.real() {
            return Ok(class);
        }
        if !class.methods.borrow().is_empty() || !class.object().visible_fields().is_empty() {
            raise!(ruby, Type, "singleton can't be dumped");
        }
        let mixins = class.own_ancestors.borrow().clone();
        for mixin in mixins.into_iter().filter(|mixin| matches!(mixin.kind, ModuleKind::Module)) {
            self.named(ruby, tag::EXTENDED, mixin)?;
        }
        Ok(class.real())
    }

    /// A value whose class is `plain` or a subclass of that.
    fn built_in(
        &mut self,
        ruby: &mut Ruby,
        value: &Value,
        plain: Module,
        mut variables: Variables,
        body: impl FnOnce(&mut Self, &mut Ruby) -> Flow<()>,
    ) -> Flow<()> {
        variables.extend(variables_of(value));
        self.with_variables(ruby, &variables, |writer, ruby| {
            match writer.extensions(ruby, value)? {
                class if class == plain => {}
                class => writer.named(ruby, tag::USER_CLASS, class)?,
            }
            body(writer, ruby)
        })
    }

    fn hash(&mut self, ruby: &mut Ruby, value: &Value, map: &Map) -> Flow<()> {
        let default = map.default.borrow().clone();
        if map.default_is_proc.get() {
            raise!(ruby, Type, "can't dump hash with default proc");
        }
        let flag = map.is_keywords.get().then_some((sym!("K"), Value::True)).into_iter().collect();
        self.built_in(ruby, value, ruby.core.hash, flag, |writer, ruby| {
            if map.compares_identity.get() {
                writer.named(ruby, tag::USER_CLASS, ruby.core.hash)?;
            }
            writer.tagged(if default.is_nil() { tag::HASH } else { tag::HASH_WITH_DEFAULT }, map.count());
            for (key, value) in map.entries() {
                writer.value(ruby, &key)?;
                writer.value(ruby, &value)?;
            }
            if default.is_nil() { Ok(()) } else { writer.value(ruby, &default) }
        })
    }

    fn by_marshal_dump(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<()> {
        self.remember(value);
        let parts = ruby.send(value, sym!("marshal_dump"), &[])?;
        self.named(ruby, tag::USER_MARSHAL, ruby.class_of(value).real())?;
        self.value(ruby, &parts)
    }

    fn by_dump(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<()> {
        let content = ruby.send(value, sym!("_dump"), &[self.limit.max(-1).into()])?;
        let Value::Text(text) = &content else { raise!(ruby, Type, "_dump() must return string") };
        let mut variables = self.encoding_variable(text.encoding());
        variables.extend(variables_of(&content));
        self.with_variables(ruby, &variables, |writer, ruby| {
            writer.named(ruby, tag::USER_DEFINED, ruby.class_of(value).real())?;
            writer.text(ruby, text.content().bytes())
        })?;
        self.remember(value);
        Ok(())
    }

    fn object(&mut self, ruby: &mut Ruby, value: &Value) -> Flow<()> {
        let (tag, inside, after) = match records::members_of(ruby.class_of(value)) {
            Some(members) => {
                let inside = members.iter().copied().zip(records::values(ruby, value)).collect();
                (tag::STRUCT, inside, variables_of(value))
            }
            None => (tag::OBJECT, [built_in_state(ruby, value)?, variables_of(value)].concat(), Vec::new()),
        };
        self.with_variables(ruby, &after, |writer, ruby| {
            writer.extensions(ruby, value).and_then(|class| writer.named(ruby, tag, class))?;
            writer.variables(ruby, &inside)
        })
    }
}

/// What an object of a built-in class holds, under the names that the format has for it.
fn built_in_state(ruby: &mut Ruby, value: &Value) -> Flow<Vec<(Symbol, Value)>> {
    let (class, field) = (ruby.class_of(value).real(), |name| value.holder().and_then(|holder| holder.field(name)));
    Ok(match Bounds::of(value) {
        Some(Bounds { first, last, is_exclusive }) => {
            vec![(sym!("excl"), is_exclusive.into()), (sym!("begin"), first), (sym!("end"), last)]
        }
        _ if ruby.is_exception(value) => {
            let backtrace = ruby.send(value, sym!("backtrace"), &[])?;
            let mut state = vec![(sym!("mesg"), field(sym!("@__message")).into()), (sym!("bt"), backtrace)];
            for name in ["cause", "name", "key", "receiver", "errno", "status"] {
                if name != "receiver" || descends_from(class, &["KeyError"]) {
                    let detail = field(Symbol::new(&format!("@__{name}"))).filter(Value::is_truthy);
                    state.extend(detail.map(|detail| (Symbol::new(name), detail)));
                }
            }
            state
        }
        _ if class.descends_from(ruby.core.io) => raise!(ruby, Type, "can't dump {}", ruby.module_name(class)),
        _ if class.descends_from(ruby.core.match_data) => raise!(ruby, Type, "can't dump MatchData"),
        _ if class.descends_from(ruby.core.regexp) => raise!(ruby, Type, "uninitialized Regexp"),
        _ if descends_from(class, OPAQUE) => {
            raise!(ruby, Type, "no _dump_data is defined for class {}", ruby.module_name(class))
        }
        _ => match field(sym!("@__table")) {
            Some(Value::Map(table)) if descends_from(class, &["Set"]) => {
                let members = Map::default().copying(&table);
                members.default.replace(Value::False);
                vec![(sym!("@hash"), members.into())]
            }
            _ => Vec::new(),
        },
    })
}

/// The shortest digits that give the number back, with an exponent if they would otherwise need padding.
fn float_text(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let scientific = format!("{number:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if (-4..digits).contains(&exponent.parse().unwrap_or(0)) { number.to_string() } else { scientific }
}
