//! The callbacks that expat calls. Each is registered only while the program has a handler for it, so that other events
//! go to the default handler.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::null;

use super::super::interface::foreign::{c_slice, c_text, callback};
use super::super::interface::*;
use super::parser::{EntityParser, Expat, NAMESPACE_SEPARATOR};
use super::sys::*;

/// In the order of the list in `Expat.pm`.
#[derive(Clone, Copy)]
pub enum Event {
    Start,
    End,
    Text,
    Instruction,
    Comment,
    CdataStart,
    CdataEnd,
    Default,
    Unparsed,
    Notation,
    External,
    Entity,
    Element,
    Attributes,
    Doctype,
    DoctypeEnd,
    Declaration,
}

impl Event {
    pub const COUNT: usize = Event::Declaration as usize + 1;
}

pub fn install(expat: &Expat) {
    let (raw, data) = (expat.raw(), std::ptr::from_ref(expat).cast_mut().cast());
    // SAFETY: the parser is live, `expat` does not move and outlives it, and the signatures are those expected.
    unsafe {
        XML_SetUserData(raw, data);
        XML_SetExternalEntityRefHandlerArg(raw, data);
        XML_SetElementHandler(raw, start as _, end as _);
        XML_SetNamespaceDeclHandler(raw, start_namespace as _, end_namespace as _);
        XML_SetUnknownEncodingHandler(raw, super::encodings::describe as _, data);
    }
}

pub fn update(expat: &Expat) {
    let set_default = if expat.expands_entities { XML_SetDefaultHandlerExpand } else { XML_SetDefaultHandler };
    type Setter = unsafe fn(Pointer, Callback);
    let setters: [(Event, Setter, Callback); 14] = [
        (Event::Text, XML_SetCharacterDataHandler, text as _),
        (Event::Instruction, XML_SetProcessingInstructionHandler, instruction as _),
        (Event::Comment, XML_SetCommentHandler, comment as _),
        (Event::CdataStart, XML_SetStartCdataSectionHandler, cdata_start as _),
        (Event::CdataEnd, XML_SetEndCdataSectionHandler, cdata_end as _),
        (Event::Unparsed, XML_SetUnparsedEntityDeclHandler, unparsed as _),
        (Event::Notation, XML_SetNotationDeclHandler, notation as _),
        (Event::External, XML_SetExternalEntityRefHandler, external as _),
        (Event::Entity, XML_SetEntityDeclHandler, entity as _),
        (Event::Element, XML_SetElementDeclHandler, element as _),
        (Event::Attributes, XML_SetAttlistDeclHandler, attributes as _),
        (Event::Doctype, XML_SetStartDoctypeDeclHandler, doctype as _),
        (Event::DoctypeEnd, XML_SetEndDoctypeDeclHandler, doctype_end as _),
        (Event::Declaration, XML_SetXmlDeclHandler, declaration as _),
    ];
    let wants_rest = expat.handler(Event::Default).is_some() || expat.recognized.borrow().is_some();
    for level in expat.levels.borrow().iter() {
        // SAFETY: the parser is live, and the signatures are those expected. Expat checks for a handler before each
        // event, but not before each piece of a long text, so a parser that is running keeps those two.
        unsafe {
            for (event, set, function) in setters {
                let is_kept = level.is_parsing && matches!(event, Event::Text);
                match expat.handler(event) {
                    Some(_) => set(level.raw, function),
                    None if is_kept => {}
                    None => set(level.raw, null()),
                }
            }
            if wants_rest {
                set_default(level.raw, rest as _);
            }
        }
    }
}

impl Expat {
    fn handler(&self, event: Event) -> Option<Code> {
        if self.skips_until.get() == 0 { self.handlers.borrow()[event as usize].clone() } else { None }
    }

    /// Stops the parser if the program dies.
    fn run<T>(&self, work: impl FnOnce(&mut dyn Host) -> Flow<T>) -> Option<T> {
        let result = callback(work);
        if result.is_none() {
            // SAFETY: the parser is live, and is in a handler.
            unsafe { XML_StopParser(self.raw(), 0) };
        }
        result
    }

    fn tell(&self, event: Event, arguments: impl IntoIterator<Item = Value>) -> Option<Value> {
        let code = self.handler(event)?;
        let arguments: smallvec::SmallVec<[Value; 6]> = std::iter::once(self.owner()).chain(arguments).collect();
        self.run(|host| host.call_scalar(&code, &arguments))
    }

    fn tell_or_pass_on(&self, event: Event, arguments: impl IntoIterator<Item = Value>) {
        if self.handler(event).is_some() {
            self.tell(event, arguments);
        } else if self.handler(Event::Default).is_some() {
            // SAFETY: the parser is live, and is in a handler.
            unsafe { XML_DefaultCurrent(self.raw()) };
        }
    }

    fn field(&self, key: &str) -> Value {
        if let Value::HashRef(owner) = self.owner() { owner.field(key) } else { Value::Undef }
    }

    fn change_list(&self, key: &str, change: impl FnOnce(&mut crate::value::Elements)) {
        if let Value::ArrayRef(list) = self.field(key) {
            change(&mut list.elements_mut());
        }
    }

    fn name(&self, full: Option<&[u8]>) -> Value {
        let full = full.unwrap_or_default();
        if !self.has_namespaces {
            return wide(full).into();
        }
        let Some(at) = memchr::memrchr(NAMESPACE_SEPARATOR, full) else {
            return wide(full).into();
        };
        match (self.field("Namespace_Table"), self.field("Namespace_List")) {
            (Value::HashRef(table), Value::ArrayRef(list)) => {
                qualified(wide(&full[at + 1..]), wide(&full[..at]), &table, &list)
            }
            _ => wide(full).into(),
        }
    }
}

fn wide(text: &[u8]) -> Str {
    Str::from_wide_storage(text)
}

/// A name whose number is the place of its namespace in `list`.
fn qualified(name: Str, namespace: Str, table: &Hash, list: &Array) -> Value {
    let known = table.table().get(&namespace).and_then(scalars::fetch_quietly);
    let index = known.unwrap_or_else(|| {
        list.elements_mut().push((&namespace).into());
        let index = Value::from(list.elements().count() - 1);
        table.table_mut().insert(&namespace, index.clone());
        index
    });
    Value::dual(convert::plain_number(&index).into(), name)
}

pub fn name_in_namespace(_: &mut dyn Host, name: Str, namespace: Str, table: Hash, list: Array) -> Flow<Value> {
    Ok(qualified(name, namespace, &table, &list))
}

/// # Safety
/// `text` is null, or ends in NUL.
unsafe fn string(text: Text) -> Value {
    // SAFETY: the caller's promise.
    unsafe { c_text(text) }.map(wide).into()
}

unsafe extern "C" fn start(expat: &Expat, name: Text, mut attributes: *const Text) {
    let index = expat.elements_seen.get() + 1;
    expat.elements_seen.set(index);
    if (1..=index).contains(&expat.skips_until.get()) {
        expat.skips_until.set(0);
        update(expat);
    }
    expat.open_elements.borrow_mut().push(index);
    // SAFETY: expat passes a name, and a list of names and values that ends with null.
    let arguments = unsafe {
        let mut arguments = vec![expat.name(c_text(name))];
        while !(*attributes).is_null() {
            arguments.extend([expat.name(c_text(*attributes)), string(*attributes.add(1))]);
            attributes = attributes.add(2);
        }
        arguments
    };
    let name = arguments[0].clone();
    expat.tell(Event::Start, arguments);
    expat.change_list("Context", |context| context.push(name));
    if expat.has_namespaces {
        expat.change_list("New_Prefixes", |prefixes| prefixes.clear());
    }
}

unsafe extern "C" fn end(expat: &Expat, _: Text) {
    let mut name = None;
    expat.change_list("Context", |context| name = context.pop());
    expat.tell(Event::End, [name.as_ref().and_then(scalars::fetch_quietly).into()]);
    expat.open_elements.borrow_mut().pop();
}

unsafe extern "C" fn text(expat: &Expat, start: *const u8, length: c_int) {
    // SAFETY: expat passes text with its length.
    expat.tell_or_pass_on(Event::Text, [wide(unsafe { c_slice(start, length) }).into()]);
}

unsafe extern "C" fn rest(expat: &Expat, start: *const u8, length: c_int) {
    // SAFETY: expat passes text with its length.
    let text = unsafe { c_slice(start, length) };
    if let Some(recognized) = &mut *expat.recognized.borrow_mut() {
        return recognized.extend_from_slice(text);
    }
    expat.tell(Event::Default, [wide(text).into()]);
}

/// Defines handlers that pass on their strings, and then their numbers.
macro_rules! forwarders {
    ($(fn $name:ident($($text:ident),* $(; $number:ident)?) => $event:ident;)*) => {$(
        unsafe extern "C" fn $name(expat: &Expat $(, $text: Text)* $(, $number: c_int)?) {
            // SAFETY: each string that expat passes is null, or ends in NUL.
            #[allow(unused_unsafe, reason = "some have no strings")]
            let arguments = unsafe { [$(string($text),)* $($number.into())?] };
            expat.tell(Event::$event, arguments);
        }
    )*};
}

forwarders! {
    fn instruction(target, data) => Instruction;
    fn comment(data) => Comment;
    fn cdata_start() => CdataStart;
    fn cdata_end() => CdataEnd;
    fn unparsed(name, base, system, public, notation) => Unparsed;
    fn notation(name, base, system, public) => Notation;
    fn attributes(element, name, kind, default; is_required) => Attributes;
    fn doctype(name, system, public; has_subset) => Doctype;
    fn doctype_end() => DoctypeEnd;
    fn declaration(version, encoding; is_standalone) => Declaration;
}

unsafe extern "C" fn start_namespace(expat: &Expat, prefix: Text, uri: Text) {
    // SAFETY: each string is null, or ends in NUL.
    let arguments = unsafe { [string(prefix), string(uri)] };
    expat.run(|host| methods::call(host, &expat.owner(), "NamespaceStart", &arguments, Want::Void));
}

unsafe extern "C" fn end_namespace(expat: &Expat, prefix: Text) {
    // SAFETY: the string is null, or ends in NUL.
    let arguments = unsafe { [string(prefix)] };
    expat.run(|host| methods::call(host, &expat.owner(), "NamespaceEnd", &arguments, Want::Void));
}

unsafe extern "C" fn entity(
    expat: &Expat,
    name: Text,
    is_parameter: c_int,
    value: *const u8,
    length: c_int,
    _: Text,
    system: Text,
    public: Text,
    notation: Text,
) {
    // SAFETY: the value comes with its length, and each other string is null or ends in NUL.
    let arguments = unsafe {
        let value = (!value.is_null()).then(|| wide(c_slice(value, length)));
        [string(name), value.into(), string(system), string(public), string(notation), is_parameter.into()]
    };
    expat.tell(Event::Entity, arguments);
}

/// # Safety
/// Expat has made `model`.
unsafe fn content_model(host: &mut dyn Host, model: &Model) -> Value {
    let fields = Hash::default();
    fields.set_field("Type", model.kind);
    if let Some(quantity) = ["?", "*", "+"].get((model.quantity as usize).wrapping_sub(1)) {
        fields.set_field("Quant", *quantity);
    }
    // SAFETY: the caller's promise.
    unsafe {
        if !model.name.is_null() {
            fields.set_field("Tag", string(model.name));
        }
        let build = |child| crate::runtime::native_stack::with_room(64 << 10, 1 << 20, || content_model(host, child));
        let children: Vec<Value> = c_slice(model.children, model.count).iter().map(build).collect();
        if !children.is_empty() {
            fields.set_field("Children", Array::holding(children));
        }
    }
    blessed(host, fields, "XML::Parser::ContentModel")
}

unsafe extern "C" fn element(expat: &Expat, name: Text, model: &Model) {
    // SAFETY: expat passes a name, and a model that is ours to free.
    let arguments = unsafe {
        let arguments = [string(name), expat.run(|host| Ok(content_model(host, model))).into()];
        XML_FreeContentModel(expat.raw(), model);
        arguments
    };
    expat.tell(Event::Element, arguments);
}

/// The handler feeds a parser for the entity, which is the innermost one until it returns.
unsafe extern "C" fn external(expat: &Expat, context: Text, base: Text, system: Text, public: Text) -> c_int {
    // SAFETY: the parser is live, each string is null or ends in NUL, and the new parser is not parsing when it
    // is freed.
    unsafe {
        let raw = XML_ExternalEntityParserCreate(expat.raw(), context, null());
        if raw.is_null() {
            return 0;
        }
        expat.levels.borrow_mut().push(EntityParser { raw, is_parsing: false });
        let answer = expat.tell(Event::External, [string(base), string(system), string(public)]);
        expat.levels.borrow_mut().pop();
        XML_ParserFree(raw);
        answer.is_some_and(|answer| convert::plain_truth(&answer)).into()
    }
}
