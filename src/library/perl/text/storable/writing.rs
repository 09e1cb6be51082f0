//! Serialises data as a `Storable` image.

use hashbrown::HashMap;

use super::{DEPTH_LIMIT, MACHINE, MAJOR_VERSION, MINOR_VERSION, Order, Purpose, hash_flag, hook_flag, kind};
use crate::library::perl::text::{descend, source_of, variable};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::regex::Regex;
use crate::runtime::perl::{convert, hashes, methods, overload, scalars, tie};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Array, Class, DualPart, Hash, Marks, Str, Value};

struct Writer<'a> {
    host: &'a mut dyn Host,
    out: Vec<u8>,
    order: Order,
    purpose: Purpose,
    is_canonical: bool,
    /// By address, each with a reference that keeps the address from being used again.
    tags: HashMap<usize, (u32, Value)>,
    item_count: u32,
    classes: HashMap<Str, usize>,
    depth: usize,
    depth_limit: usize,
}

pub fn image(host: &mut dyn Host, reference: &Value, order: Order, purpose: Purpose) -> Flow<Vec<u8>> {
    let mut out = vec![MAJOR_VERSION << 1 | u8::from(order == Order::Network), MINOR_VERSION];
    out.extend(if order == Order::Native { MACHINE } else { &[] });
    let is_canonical = convert::plain_truth(&variable(host, "Storable::canonical")?);
    let (tags, classes) = Default::default();
    let limit = convert::plain_number(&variable(host, "Storable::recursion_limit")?).clamped();
    let depth_limit = if limit > 0 { DEPTH_LIMIT.min(limit as usize) } else { DEPTH_LIMIT };
    let mut writer =
        Writer { host, out, order, purpose, is_canonical, tags, item_count: 0, classes, depth: 0, depth_limit };
    writer.referent(reference).map(|()| writer.out)
}

fn address(reference: &Value) -> usize {
    reference.referent().map_or(0, |header| header.address())
}

impl Writer<'_> {
    fn length(&mut self, length: usize) {
        let length = length as u32;
        self.out.extend(if self.order == Order::Network { length.to_be_bytes() } else { length.to_ne_bytes() });
    }

    /// A length in one byte, or in four if it `is_long`.
    fn sized(&mut self, length: usize, is_long: bool) {
        if is_long { self.length(length) } else { self.out.push(length as u8) }
    }

    fn string(&mut self, bytes: &[u8], [short, long]: [u8; 2]) {
        let is_long = bytes.len() > 255;
        self.out.push(if is_long { long } else { short });
        self.sized(bytes.len(), is_long);
        self.out.extend(bytes);
    }

    fn element(&mut self, element: &Value) -> Flow<()> {
        if let Value::Alias(cell) = element {
            return self.referent(&Value::ScalarRef(cell.clone()));
        }
        self.item_count += 1;
        self.scalar(element)
    }

    /// The item for what `reference` points at.
    fn referent(&mut self, reference: &Value) -> Flow<()> {
        if let Some((tag, _)) = self.tags.get(&address(reference)) {
            self.out.push(kind::SEEN);
            self.out.extend(tag.to_be_bytes());
            return Ok(());
        }
        self.tags.insert(address(reference), (self.item_count, reference.clone()));
        (self.item_count, self.depth) = (self.item_count + 1, self.depth + 1);
        if self.depth > self.depth_limit {
            fail!(self.host, "Max. recursion depth with nested structures exceeded");
        }
        descend(|| match reference.class() {
            Some(class) => self.object(reference, &class),
            None => self.content(reference),
        })?;
        self.depth -= 1;
        Ok(())
    }

    fn content(&mut self, reference: &Value) -> Flow<()> {
        match reference {
            _ if tie::is_tied(reference) => {
                self.out.push(match reference {
                    Value::ArrayRef(_) => kind::TIED_ARRAY,
                    Value::HashRef(_) => kind::TIED_HASH,
                    _ => kind::TIED_SCALAR,
                });
                self.tied_object(reference)
            }
            Value::ArrayRef(array) => self.array(array),
            Value::HashRef(hash) => self.hash(hash),
            Value::ScalarRef(cell) => match (cell.raw(), scalars::get(self.host, cell)?) {
                (Value::Weak(_), target) if target.is_reference() => {
                    self.reference(&target, [kind::WEAK_REFERENCE, kind::WEAK_OVERLOADED_REFERENCE])
                }
                (_, value) => self.scalar(&value),
            },
            _ => self.unstorable(reference),
        }
    }

    fn tied_object(&mut self, variable: &Value) -> Flow<()> {
        let object = tie::tied(self.host, std::slice::from_ref(variable))?;
        self.element(&object)
    }

    fn unstorable(&mut self, reference: &Value) -> Flow<()> {
        let name = convert::reference_type(reference).unwrap_or("GLOB");
        if name == "CODE" && convert::plain_truth(&variable(self.host, "Storable::Deparse")?) {
            let source = source_of(self.host, reference)?;
            if source == *";" {
                fail!(
                    self.host,
                    "The result of B::Deparse::coderef2text was empty - maybe you're trying to serialize an XS function?\n"
                );
            }
            self.out.push(kind::CODE);
            return self.element(&source.into());
        }
        if !convert::plain_truth(&variable(self.host, "Storable::forgive_me")?) {
            fail!(self.host, "Can't store {name} items");
        }
        let item = format!("{name}(0x{:x})", address(reference));
        let warning = errors::located(self.host, format!("Can't store item {item}").into());
        errors::emit_warning(self.host, &warning)?;
        self.scalar(&format!("{item} unstorable").into())
    }

    fn reference(&mut self, reference: &Value, [plain, overloaded]: [u8; 2]) -> Flow<()> {
        let is_overloaded = reference.class().is_some_and(|class| overload::is_used_by(self.host, &class));
        self.out.push(if is_overloaded { overloaded } else { plain });
        self.referent(reference)
    }

    fn scalar(&mut self, value: &Value) -> Flow<()> {
        match (value, self.order) {
            _ if value.is_reference() => return self.reference(value, [kind::REFERENCE, kind::OVERLOADED_REFERENCE]),
            (Value::Glob(glob), _) => return self.unstorable(&Value::GlobRef(glob.clone())),
            (Value::Missing, _) => self.out.push(kind::ABSENT),
            (Value::Undef, _) => self.out.push(kind::UNDEF),
            (Value::True, _) if self.purpose == Purpose::Cloning => self.out.push(kind::TRUE),
            (Value::False, _) if self.purpose == Purpose::Cloning => self.out.push(kind::FALSE),
            (&Value::Int(small @ -128..128), _) => self.out.extend([kind::SMALL_INTEGER, (small + 128) as u8]),
            (Value::Int(number), Order::Native) => self.out.extend([kind::INTEGER].iter().chain(&number.to_ne_bytes())),
            (Value::Int(number), _) if let Ok(number) = i32::try_from(*number) => {
                self.out.extend([kind::NETWORK_INTEGER].iter().chain(&number.to_be_bytes()));
            }
            (Value::Float(number), _) if number.get() == number.get() as i64 as f64 && number.get().abs() < 1e15 => {
                return self.scalar(&Value::Int(number.get() as i64));
            }
            (Value::Float(number), Order::Native) => {
                self.out.extend([kind::FLOAT].iter().chain(&number.get().to_ne_bytes()));
            }
            (Value::Pattern(_), _) if let Some(Regex { pattern, .. }) = Regex::of(value) => {
                self.out.push(kind::PATTERN);
                self.string(pattern.source.bytes(), [0, 1]);
                let flags = pattern.modifiers.to_string();
                self.out.extend([flags.len() as u8].iter().chain(flags.as_bytes()));
            }
            _ => {
                if let Value::Dual(dual) = value
                    && let DualPart::VersionLiteral(literal) = &dual.other
                {
                    self.string(literal.bytes(), [kind::VERSION, kind::LONG_VERSION]);
                }
                let text = convert::plain_text(value);
                let kinds =
                    if text.is_wide() { [kind::TEXT, kind::LONG_TEXT] } else { [kind::BYTES, kind::LONG_BYTES] };
                self.string(text.bytes(), kinds);
            }
        }
        Ok(())
    }

    fn array(&mut self, array: &Array) -> Flow<()> {
        let elements = array.elements().to_vec();
        self.out.push(kind::ARRAY);
        self.length(elements.len());
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn hash(&mut self, hash: &Hash) -> Flow<()> {
        let mut entries: Vec<(Str, Value)> =
            hash.table().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        if hash.header().has(Marks::MAGIC) {
            let pairs = hashes::pairs(self.host, hash)?;
            entries = pairs.chunks_exact(2).map(|pair| (convert::plain_text(&pair[0]), pair[1].clone())).collect();
        }
        let is_restricted = hash.header().has(Marks::READ_ONLY);
        if is_restricted {
            let spare = hashes::spare_keys(self.host, hash).iter().filter(|key| hash.table().get(key).is_none());
            entries.extend(spare.map(|key| (key.clone(), Value::Missing)));
        }
        if self.is_canonical {
            entries.sort_by(|left, right| left.0.cmp(&right.0));
        }
        let is_flagged = is_restricted || entries.iter().any(|(key, _)| key.is_wide());
        if is_flagged {
            self.out.extend([kind::FLAGGED_HASH, if is_restricted { hash_flag::RESTRICTED } else { 0 }]);
        } else {
            self.out.push(kind::HASH);
        }
        self.length(entries.len());
        for (key, value) in entries {
            self.element(&value)?;
            let (key, flags) = match key.narrowed() {
                Some(narrow) => (narrow, if key.is_wide() { hash_flag::FORMERLY_WIDE_KEY } else { 0 }),
                None => (key, hash_flag::WIDE_KEY),
            };
            let state = match value {
                Value::Missing => hash_flag::PLACEHOLDER,
                Value::Alias(cell) if is_restricted && cell.header().has(Marks::READ_ONLY) => hash_flag::LOCKED_VALUE,
                _ => 0,
            };
            self.out.extend(is_flagged.then_some(flags | state));
            self.length(key.len());
            self.out.extend(key.bytes());
        }
        Ok(())
    }

    /// The number of a class that has been named before.
    fn class_number(&mut self, class: &Class) -> Option<usize> {
        let next = self.classes.len();
        Some(*self.classes.entry(class.name.clone()).or_insert(next)).filter(|number| *number < next)
    }

    fn object(&mut self, object: &Value, class: &Class) -> Flow<()> {
        if let Some(hook) = methods::find(self.host, class, &"STORABLE_freeze".into())
            && let [frozen, others @ ..] = &self.host.call(
                &hook,
                &[object.clone(), i32::from(self.purpose == Purpose::Cloning).into()],
                Want::List,
            )?[..]
        {
            return self.hooked(object, class, frozen, others);
        }
        let number = self.class_number(class);
        let size = number.unwrap_or(class.name.len());
        self.out.push(if number.is_some() { kind::BLESSED_AS_BEFORE } else { kind::BLESSED });
        self.out.extend((size > 127).then_some(0x80));
        self.sized(size, size > 127);
        self.out.extend(if number.is_some() { &[] } else { class.name.bytes() });
        self.content(object)
    }

    /// An object that its class has turned into a string and a list of references.
    fn hooked(&mut self, object: &Value, class: &Class, frozen: &Value, others: &[Value]) -> Flow<()> {
        if !others.is_empty() && methods::find(self.host, class, &"STORABLE_attach".into()).is_some() {
            fail!(self.host, "Freeze cannot return references if {} class is using STORABLE_attach", class.name);
        }
        let container = match object {
            Value::ArrayRef(_) => 1,
            Value::HashRef(_) => 2,
            _ => 0,
        };
        let is_tied = tie::is_tied(object);
        let mut flags = if is_tied { hook_flag::TIED } else { container };
        // This follows the first flags only.
        let mut kind_of_tie = is_tied.then_some(hook_flag::FIRST_TIE + container);
        self.out.push(kind::HOOKED);
        let mut tags = Vec::new();
        for (index, other) in others.iter().enumerate() {
            let other = scalars::fetch(self.host, other)?;
            if !other.is_reference() {
                fail!(
                    self.host,
                    "Item #{} returned by STORABLE_freeze for {} is not a reference",
                    index + 1,
                    class.name
                );
            }
            if !self.tags.contains_key(&address(&other)) {
                self.out.push(flags | hook_flag::ITEM_FOLLOWS);
                self.out.extend(kind_of_tie.take());
                self.referent(&other)?;
            }
            tags.push(self.tags[&address(&other)].0);
        }
        let (frozen, number) = (convert::text(self.host, frozen)?, self.class_number(class));
        let size = number.unwrap_or(class.name.len());
        let conditions = [
            (size > 255, hook_flag::LONG_CLASS),
            (number.is_some(), hook_flag::KNOWN_CLASS),
            (frozen.len() > 255, hook_flag::LONG_STRING),
            (!tags.is_empty(), hook_flag::HAS_LIST),
            (tags.len() > 255, hook_flag::LONG_LIST),
        ];
        flags |= conditions.iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag).sum::<u8>();
        self.out.push(flags);
        self.out.extend(kind_of_tie);
        self.sized(size, size > 255);
        self.out.extend(if number.is_some() { &[] } else { class.name.bytes() });
        self.sized(frozen.len(), frozen.len() > 255);
        self.out.extend(frozen.bytes());
        if !tags.is_empty() {
            self.sized(tags.len(), tags.len() > 255);
            self.out.extend(tags.iter().flat_map(|tag| tag.to_be_bytes()));
        }
        if is_tied { self.tied_object(object) } else { Ok(()) }
    }
}
