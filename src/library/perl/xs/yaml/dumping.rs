//! Turns Perl's data into the emitter's events. What is referred to more than once gets an anchor.

use std::ffi::CString;

use hashbrown::HashMap;

use super::super::interface::foreign::c_string;
use super::super::interface::*;
use super::{DEEPEST, DOUBLE_QUOTED, LITERAL, PLAIN, SINGLE_QUOTED, TAG_PREFIX, boolean_class, is_on, option};
use crate::runtime::native_stack::with_room;
use crate::runtime::yaml::{Emitter, Event, Properties, Style};

#[derive(Clone, Copy)]
enum Sharing {
    Once,
    Shared,
    Anchored(usize),
}

struct Dumper<'a> {
    host: &'a mut dyn Host,
    emitter: Emitter,
    out: Str,
    /// By address. Holding the reference keeps the address from being used again.
    seen: HashMap<usize, (Value, Sharing)>,
    anchors: usize,
    depth: usize,
    boolean_class: Option<&'static str>,
    dumps_code: bool,
    quotes_numerals: bool,
}

pub fn dump(host: &mut dyn Host, documents: Rest) -> Flow<Str> {
    let indentation = convert::plain_number(&option(host, "Indent")?).clamped().clamp(2, 10) as i32;
    let mut dumper = Dumper {
        boolean_class: boolean_class(host)?,
        dumps_code: is_on(host, "UseCode")? || is_on(host, "DumpCode")?,
        quotes_numerals: is_on(host, "QuoteNumericStrings")?,
        host,
        emitter: Emitter::new(Style { indentation, width: 2, is_canonical: false }),
        out: Str::default(),
        seen: HashMap::new(),
        anchors: 0,
        depth: 0,
    };
    dumper.emit(&Event::StreamStart { encoding: 1 })?;
    for document in &documents.0 {
        (dumper.seen, dumper.anchors) = Default::default();
        dumper.find_shared(document)?;
        dumper.emit(&Event::DocumentStart { version: None, directives: Vec::new(), is_implicit: false })?;
        dumper.node(document)?;
        dumper.emit(&Event::DocumentEnd { is_implicit: true })?;
    }
    dumper.emit(&Event::StreamEnd).map(|()| dumper.out)
}

fn perl_tag(kind: &str, value: &Value) -> CString {
    let class = value.class().filter(|class| class.name != *"Regexp").map(|class| format!(":{}", class.name));
    c_string(format!("{TAG_PREFIX}perl/{kind}{}", class.unwrap_or_default()).as_bytes())
}

impl Dumper<'_> {
    fn emit(&mut self, event: &Event) -> Flow<()> {
        let written = self
            .emitter
            .emit(event)
            .map_err(|problem| errors::error(self.host, format_args!("YAML::XS Error: {problem}\n")))?;
        self.out.push_storage(&written);
        Ok(())
    }

    fn find_shared(&mut self, root: &Value) -> Flow<()> {
        let mut pending = vec![root.clone()];
        while let Some(value) = pending.pop() {
            let Some(address) = value.referent().map(|target| target.address()) else { continue };
            if let Some((_, sharing)) = self.seen.get_mut(&address) {
                *sharing = Sharing::Shared;
                continue;
            }
            let inside = match &value {
                Value::ArrayRef(array) => arrays::values(self.host, array)?,
                Value::HashRef(hash) => hashes::values(self.host, hash)?,
                Value::ScalarRef(cell) => vec![scalars::get(self.host, cell)?],
                _ => Vec::new(),
            };
            pending.extend(inside.into_iter().filter(Value::is_reference));
            self.seen.insert(address, (value, Sharing::Once));
        }
        Ok(())
    }

    fn node(&mut self, value: &Value) -> Flow<()> {
        let Some(address) = value.referent().map(|target| target.address()) else { return self.scalar(value, None) };
        let name = |number: usize| c_string(number.to_string().as_bytes());
        let is_collection = match value {
            Value::ScalarRef(cell) => value.class().is_none() || cell.raw().is_reference(),
            _ => matches!(value, Value::ArrayRef(_) | Value::HashRef(_)),
        };
        let sharing = if is_collection { self.seen.get_mut(&address).map(|(_, sharing)| sharing) } else { None };
        let anchor = match sharing {
            Some(&mut Sharing::Anchored(number)) => return self.emit(&Event::Alias(name(number))),
            Some(sharing @ Sharing::Shared) => {
                self.anchors += 1;
                *sharing = Sharing::Anchored(self.anchors);
                Some(name(self.anchors))
            }
            _ => None,
        };
        if self.depth > DEEPEST {
            fail!(self.host, "YAML::XS Error: nesting is too deep\n");
        }
        self.depth += 1;
        with_room(128 << 10, 2 << 20, || self.reference(value, anchor))?;
        self.depth -= 1;
        Ok(())
    }

    fn reference(&mut self, value: &Value, anchor: Option<CString>) -> Flow<()> {
        let start = |tag: Option<CString>| Properties { anchor, is_implicit: tag.is_none(), tag, style: 1 };
        let if_blessed = |kind| value.class().map(|_| perl_tag(kind, value));
        match value {
            Value::ArrayRef(array) => {
                self.emit(&Event::SequenceStart(start(if_blessed("array"))))?;
                arrays::values(self.host, array)?.iter().try_for_each(|item| self.node(item))?;
                self.emit(&Event::SequenceEnd)
            }
            Value::HashRef(hash) => self.mapping(hash, start(if_blessed("hash"))),
            Value::CodeRef(_) => {
                let source =
                    if self.dumps_code { self.convert("coderef2text", value)? } else { "{ \"DUMMY\" }".into() };
                let style = if self.dumps_code { LITERAL } else { SINGLE_QUOTED };
                self.text(&convert::plain_text(&source), Some(perl_tag("code", value)), style)
            }
            Value::ScalarRef(cell) => match scalars::get(self.host, cell)? {
                pattern @ Value::Pattern(_) => {
                    self.text(&convert::plain_text(&pattern), Some(perl_tag("regexp", value)), PLAIN)
                }
                truth
                    if value
                        .class()
                        .is_some_and(|class| self.boolean_class.is_some_and(|name| class.name == *name)) =>
                {
                    self.scalar(&convert::plain_truth(&truth).into(), None)
                }
                inner if value.class().is_some() && !inner.is_reference() => {
                    self.scalar(&inner, Some(perl_tag("scalar", value)))
                }
                inner => self.indirect(&inner, start(Some(perl_tag("ref", Value::UNDEF)))),
            },
            Value::GlobRef(glob) => {
                self.indirect(&Value::Glob(glob.clone()), start(Some(perl_tag("ref", Value::UNDEF))))
            }
            _ => self.text(&convert::plain_text(value), None, PLAIN),
        }
    }

    fn convert(&mut self, converter: &str, value: &Value) -> Flow<Value> {
        let converter = option(self.host, converter).and_then(|code| deref::code(self.host, &code))?;
        self.host.call_scalar(&converter, std::slice::from_ref(value))
    }

    fn indirect(&mut self, inner: &Value, properties: Properties) -> Flow<()> {
        self.emit(&Event::MappingStart(properties))?;
        self.text(&"=".into(), None, PLAIN)?;
        self.node(inner)?;
        self.emit(&Event::MappingEnd)
    }

    fn mapping(&mut self, hash: &Hash, properties: Properties) -> Flow<()> {
        let pairs = hashes::pairs(self.host, hash)?;
        let mut members: Vec<_> = pairs.chunks_exact(2).map(|pair| (convert::plain_text(&pair[0]), &pair[1])).collect();
        members.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        self.emit(&Event::MappingStart(properties))?;
        for (key, item) in members {
            self.scalar(&key.into(), None)?;
            self.node(item)?;
        }
        self.emit(&Event::MappingEnd)
    }

    fn scalar(&mut self, value: &Value, tag: Option<CString>) -> Flow<()> {
        let text = match value {
            Value::Undef => return self.text(&"~".into(), tag, PLAIN),
            Value::True => return self.text(&"true".into(), tag, PLAIN),
            Value::False => return self.text(&"false".into(), tag, PLAIN),
            Value::Glob(_) => {
                let slots = self.convert("glob2hash", value).and_then(|slots| deref::hash(self.host, &slots))?;
                return self.mapping(
                    &slots,
                    Properties { tag: Some(perl_tag("glob", value)), style: 1, ..Properties::default() },
                );
            }
            _ => convert::plain_text(value),
        };
        let is_numeral = self.quotes_numerals
            && matches!(value, Value::Str(text) if !text.is_numified())
            && convert::looks_like_number(value);
        let style = match text.bytes() {
            b"" | b"~" | b"true" | b"false" | b"null" => SINGLE_QUOTED,
            _ if is_numeral => SINGLE_QUOTED,
            bytes if bytes.contains(&b'\n') => {
                if bytes.len() > 30 {
                    LITERAL
                } else {
                    DOUBLE_QUOTED
                }
            }
            _ => PLAIN,
        };
        self.text(&text, tag, style)
    }

    fn text(&mut self, text: &Str, tag: Option<CString>, style: u32) -> Flow<()> {
        let is_implicit = tag.is_none();
        let properties = Properties { anchor: None, tag, is_implicit, style };
        self.emit(&Event::Scalar { value: text.encoded().into(), properties, is_implicit_if_quoted: is_implicit })
    }
}
