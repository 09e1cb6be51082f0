//! Builds Perl's data from the parser's events.

use std::collections::HashMap;
use std::ffi::CString;

use super::super::interface::*;
use super::{DEEPEST, PLAIN, TAG_PREFIX, boolean_class, is_on};
use crate::runtime::Unwind;
use crate::runtime::native_stack::with_room;
use crate::runtime::perl::number;
use crate::runtime::yaml::{Event, Parser, Properties, SyntaxError};

struct Loader<'a> {
    host: &'a mut dyn Host,
    parser: Parser<'a>,
    anchors: HashMap<CString, Value>,
    document: usize,
    depth: usize,
    boolean_class: Option<&'static str>,
    blesses: bool,
    loads_code: bool,
    forbids_duplicates: bool,
}

pub fn load(host: &mut dyn Host, text: Bytes) -> Flow<Vec<Value>> {
    let mut loader = Loader {
        boolean_class: boolean_class(host)?,
        blesses: is_on(host, "LoadBlessed")?,
        loads_code: is_on(host, "UseCode")? || is_on(host, "LoadCode")?,
        forbids_duplicates: is_on(host, "ForbidDuplicateKeys")?,
        host,
        parser: Parser::new(&text),
        anchors: HashMap::new(),
        document: 0,
        depth: 0,
    };
    let mut documents = Vec::new();
    loader.event()?;
    loop {
        loader.document += 1;
        if matches!(loader.event()?, Event::StreamEnd) {
            return Ok(documents);
        }
        documents.extend(loader.node()?);
        loader.anchors.clear();
        loader.event()?;
    }
}

/// The kind and the class in a tag such as `!!perl/hash:Some::Class`, or the class alone in `!Some::Class`.
fn split_tag(tag: &str) -> (Option<&str>, &str) {
    match tag
        .strip_prefix(TAG_PREFIX)
        .and_then(|rest| rest.strip_prefix("perl/"))
        .or_else(|| tag.strip_prefix("!perl/"))
    {
        Some(rest) => rest.split_once(':').map_or((Some(rest), ""), |(kind, class)| (Some(kind), class)),
        None => (None, tag.strip_prefix('!').unwrap_or_default()),
    }
}

impl Loader<'_> {
    fn event(&mut self) -> Flow<Event> {
        self.parser.next_event().map(|(event, ..)| event).map_err(|error| self.syntax_error(&error))
    }

    fn syntax_error(&mut self, error: &SyntaxError) -> Unwind {
        let (at, from) = (error.problem_mark, error.context_mark);
        let mut place = if at.line + at.column > 0 {
            format!(", line: {}, column: {}\n", at.line + 1, at.column + 1)
        } else {
            "\n".into()
        };
        if let Some(context) = &error.context {
            place +=
                &format!("{} at line: {}, column: {}\n", context.to_string_lossy(), from.line + 1, from.column + 1);
        }
        self.error(&error.problem.clone().unwrap_or_default().to_string_lossy(), &place)
    }

    fn error(&mut self, problem: &str, place: &str) -> Unwind {
        let message = format!(
            "YAML::XS::Load Error: The problem:\n\n    {problem}\n\nwas found at document: {}{place}",
            self.document
        );
        errors::error(self.host, message)
    }

    /// Gives nothing at the end of a collection.
    fn node(&mut self) -> Flow<Option<Value>> {
        if self.depth > DEEPEST {
            return Err(self.error("nesting is too deep", "\n"));
        }
        self.depth += 1;
        let node = match self.event()? {
            Event::Scalar { value, properties, .. } => {
                let scalar = self.scalar(&value, &properties)?;
                Some(self.anchored(&properties, scalar))
            }
            Event::Alias(name) => match self.anchors.get(&name) {
                Some(value) => Some(value.clone()),
                None => fail!(self.host, "YAML::XS Error: No anchor for alias '{}'", name.to_string_lossy()),
            },
            Event::SequenceStart(properties) => Some(with_room(128 << 10, 2 << 20, || self.sequence(&properties))?),
            Event::MappingStart(properties) => Some(with_room(128 << 10, 2 << 20, || self.mapping(&properties))?),
            _ => None,
        };
        self.depth -= 1;
        Ok(node)
    }

    fn anchored(&mut self, properties: &Properties, value: Value) -> Value {
        if let Some(anchor) = &properties.anchor {
            self.anchors.insert(anchor.clone(), value.clone());
        }
        value
    }

    fn bless(&mut self, value: Value, class: &str) -> Value {
        if self.blesses && !class.is_empty() { blessed(self.host, value, class) } else { value }
    }

    fn tagged(&mut self, value: Value, properties: &Properties, kind: &str, standard: &str) -> Flow<Value> {
        let Some(tag) = properties.tag.as_ref().map(|tag| tag.to_string_lossy()) else { return Ok(value) };
        match split_tag(&tag) {
            (Some(found), class) if found == kind => Ok(self.bless(value, class)),
            _ if tag.strip_prefix(TAG_PREFIX) == Some(standard) => Ok(value),
            _ if tag.starts_with('!') => Ok(self.bless(value, &tag[1..])),
            _ => Err(self.error(&format!("bad tag found for {kind}: '{tag}'"), "\n")),
        }
    }

    fn sequence(&mut self, properties: &Properties) -> Flow<Value> {
        let array = Array::default();
        let value = self.anchored(properties, array.clone().into());
        while let Some(item) = self.node()? {
            array.elements_mut().push(item);
        }
        self.tagged(value, properties, "array", "seq")
    }

    fn mapping(&mut self, properties: &Properties) -> Flow<Value> {
        let tag = properties.tag.as_ref().map(|tag| tag.to_string_lossy()).unwrap_or_default();
        if split_tag(&tag).0 == Some("ref") {
            let cell = Scalar::default();
            let reference = self.anchored(properties, Value::ScalarRef(cell.clone()));
            while self.node()?.is_some() {
                cell.replace(self.node()?.into());
            }
            return Ok(reference);
        }
        let hash = Hash::default();
        let value = self.anchored(properties, hash.clone().into());
        while let Some(key) = self.node()? {
            let key = convert::plain_text(&key);
            if self.forbids_duplicates && hash.table().get(&key).is_some() {
                return Err(self.error(&format!("Duplicate key '{key}'"), "\n"));
            }
            let item = self.node()?.into();
            hash.table_mut().store(key, item);
        }
        self.tagged(value, properties, if split_tag(&tag).0 == Some("glob") { "glob" } else { "hash" }, "map")
    }

    fn scalar(&mut self, bytes: &[u8], properties: &Properties) -> Flow<Value> {
        if let Some(tag) = &properties.tag {
            return self.tagged_scalar(bytes, &tag.to_string_lossy());
        }
        Ok(match (bytes, properties.style) {
            (b"" | b"~" | b"null", PLAIN) => Value::Undef,
            (b"true" | b"false", PLAIN) => self.boolean(bytes == b"true"),
            ([b'0'..=b'9' | b'-' | b'+' | b'.', ..], PLAIN) => numeral(bytes),
            _ => text(bytes),
        })
    }

    fn boolean(&mut self, truth: bool) -> Value {
        match self.boolean_class {
            Some(class) => blessed(self.host, Value::ScalarRef(Scalar::holding(i64::from(truth).into())), class),
            None => truth.into(),
        }
    }

    fn tagged_scalar(&mut self, bytes: &[u8], tag: &str) -> Flow<Value> {
        let mut load = |function, source| {
            call_function(self.host, function, &[source], Want::Scalar).map(|mut made| made.pop().into())
        };
        let (value, class) = match (tag.strip_prefix(TAG_PREFIX), split_tag(tag)) {
            (Some("str"), _) => return Ok(text(bytes)),
            _ if tag == "!" => return Ok(text(bytes)),
            (Some("null"), _) if matches!(bytes, b"" | b"~" | b"null") => return Ok(Value::Undef),
            (Some("bool"), _) if matches!(bytes, b"true" | b"false") => return Ok(self.boolean(bytes == b"true")),
            (Some("int" | "float"), _) if number::parse(bytes).1 => return Ok(number::parse(bytes).0.into()),
            (Some("int" | "float"), _) => {
                let problem = format!("Invalid content found for !!int tag: {tag}");
                return Err(self.error(&problem, "\n"));
            }
            (_, (Some("regexp"), class)) => (load("YAML::XS::__qr_loader", text(bytes))?, class),
            (_, (Some("code"), class)) => {
                (load("YAML::XS::__code_loader", if self.loads_code { text(bytes) } else { "{}".into() })?, class)
            }
            (_, (Some("scalar") | None, class)) if !class.is_empty() && self.blesses => {
                (Value::ScalarRef(Scalar::holding(text(bytes))), class)
            }
            (_, (Some("scalar") | None, class)) if !class.is_empty() => return Ok(text(bytes)),
            _ => fail!(self.host, "YAML::XS Error: bad tag found for scalar: '{tag}'"),
        };
        Ok(self.bless(value, class))
    }
}

fn text(bytes: &[u8]) -> Value {
    if bytes.is_ascii() { bytes.into() } else { characters(bytes) }
}

/// A string that counts as having been used as a number, if it looks like one.
fn numeral(bytes: &[u8]) -> Value {
    let mut numeral = Str::from_bytes(bytes);
    if !number::parse(bytes).1 {
        return text(bytes);
    }
    numeral.mark_numified();
    Value::Str(numeral)
}
