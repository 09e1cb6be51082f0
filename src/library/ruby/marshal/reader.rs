//! `Marshal.load`.
//!
//! A cycle can be closed only by a link to an object that is still being read, so only such a one is made a suspect.

use hashbrown::HashMap;
use num_bigint::{BigInt, Sign};

use super::source::Source;
use super::{OPAQUE, VERSION, descends_from, nested, tag};
use crate::library::ruby::{procs, records};
use crate::runtime::Flow;
use crate::runtime::ruby::{Call, Outcome, Ruby, raise};
use crate::value::ruby::{Encoded, Encoding, Map, Module, Storage, Symbol, Text, sym};
use crate::value::{Array, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Results {
    Mutable,
    Frozen,
}

/// What the tags before an object have said of it.
#[derive(Default)]
struct Prefixes {
    /// Its variables have yet to be read.
    has_variables: bool,
    mixins: Vec<Module>,
    class: Option<Module>,
    compares_identity: bool,
}

struct Entry {
    value: Value,
    is_complete: bool,
}

struct Reader {
    source: Source,
    /// The proc that sees each value, and may replace it.
    visitor: Value,
    results: Results,
    depth: usize,
    objects: Vec<Entry>,
    symbols: Vec<Value>,
    classes: HashMap<Symbol, Module>,
}

pub fn load(ruby: &mut Ruby, mut source: Source, visitor: Value, results: Results) -> Flow<Value> {
    let (major, minor) = (source.byte(ruby)?, source.byte(ruby)?);
    if major != VERSION[0] || minor > VERSION[1] {
        let problem = "incompatible marshal file format (can't be read)";
        raise!(ruby, Type, "{problem}\n\tformat version 4.8 required; {major}.{minor} given");
    }
    let (objects, symbols, classes) = Default::default();
    Reader { source, visitor, results, depth: 0, objects, symbols, classes }.value(ruby)
}

pub(super) fn module_at(ruby: &mut Ruby, path: &str) -> Flow<Module> {
    let (mut home, mut walked) = (ruby.core.object, 0);
    for name in path.split("::") {
        let homes = if home == ruby.core.object { ruby.lexical_homes(&[]) } else { vec![home] };
        let found = Symbol::existing(name).map(|name| ruby.first_constant(&homes, name)).transpose()?.flatten();
        walked = path.len().min(walked + name.len() + "::".len());
        let Some((_, found)) = found else { raise!(ruby, Argument, "undefined class/module {}", &path[..walked]) };
        let Some(module) = found.as_module() else { raise!(ruby, Argument, "{path} does not refer to class/module") };
        home = module;
    }
    Ok(home)
}

/// The module at `path`, which must be of the kind that `tag` stands for.
fn module_of_kind(ruby: &mut Ruby, path: &str, tag: u8) -> Flow<Module> {
    match (module_at(ruby, path)?, tag) {
        (module, tag::CLASS) if !module.is_class() => raise!(ruby, Argument, "{path} does not refer to class"),
        (module, tag::MODULE) if module.is_class() => raise!(ruby, Argument, "{path} does not refer to module"),
        (module, _) => Ok(module),
    }
}

/// As in CRuby, a program's own `allocate` is passed over.
fn allocate(ruby: &mut Ruby, class: Module) -> Flow<Value> {
    match ruby.class_of(&class.into()).find_method(sym!("allocate")) {
        Some(method) if method.owner != ruby.core.class && procs::is_built_in(ruby, method) => {
            ruby.host.call_method(method, &Call::on(&class.into(), &[]))
        }
        _ => ruby.allocate(class),
    }
}

/// Calls the `initialize` of `class` itself, which a subclass may have replaced.
fn initialize(ruby: &mut Ruby, class: Module, object: &Value, arguments: &[Value]) -> Flow<()> {
    let method = ruby.existing_method(class, sym!("initialize"))?;
    ruby.host.call_method(method, &Call::on(object, arguments)).map(drop)
}

fn extend(ruby: &mut Ruby, object: &Value, prefixes: &mut Prefixes) -> Flow<()> {
    while let Some(mixin) = prefixes.mixins.pop() {
        ruby.send(&mixin.into(), sym!("extend_object"), std::slice::from_ref(object))?;
    }
    Ok(())
}

/// A variable whose name has no `@` stands for something that a built-in class holds.
fn assign(ruby: &mut Ruby, object: &Value, name: Symbol, value: Value) -> Flow<()> {
    let field = match (object, name.name()) {
        (Value::Text(text), "E") => {
            text.relabel(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII });
            return Ok(());
        }
        (Value::Text(text), "encoding") => return ruby.encoding(&value).map(|encoding| text.relabel(encoding)),
        (Value::Map(map), "K") => {
            map.is_keywords.set(true);
            return Ok(());
        }
        (Value::Module(_), "E" | "encoding") => return Ok(()),
        (Value::Module(module), _) => {
            raise!(ruby, Argument, "instance variable to {} \"{}\"", module.keyword(), ruby.module_name(*module))
        }
        (_, "E" | "encoding") => raise!(ruby, Argument, "{} is not enc_capable", ruby.class_name(object)),
        (_, "K") => {
            raise!(ruby, Argument, "ruby2_keywords flag is given but {} is not a Hash", ruby.class_name(object))
        }
        (_, "@hash") if descends_from(ruby.class_of(object), &["Set"]) => sym!("@__table"),
        (_, text) if text.starts_with('@') || !ruby.is_exception(object) => name,
        (_, "mesg") => sym!("@__message"),
        (_, "bt") => sym!("@__backtrace"),
        (_, detail) => Symbol::new(&format!("@__{detail}")),
    };
    ruby.holder_of(object).inspect(|holder| holder.put_field(field, value));
    Ok(())
}

impl Reader {
    fn value(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        let mut prefixes = Prefixes::default();
        let value = loop {
            match self.source.byte(ruby)? {
                tag::NIL => break Value::Undef,
                tag::TRUE => break Value::True,
                tag::FALSE => break Value::False,
                tag::FIXNUM => break self.source.number(ruby)?.into(),
                tag::VARIABLES => prefixes.has_variables = true,
                tag::EXTENDED => {
                    let path = self.name(ruby)?;
                    prefixes.mixins.push(module_of_kind(ruby, path.name(), tag::MODULE)?);
                }
                tag::USER_CLASS => match self.class(ruby)? {
                    class if class == ruby.core.hash => prefixes.compares_identity = true,
                    class => prefixes.class = Some(class),
                },
                tag::SYMBOL => break self.new_symbol(ruby, &mut prefixes)?,
                tag::SYMBOL_LINK => return self.linked_symbol(ruby),
                tag::LINK => return self.linked_object(ruby),
                tag => break self.deeper(ruby, |reader, ruby| reader.object(ruby, tag, &mut prefixes))?,
            }
        };
        if prefixes.class.is_some() || prefixes.compares_identity {
            raise!(ruby, Argument, "dump format error (user class)");
        }
        self.variables(ruby, &value, &mut prefixes)?;
        self.visit(ruby, value)
    }

    #[inline]
    fn deeper<R>(&mut self, ruby: &mut Ruby, read: impl FnOnce(&mut Self, &mut Ruby) -> Flow<R>) -> Flow<R> {
        self.depth += 1;
        let outcome = nested(ruby, self.depth, |ruby| read(self, ruby));
        self.depth -= 1;
        outcome
    }

    fn visit(&self, ruby: &mut Ruby, value: Value) -> Flow<Value> {
        if self.visitor.is_nil() { Ok(value) } else { ruby.send(&self.visitor, sym!("call"), &[value]) }
    }

    fn linked_object(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        let Some(Entry { value, is_complete }) = self.objects.get(self.source.number(ruby)? as usize) else {
            raise!(ruby, Argument, "dump format error (unlinked)")
        };
        if *is_complete {
            return self.visit(ruby, value.clone());
        }
        if let Value::Text(_) = value {
            ruby.holder_of(value);
        }
        ruby.collector.suspect(value);
        Ok(value.clone())
    }

    fn linked_symbol(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        match self.symbols.get(self.source.number(ruby)? as usize) {
            None | Some(Value::Undef) => raise!(ruby, Argument, "bad symbol"),
            Some(symbol) => Ok(symbol.clone()),
        }
    }

    fn new_symbol(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let (index, name) = (self.symbols.len(), self.source.text(ruby)?.into_value());
        self.symbols.push(Value::Undef);
        self.variables(ruby, &name, prefixes)?;
        self.symbols[index] = ruby.encoded(&name).and_then(|name| ruby.dynamic_symbol(&name))?;
        Ok(self.symbols[index].clone())
    }

    /// The name of a class, a member or a variable.
    fn name(&mut self, ruby: &mut Ruby) -> Flow<Symbol> {
        let mut prefixes = Prefixes::default();
        let symbol = loop {
            match self.source.byte(ruby)? {
                tag::SYMBOL_LINK => break self.linked_symbol(ruby)?,
                tag::SYMBOL => break self.new_symbol(ruby, &mut prefixes)?,
                tag::VARIABLES => prefixes.has_variables = true,
                other => raise!(ruby, Argument, "dump format error for symbol({other:#x})"),
            }
        };
        ruby.name(&symbol)
    }

    fn class(&mut self, ruby: &mut Ruby) -> Flow<Module> {
        let path = self.name(ruby)?;
        if let Some(class) = self.classes.get(&path) {
            return Ok(*class);
        }
        let class = module_of_kind(ruby, &path.encoded().relabelled(Encoding::UTF_8).lossy(), tag::CLASS)?;
        Ok(*self.classes.entry(path).or_insert(class))
    }

    /// Reads a count, and then so many names with their values.
    fn pairs(&mut self, ruby: &mut Ruby, mut take: impl FnMut(&mut Ruby, Symbol, Value) -> Flow<()>) -> Flow<()> {
        for _ in 0..self.source.count(ruby)? {
            let (name, value) = (self.name(ruby)?, self.value(ruby)?);
            take(ruby, name, value)?;
        }
        Ok(())
    }

    fn variables(&mut self, ruby: &mut Ruby, object: &Value, prefixes: &mut Prefixes) -> Flow<()> {
        if !std::mem::take(&mut prefixes.has_variables) {
            return Ok(());
        }
        let read =
            |reader: &mut Self, ruby: &mut Ruby| reader.pairs(ruby, |ruby, name, it| assign(ruby, object, name, it));
        // Those of a symbol can hold another symbol, with no object between them.
        if let Value::Text(_) = object { self.deeper(ruby, read) } else { read(self, ruby) }
    }

    fn keep(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.objects.push(Entry { value: value.clone(), is_complete: false });
        value
    }

    /// Reads what has a number.
    fn object(&mut self, ruby: &mut Ruby, tag: u8, prefixes: &mut Prefixes) -> Flow<Value> {
        let mut index = self.objects.len();
        let value = match tag {
            // It is numbered after its variables.
            tag::USER_DEFINED => self.by_load(ruby, prefixes).inspect(|_| index = self.objects.len() - 1)?,
            _ => self.content(ruby, tag, prefixes)?,
        };
        self.variables(ruby, &value, prefixes)?;
        extend(ruby, &value, prefixes)?;
        let value = match (self.results, &value) {
            (Results::Frozen, Value::Text(text)) if value.holder().is_none() => ruby.intern(text.clone()),
            (Results::Frozen, _) if value.as_module().is_none() => value.frozen(),
            (_, Value::Object(object)) if object.class.get() == ruby.core.range => value.frozen(),
            _ if tag == tag::STRUCT && descends_from(ruby.class_of(&value), &["Data"]) => value.frozen(),
            _ => value,
        };
        // CRuby shows the proc only the first appearance of what has loaded itself.
        let is_complete = !matches!(tag, tag::USER_DEFINED | tag::USER_MARSHAL);
        self.objects[index] = Entry { value: value.clone(), is_complete };
        Ok(value)
    }

    /// Numbers the object before any that it holds.
    fn content(&mut self, ruby: &mut Ruby, tag: u8, prefixes: &mut Prefixes) -> Flow<Value> {
        match tag {
            tag::BIGNUM => {
                let sign = if self.source.byte(ruby)? == b'-' { Sign::Minus } else { Sign::Plus };
                let bytes = self.source.number(ruby).and_then(|words| self.source.take(ruby, 2 * words))?;
                Ok(self.keep(BigInt::from_bytes_le(sign, bytes.bytes())))
            }
            tag::FLOAT => self.source.text(ruby).map(|text| self.keep(float(&text))),
            tag::STRING => self.string(ruby, prefixes),
            tag::REGEXP => self.regexp(ruby, prefixes),
            tag::ARRAY => self.array(ruby, prefixes),
            tag::HASH | tag::HASH_WITH_DEFAULT => self.hash(ruby, tag, prefixes),
            tag::CLASS | tag::MODULE | tag::CLASS_OR_MODULE => {
                let path = self.source.text(ruby)?.relabelled(Encoding::UTF_8);
                module_of_kind(ruby, &path.lossy(), tag).map(|module| self.keep(module))
            }
            tag::STRUCT => self.record(ruby),
            tag::OBJECT => self.plain_object(ruby),
            tag::USER_MARSHAL => self.by_marshal_load(ruby, prefixes),
            tag::DATA => self.by_load_data(ruby),
            _ => raise!(ruby, Argument, "dump format error({tag:#x})"),
        }
    }

    /// A new object of `plain`, or of the subclass that a prefix has named.
    fn instance(&mut self, ruby: &mut Ruby, plain: Module, prefixes: &mut Prefixes) -> Flow<Value> {
        let class = prefixes.class.take().unwrap_or(plain);
        if !class.descends_from(plain) {
            raise!(ruby, Argument, "dump format error (user class)");
        }
        ruby.allocate(class).map(|object| self.keep(object))
    }

    fn string(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let content = self.source.text(ruby)?;
        if prefixes.class.is_none() {
            return Ok(self.keep(Text::holding(content)));
        }
        let value = self.instance(ruby, ruby.core.string, prefixes)?;
        ruby.text(&value).map(|text| text.replace(content)).map(|()| value)
    }

    fn regexp(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let regexp = self.instance(ruby, ruby.core.regexp, prefixes)?;
        let (source, options) = (self.source.text(ruby)?.into_value(), i64::from(self.source.byte(ruby)?));
        if std::mem::take(&mut prefixes.has_variables) {
            let owner = |name: Symbol| if matches!(name.name(), "E" | "encoding") { &source } else { &regexp };
            self.pairs(ruby, |ruby, name, value| assign(ruby, owner(name), name, value))?;
        }
        initialize(ruby, ruby.core.regexp, &regexp, &[source, options.into()]).map(|()| regexp)
    }

    fn array(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let value = self.instance(ruby, ruby.core.array, prefixes)?;
        let array: Array = ruby.array(&value)?;
        for _ in 0..self.source.count(ruby)? {
            let item = self.value(ruby)?;
            array.elements_mut().push(item);
        }
        Ok(value)
    }

    fn hash(&mut self, ruby: &mut Ruby, tag: u8, prefixes: &mut Prefixes) -> Flow<Value> {
        let value = self.instance(ruby, ruby.core.hash, prefixes)?;
        let map: Map = ruby.map(&value)?;
        map.compares_identity.set(std::mem::take(&mut prefixes.compares_identity));
        for _ in 0..self.source.count(ruby)? {
            let (key, item) = (self.value(ruby)?, self.value(ruby)?);
            ruby.insert(&map, &key, item)?;
        }
        if tag == tag::HASH_WITH_DEFAULT {
            let default = self.value(ruby)?;
            map.default.replace(default);
        }
        Ok(value)
    }

    fn record(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        let class = self.class(ruby)?;
        let Some(members) = records::members_of(class) else {
            raise!(ruby, Type, "class {} not a struct", ruby.module_name(class))
        };
        let (record, mut values) = (ruby.allocate(class).map(|record| self.keep(record))?, Vec::new());
        if self.source.count(ruby)? != members.len() {
            raise!(ruby, Type, "struct {} not compatible (struct size differs)", ruby.module_name(class));
        }
        for member in members {
            match self.name(ruby)? {
                name if name == *member => values.push(self.value(ruby)?),
                name => raise!(ruby, Type, "struct {} not compatible (:{name} for :{member})", ruby.module_name(class)),
            }
        }
        records::fill(ruby, &record, &values).map(|()| record)
    }

    fn plain_object(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        let (class, core) = (self.class(ruby)?, &ruby.state.core);
        let has_own_tag = matches!(class.storage.get(), Storage::Text | Storage::Array | Storage::Map);
        if has_own_tag || class.lineage().any(|parent| [core.regexp, core.io, core.module].contains(&parent)) {
            raise!(ruby, Argument, "dump format error");
        }
        let object = allocate(ruby, class).map(|object| self.keep(object))?;
        if class.storage.get() != Storage::Range {
            return self.pairs(ruby, |ruby, name, value| assign(ruby, &object, name, value)).map(|()| object);
        }
        let mut bounds = [const { Value::Undef }; 3];
        self.pairs(ruby, |ruby, name, value| {
            match ["begin", "end", "excl"].iter().position(|bound| *bound == name.name()) {
                Some(index) => bounds[index] = value,
                None => assign(ruby, &object, name, value)?,
            }
            Ok(())
        })?;
        initialize(ruby, core.range, &object, &bounds).map(|()| object)
    }

    fn by_load(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let (class, content) = (self.class(ruby)?, self.source.text(ruby)?.into_value());
        if !ruby.has_method(&class.into(), sym!("_load"))? {
            raise!(ruby, Type, "class {} needs to have method '_load'", ruby.module_name(class));
        }
        self.variables(ruby, &content, prefixes)?;
        ruby.send(&class.into(), sym!("_load"), &[content]).map(|object| self.keep(object))
    }

    fn by_marshal_load(&mut self, ruby: &mut Ruby, prefixes: &mut Prefixes) -> Flow<Value> {
        let class = self.class(ruby)?;
        if descends_from(class, &["Rational", "Complex"]) {
            return self.pair_of_numbers(ruby, class);
        }
        let object = allocate(ruby, class).map(|object| self.keep(object))?;
        extend(ruby, &object, prefixes)?;
        if !ruby.has_method(&object, sym!("marshal_load"))? {
            raise!(ruby, Type, "instance of {} needs to have method 'marshal_load'", ruby.module_name(class));
        }
        let parts = self.value(ruby)?;
        ruby.send(&object, sym!("marshal_load"), &[parts]).map(|_| object)
    }

    /// A `Rational` or a `Complex`, which cannot be made before its parts.
    fn pair_of_numbers(&mut self, ruby: &mut Ruby, class: Module) -> Flow<Value> {
        self.keep(Value::Undef);
        let parts = self.value(ruby).and_then(|parts| ruby.array(&parts))?.to_vec();
        let name = ruby.module_name(class).to_lowercase();
        match &parts[..] {
            [_, _] if name == "complex" => ruby.send(&class.into(), sym!("rect"), &parts),
            [top, bottom] => {
                let parts = [ruby.whole_number(top)?, ruby.whole_number(bottom)?];
                ruby.send(&ruby.core.kernel.into(), sym!("Rational"), &parts)
            }
            _ => raise!(ruby, Argument, "marshaled {name} must have an array whose length is 2 but {}", parts.len()),
        }
    }

    fn by_load_data(&mut self, ruby: &mut Ruby) -> Flow<Value> {
        let class = self.class(ruby)?;
        if !descends_from(class, OPAQUE) {
            raise!(ruby, Argument, "dump format error");
        }
        let object = allocate(ruby, class).map(|object| self.keep(object))?;
        if !ruby.has_method(&object, sym!("_load_data"))? {
            raise!(ruby, Type, "class {} needs to have instance method '_load_data'", ruby.module_name(class));
        }
        let data = self.value(ruby)?;
        ruby.send(&object, sym!("_load_data"), &[data]).map(|_| object)
    }
}

/// Ruby 1.8 put more bits after a NUL, which the digits make needless.
fn float(text: &Encoded) -> f64 {
    let digits = text.bytes().split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(digits).parse().unwrap_or(0.0)
}
