//! Deserialises a `Storable` image.
//!
//! Any scalar may be met again, so each is read into a cell. Those that were not are unboxed at the end.

use super::{
    DEPTH_LIMIT, MACHINE, MAJOR_VERSION, MINOR_VERSION, Order, Permitted, Purpose, hash_flag, hook_flag, kind,
};
use crate::library::perl::text::{descend, octets, variable};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::regex::{Modifiers, Pattern, Regex};
use crate::runtime::perl::{arrays, convert, deref, destruction, hashes, methods, overload, scalars, tie};
use crate::runtime::{Flow, Host, Referent, Unwind, Want};
use crate::value::{Array, Class, Code, Handle, Hash, Marks, Opaque, Scalar, Str, Value, WeakReference};

pub enum Source {
    /// With how much has been read.
    Image(Str, usize),
    /// Gives as many bytes as it is asked for, so that what follows the image in a file is left there.
    Stream(Code),
}

struct Reader<'a> {
    host: &'a mut dyn Host,
    source: Source,
    order: Order,
    permitted: Permitted,
    purpose: Purpose,
    /// A reference to each item, by its tag.
    items: Vec<Value>,
    classes: Vec<Class>,
    depth: usize,
}

/// Gives whether the image is in network order, and a reference to its data. One that is cut short gives nothing.
pub fn image(host: &mut dyn Host, source: Source, permitted: Permitted, purpose: Purpose) -> Flow<Vec<Value>> {
    let (items, classes) = Default::default();
    let mut reader = Reader { host, source, order: Order::Native, permitted, purpose, items, classes, depth: 0 };
    let data = match reader.header().and_then(|()| reader.item(None)) {
        Ok(data) => data,
        Err(Stop::CutShort) => return Ok(Vec::new()),
        Err(Stop::Unwinding(unwind)) => return Err(unwind),
    };
    reader.items.retain(|item| !matches!(item, Value::ScalarRef(_)));
    for container in &reader.items {
        match container {
            Value::ArrayRef(array) => array.elements_mut().iter_mut().for_each(unbox),
            Value::HashRef(hash) => hash.table_mut().iter_mut().for_each(|(_, value)| unbox(value)),
            _ => {}
        }
    }
    Ok(vec![(reader.order == Order::Network).into(), data])
}

fn unbox(element: &mut Value) {
    if let Value::Alias(cell) = element
        && cell.header().is_private(1)
        && cell.raw().is_direct()
    {
        *element = cell.raw();
    }
}

enum Stop {
    CutShort,
    Unwinding(Unwind),
}

impl From<Unwind> for Stop {
    fn from(unwind: Unwind) -> Stop {
        Stop::Unwinding(unwind)
    }
}

/// Whether a length takes one byte or four.
#[derive(Clone, Copy)]
enum Width {
    Short,
    Long,
}

impl Width {
    fn long_if(is_long: bool) -> Width {
        if is_long { Width::Long } else { Width::Short }
    }
}

type Reading<T> = Result<T, Stop>;

impl Reader<'_> {
    fn refuse<T>(&mut self, message: impl std::fmt::Display) -> Reading<T> {
        Err(errors::error(self.host, message).into())
    }

    fn take<T>(&mut self, count: usize, read: impl FnOnce(&[u8]) -> T) -> Reading<T> {
        let taken = match &mut self.source {
            Source::Image(image, start) => {
                *start += count;
                image.bytes().get(*start - count..*start).map(read)
            }
            Source::Stream(code) => {
                let bytes = self.host.call_scalar(code, &[count.into()])?;
                octets(self.host, &bytes)?.bytes().get(..count).map(read)
            }
        };
        taken.ok_or(Stop::CutShort)
    }

    fn fixed<const COUNT: usize>(&mut self) -> Reading<[u8; COUNT]> {
        self.take(COUNT, |bytes| std::array::from_fn(|index| bytes[index]))
    }

    fn byte(&mut self) -> Reading<u8> {
        self.take(1, |bytes| bytes[0])
    }

    fn length(&mut self, width: Width) -> Reading<usize> {
        Ok(match (width, self.order) {
            (Width::Short, _) => self.byte()?.into(),
            (Width::Long, Order::Network) => u32::from_be_bytes(self.fixed()?) as usize,
            (Width::Long, Order::Native) => u32::from_ne_bytes(self.fixed()?) as usize,
        })
    }

    fn string(&mut self, width: Width) -> Reading<Str> {
        let length = self.length(width)?;
        self.take(length, Str::from_bytes)
    }

    fn header(&mut self) -> Reading<()> {
        let [first, minor] = self.fixed()?;
        let major = first >> 1;
        let accepts_later = convert::plain_truth(&variable(self.host, "Storable::accept_future_minor")?);
        if major != MAJOR_VERSION || minor > MINOR_VERSION && !accepts_later {
            let age = if major >= MAJOR_VERSION { "more recent" } else { "older" };
            return self.refuse(format_args!(
                "Storable binary image v{major}.{minor} {age} than I am (v{MAJOR_VERSION}.{MINOR_VERSION})"
            ));
        }
        self.order = if first & 1 == 1 { Order::Network } else { Order::Native };
        if self.order == Order::Native && !self.take(MACHINE.len(), |machine| machine == MACHINE)? {
            return self.refuse("Byte order is not compatible");
        }
        Ok(())
    }

    /// Gives the next tag to what `reference` points at.
    fn register(&mut self, reference: Value, class: Option<Class>) -> Value {
        if let Some(class) = class
            && self.permitted.contains(Permitted::BLESSING)
        {
            destruction::bless(self.host, &reference, class);
        }
        self.items.push(reference.clone());
        reference
    }

    fn tagged(&mut self) -> Reading<Value> {
        let tag = u32::from_be_bytes(self.fixed()?);
        let item = self.items.get(tag as usize).cloned();
        item.map_or_else(|| self.refuse(format_args!("Object #{tag} should have been retrieved already")), Ok)
    }

    /// A reference to the next item.
    fn item(&mut self, class: Option<Class>) -> Reading<Value> {
        let kind = self.byte()?;
        self.item_of_kind(kind, class)
    }

    fn item_of_kind(&mut self, kind: u8, class: Option<Class>) -> Reading<Value> {
        self.depth += 1;
        if self.depth > 3 * DEPTH_LIMIT {
            return self.refuse("Max. recursion depth with nested structures exceeded");
        }
        let item = descend(|| match kind {
            kind::SEEN => self.tagged(),
            kind::ARRAY => self.array(class),
            kind::HASH | kind::FLAGGED_HASH => self.hash(kind == kind::FLAGGED_HASH, class),
            kind::HOOKED => self.hooked(),
            kind::CODE => self.code(class),
            kind::TIED_ARRAY => self.tied(Referent::Array, class),
            kind::TIED_HASH => self.tied(Referent::Hash, class),
            kind::TIED_SCALAR => self.tied(Referent::Scalar, class),
            kind::TIED_KEY => self.tied_element(Referent::Hash),
            kind::TIED_INDEX => self.tied_element(Referent::Array),
            kind::BLESSED | kind::BLESSED_AS_BEFORE => {
                let size = self.byte()?;
                let size = if size < 0x80 { size.into() } else { self.length(Width::Long)? };
                let class = self.class(size, kind == kind::BLESSED_AS_BEFORE)?;
                self.item(Some(class))
            }
            _ => {
                let cell = Scalar::default();
                let reference = self.register(Value::ScalarRef(cell.clone()), class);
                cell.replace(self.scalar(kind)?);
                Ok(reference)
            }
        });
        self.depth -= 1;
        item
    }

    fn scalar(&mut self, kind: u8) -> Reading<Value> {
        Ok(match kind {
            kind::UNDEF | kind::ABSENT | kind::UNDEF_ELEMENT => Value::Undef,
            kind::TRUE | kind::FALSE => (kind == kind::TRUE).into(),
            kind::SMALL_INTEGER => (i64::from(self.byte()?) - 128).into(),
            kind::INTEGER => i64::from_ne_bytes(self.fixed()?).into(),
            kind::NETWORK_INTEGER => i32::from_be_bytes(self.fixed()?).into(),
            kind::FLOAT => f64::from_ne_bytes(self.fixed()?).into(),
            kind::BYTES | kind::LONG_BYTES => self.string(Width::long_if(kind == kind::LONG_BYTES))?.into(),
            kind::TEXT | kind::LONG_TEXT => {
                Str::from_wide_storage(self.string(Width::long_if(kind == kind::LONG_TEXT))?.bytes()).into()
            }
            kind::REFERENCE => self.item(None)?,
            kind::WEAK_REFERENCE => weakened(self.item(None)?),
            kind::OVERLOADED_REFERENCE => self.overloaded()?,
            kind::WEAK_OVERLOADED_REFERENCE => weakened(self.overloaded()?),
            kind::VERSION | kind::LONG_VERSION => {
                let (literal, kind) = (self.string(Width::long_if(kind == kind::LONG_VERSION))?, self.byte()?);
                let is_string = [kind::BYTES, kind::LONG_BYTES, kind::TEXT, kind::LONG_TEXT].contains(&kind);
                Value::version_string(
                    convert::plain_text(&self.scalar(if is_string { kind } else { u8::MAX })?),
                    literal,
                )
            }
            kind::PATTERN => {
                let (width, mut modifiers) = (Width::long_if(self.byte()? & 1 == 1), Modifiers::default());
                let source = self.string(width)?;
                modifiers.take(self.string(Width::Short)?.bytes());
                Value::Pattern(Opaque::wrapping(Regex::from(Pattern::compile(self.host, &source, modifiers)?)))
            }
            _ => return self.refuse(format_args!("Storable binary image corrupt (binary data type {kind})")),
        })
    }

    /// A sub, which is stored as its source. Only `$Storable::Eval` lets that be compiled.
    fn code(&mut self, class: Option<Class>) -> Reading<Value> {
        let tag = self.items.len();
        self.items.push(Value::ScalarRef(Scalar::default()));
        let source = self.any_element()?.raw();
        if !matches!(source, Value::Str(_)) {
            return self.refuse("Storable binary image corrupt (the source of a sub is not a string)");
        }
        let code = methods::call(self.host, &"Storable".into(), "_compile", &[source], Want::Scalar)?.pop().into();
        let code = self.register(code, class);
        self.items.swap_remove(tag);
        Ok(code)
    }

    fn overloaded(&mut self) -> Reading<Value> {
        let object = self.item(None)?;
        if let Some(class) = object.class().filter(|class| !overload::is_used_by(self.host, class)) {
            self.load(&class)?;
        }
        Ok(object)
    }

    fn load(&mut self, class: &Class) -> Flow<()> {
        let name = class.name.to_string();
        if !name
            .split("::")
            .all(|part| !part.is_empty() && part.chars().all(|letter| letter == '_' || letter.is_alphanumeric()))
        {
            fail!(self.host, "Storable binary image corrupt (class \"{name}\")");
        }
        self.host.require(&format!("{}.pm", name.replace("::", "/")).into()).map(drop)
    }

    /// A class by its number, or by its name of `size` bytes.
    fn class(&mut self, size: usize, is_known: bool) -> Reading<Class> {
        if is_known {
            let class = self.classes.get(size).cloned();
            return class
                .map_or_else(|| self.refuse(format_args!("Class name #{size} should have been seen already")), Ok);
        }
        let name = self.take(size, Str::from_bytes)?;
        let class = self.host.symbols.class(&name);
        self.classes.push(class.clone());
        Ok(class)
    }

    fn element(&mut self, kind: u8) -> Reading<Scalar> {
        match self.item_of_kind(kind, None)? {
            Value::ScalarRef(cell) => Ok(cell),
            _ => self.refuse("Storable binary image corrupt (an element is not a scalar)"),
        }
    }

    fn any_element(&mut self) -> Reading<Scalar> {
        let kind = self.byte()?;
        self.element(kind)
    }

    fn array(&mut self, class: Option<Class>) -> Reading<Value> {
        let array = Array::default();
        let reference = self.register(array.clone().into(), class);
        for _ in 0..self.length(Width::Long)? {
            let kind = self.byte()?;
            let cell = self.element(kind)?;
            array.elements_mut().push(if kind == kind::ABSENT { Value::Missing } else { Value::Alias(cell) });
        }
        Ok(reference)
    }

    fn hash(&mut self, is_flagged: bool, class: Option<Class>) -> Reading<Value> {
        let hash = Hash::default();
        let reference = self.register(hash.clone().into(), class);
        let is_restricted = is_flagged && self.byte()? & hash_flag::RESTRICTED != 0;
        for _ in 0..self.length(Width::Long)? {
            let (cell, flags) = (self.any_element()?, if is_flagged { self.byte()? } else { 0 });
            let key = match flags {
                _ if flags & hash_flag::KEY_IS_ITEM != 0 => convert::plain_text(&self.any_element()?.raw()),
                _ if flags & hash_flag::WIDE_KEY != 0 => Str::from_wide_storage(self.string(Width::Long)?.bytes()),
                _ if flags & hash_flag::FORMERLY_WIDE_KEY != 0 => self.string(Width::Long)?.widened(),
                _ => self.string(Width::Long)?,
            };
            cell.header().set_marks(Marks::READ_ONLY, is_restricted && flags & hash_flag::LOCKED_VALUE != 0);
            if flags & hash_flag::PLACEHOLDER == 0 {
                hash.table_mut().insert(&key, Value::Alias(cell));
            } else {
                hashes::spare_keys(self.host, &hash).push(key);
            }
        }
        hash.header().set_marks(Marks::READ_ONLY, is_restricted);
        Ok(reference)
    }

    fn tied(&mut self, kind: Referent, class: Option<Class>) -> Reading<Value> {
        let variable = self.register(kind.create(), class);
        self.tie(&variable).map(|()| variable)
    }

    /// Ties a variable to the object that comes next.
    fn tie(&mut self, variable: &Value) -> Reading<()> {
        if !self.permitted.contains(Permitted::TYING) {
            return self.refuse("Tying is disabled.");
        }
        let cell = self.any_element()?;
        let object = scalars::get(self.host, &cell)?;
        Ok(tie::attach(self.host, variable, object).map(drop)?)
    }

    /// An element of a tied hash or array, which is stored as the tie and its subscript.
    fn tied_element(&mut self, container: Referent) -> Reading<Value> {
        let (tag, variable) = (self.items.len(), container.create());
        self.items.push(Value::ScalarRef(Scalar::default()));
        self.tie(&variable)?;
        self.items[tag] = Value::ScalarRef(match &variable {
            Value::ArrayRef(array) => {
                let index = self.length(Width::Long)?;
                arrays::place(self.host, array, index as i64)?
            }
            hash => {
                let (hash, key) = (deref::hash(self.host, hash)?, self.any_element()?.raw());
                hashes::place(self.host, &hash, &key)?
            }
        });
        Ok(self.items[tag].clone())
    }

    fn hooked(&mut self) -> Reading<Value> {
        let (mut flags, tag) = (self.byte()?, self.items.len());
        let kinds = [Referent::Scalar, Referent::Array, Referent::Hash];
        let is_tied = flags & hook_flag::TYPE == hook_flag::TIED;
        let container = if is_tied { self.byte()?.wrapping_sub(hook_flag::FIRST_TIE) } else { flags & hook_flag::TYPE };
        let Some(kind) = kinds.get(usize::from(container)) else {
            return self.refuse("Storable binary image corrupt (the type of an object with hooks)");
        };
        let object = self.register(kind.create(), None);
        while flags & hook_flag::ITEM_FOLLOWS != 0 {
            self.item(None)?;
            flags = self.byte()?;
        }
        let has = |flag: u8| flags & flag != 0;
        let width = |flag: u8| Width::long_if(has(flag));
        let size = self.length(width(hook_flag::LONG_CLASS))?;
        let class = self.class(size, has(hook_flag::KNOWN_CLASS))?;
        let frozen = self.string(width(hook_flag::LONG_STRING))?;
        let mut arguments = vec![object.clone(), i32::from(self.purpose == Purpose::Cloning).into(), frozen.into()];
        for _ in 0..if has(hook_flag::HAS_LIST) { self.length(width(hook_flag::LONG_LIST))? } else { 0 } {
            arguments.push(self.tagged()?);
        }
        if self.permitted.contains(Permitted::BLESSING) {
            self.items[tag] = self.thaw(&class, arguments)?;
        }
        if is_tied {
            self.tie(&object)?;
        }
        Ok(self.items[tag].clone())
    }

    /// Lets a class fill in the object that is the first of `arguments`, or give another in its place.
    fn thaw(&mut self, class: &Class, mut arguments: Vec<Value>) -> Flow<Value> {
        let hooks = |host: &mut dyn Host| {
            ["STORABLE_attach", "STORABLE_thaw"].map(|name| methods::find(host, class, &name.into()))
        };
        if hooks(self.host).iter().all(Option::is_none) {
            self.load(class)?;
        }
        match hooks(self.host) {
            [Some(_), _] if arguments.len() > 3 => {
                fail!(self.host, "STORABLE_attach called with unexpected references")
            }
            [Some(attach), _] => {
                arguments[0] = class.name.clone().into();
                let object = self.host.call_scalar(&attach, &arguments)?;
                if !object.class().map_or(Ok(false), |own| methods::is_subclass(self.host, &own, &class.name))? {
                    fail!(self.host, "STORABLE_attach did not return a {} object", class.name);
                }
                Ok(object)
            }
            [_, Some(thaw)] => {
                destruction::bless(self.host, &arguments[0], class.clone());
                self.host.call(&thaw, &arguments, Want::Void).map(|_| arguments.swap_remove(0))
            }
            _ => fail!(
                self.host,
                "No STORABLE_thaw defined for objects of class {0} (even after a \"require {0};\")",
                class.name
            ),
        }
    }
}

fn weakened(reference: Value) -> Value {
    WeakReference::to(&reference).map_or(Value::Undef, |weak| Value::Weak(Handle::new(weak)))
}
