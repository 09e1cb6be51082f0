//! How a stream is opened: reading a mode such as `"r+b:utf-16le:utf-8"`, or flags, with the options beside it.

use bitflags::bitflags;

use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, raise};
use crate::runtime::stream::{Filter, InputState, Run};
use crate::value::Value;
use crate::value::ruby::{Encoded, Encoding, Map, Symbol, sym};

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Mode: u16 {
        const READABLE = 1;
        const WRITABLE = 1 << 1;
        const APPENDS = 1 << 2;
        const BINARY = 1 << 3;
        const TEXT = 1 << 4;
        /// A byte order mark at the start decides the encoding.
        const READS_MARK = 1 << 5;
        /// The descriptor is left open.
        const BORROWED = 1 << 6;
    }
}

/// Without an external encoding, a stream follows the default. With an internal one, it converts what it reads.
#[derive(Clone, Copy, Default)]
pub struct Encodings {
    pub external: Option<Encoding>,
    pub internal: Option<Encoding>,
}

pub struct Opening {
    /// For `open(2)`. Absent if no mode was given.
    pub flags: Option<i32>,
    pub mode: Mode,
    pub encodings: Encodings,
    /// Whether the encodings were asked for, and are not the defaults.
    pub names_encoding: bool,
    pub conversion: Value,
}

/// The options of a call, of which those that are `nil` count as absent.
#[derive(Default)]
pub struct Options(Option<Map>);

impl Options {
    pub fn of(ruby: &mut Ruby, value: &Value) -> Flow<Options> {
        Ok(Options(if value.is_nil() { None } else { Some(ruby.map(value)?) }))
    }

    fn raw(&self, name: Symbol) -> Option<Value> {
        self.0.as_ref()?.keyword(name)
    }

    pub fn get(&self, name: Symbol) -> Option<Value> {
        self.raw(name).filter(|value| !value.is_nil())
    }

    /// Those that are for `String#encode`, or `nil` if there are none. They are checked now, by trying them.
    pub fn conversion(&self, ruby: &mut Ruby) -> Flow<Value> {
        const NAMES: [&str; 10] = [
            "invalid",
            "undef",
            "replace",
            "fallback",
            "xml",
            "newline",
            "crlf_newline",
            "cr_newline",
            "lf_newline",
            "universal_newline",
        ];
        if self.0.as_ref().is_none_or(|options| options.count() == 0) {
            return Ok(Value::Undef);
        }
        let given: Vec<_> = NAMES
            .map(Symbol::new)
            .into_iter()
            .filter_map(|name| Some((name, self.get(name).filter(Value::is_truthy)?)))
            .collect();
        if given.is_empty() {
            return Ok(Value::Undef);
        }
        let options = Map::of_keywords(given.into_iter()).into();
        convert(ruby, Encoded::utf8(""), Encoding::UTF_8, &options).map(|_| options)
    }
}

pub fn convert(ruby: &mut Ruby, text: Encoded, to: Encoding, options: &Value) -> Flow<Encoded> {
    use crate::runtime::ruby::{Call, Outcome};
    let (text, arguments) = (text.into_value(), [ruby.encoding_object(to)?, options.clone()]);
    let has_keywords = !options.is_nil();
    let call = Call { has_keywords, ..Call::on(&text, &arguments[..1 + usize::from(has_keywords)]) };
    let converted = ruby.send_call(sym!("encode"), &call)?;
    ruby.encoded(&converted)
}

impl Encodings {
    /// Fills in the defaults. `internal` is `Some(None)` where the program has asked for no conversion.
    pub fn resolve(ruby: &Ruby, external: Option<Encoding>, internal: Option<Option<Encoding>>) -> Encodings {
        let actual = external.unwrap_or(ruby.encodings.external.get());
        match internal.unwrap_or(ruby.encodings.internal.get()) {
            _ if actual == Encoding::BINARY => Encodings { external, internal: None },
            Some(internal) if internal != actual => Encodings { external: Some(actual), internal: Some(internal) },
            Some(_) => Encodings { external: Some(actual), internal: None },
            None => Encodings { external, internal: None },
        }
    }

    /// Reads `EXTERNAL`, `EXTERNAL:INTERNAL` or `BOM|EXTERNAL`, or an `Encoding`.
    pub fn parse(ruby: &mut Ruby, given: &Value, mode: &mut Mode) -> Flow<Encodings> {
        let Some(text) = ruby.try_convert(given, ruby.core.string, sym!("to_str"))? else {
            let external = ruby.encoding(given)?;
            return Ok(Encodings::resolve(ruby, Some(external), None));
        };
        let text = ruby.encoded(&text)?.lossy().into_owned();
        Encodings::parse_text(ruby, &text, mode)
    }

    fn parse_text(ruby: &mut Ruby, text: &str, mode: &mut Mode) -> Flow<Encodings> {
        let (mut external, internal) = text.split_once(':').map_or((text, None), |(first, last)| (first, Some(last)));
        if let Some((_, name)) = external.split_at_checked(4).filter(|(start, _)| start.eq_ignore_ascii_case("bom|")) {
            external = name;
            mode.set(Mode::READS_MARK, name.to_ascii_lowercase().starts_with("utf"));
            if !mode.contains(Mode::READS_MARK) {
                ruby.warn(&format!("BOM with non-UTF encoding {name} is nonsense"))?;
            }
        }
        let external = named(ruby, external)?;
        let internal = match internal {
            Some("-") => Some(None),
            Some(name) => named(ruby, name)?.map(Some),
            None => None,
        };
        Ok(Encodings::resolve(ruby, external, internal))
    }

    /// An internal encoding that is given apart from the external one.
    pub fn internal_in(ruby: &mut Ruby, given: &Value) -> Flow<Option<Encoding>> {
        match given {
            Value::Undef => Ok(None),
            Value::Text(name) if name.content().bytes() == b"-" => Ok(None),
            _ => ruby.encoding(given).map(Some),
        }
    }

    fn from_options(ruby: &mut Ruby, options: &Options, mode: &mut Mode) -> Flow<Option<Encodings>> {
        let (external, internal) = (options.get(sym!("external_encoding")), options.raw(sym!("internal_encoding")));
        let both = options.get(sym!("encoding"));
        if external.is_none() && internal.is_none() {
            return both.map(|both| Encodings::parse(ruby, &both, mode)).transpose();
        }
        if let Some(both) = both {
            let (name, used) = (ruby.text_of(&both)?, if external.is_some() { "external" } else { "internal" });
            let name = String::from_utf8_lossy(name.bytes());
            ruby.warn(&format!("Ignoring encoding parameter '{name}': {used}_encoding is used"))?;
        }
        let external = external.map(|name| ruby.encoding(&name)).transpose()?;
        let internal = internal.map(|name| Encodings::internal_in(ruby, &name)).transpose()?;
        Ok(Some(Encodings::resolve(ruby, external, internal)))
    }

    pub fn check(self, ruby: &mut Ruby, mode: Mode, conversion: &Value) -> Flow<()> {
        let is_incompatible = self.internal.is_none() && self.external.is_some_and(|it| !it.is_ascii_compatible());
        if is_incompatible && mode.contains(Mode::READABLE) && !mode.contains(Mode::BINARY) {
            raise!(ruby, Argument, "ASCII incompatible encoding needs binmode");
        }
        let is_for_lines =
            |(name, _): &(Value, Value)| name.symbol_name().is_some_and(|name| name.ends_with("newline"));
        if mode.contains(Mode::BINARY)
            && matches!(conversion, Value::Map(options) if options.entries().iter().any(is_for_lines))
        {
            raise!(ruby, Argument, "newline decorator with binary mode");
        }
        Ok(())
    }
}

fn named(ruby: &mut Ruby, name: &str) -> Flow<Option<Encoding>> {
    let found = ruby.encoding_named(name.as_bytes());
    if found.is_none() {
        ruby.warn(&format!("Unsupported encoding {name} ignored"))?;
    }
    Ok(found)
}

impl Mode {
    pub fn of_flags(flags: i32) -> Mode {
        let access = match flags & libc::O_ACCMODE {
            libc::O_RDONLY => Mode::READABLE,
            libc::O_WRONLY => Mode::WRITABLE,
            _ => Mode::READABLE | Mode::WRITABLE,
        };
        if flags & libc::O_APPEND == 0 { access } else { access | Mode::APPENDS }
    }
}

/// The flags for letters such as `w+x`, and whether they say binary or text.
fn read_letters(letters: &str) -> Option<(i32, Mode)> {
    let (mut flags, mut kind) = match letters.bytes().next()? {
        b'r' => (libc::O_RDONLY, Mode::empty()),
        b'w' => (libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, Mode::empty()),
        b'a' => (libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND, Mode::empty()),
        _ => return None,
    };
    for letter in letters.bytes().skip(1) {
        match letter {
            b'+' => flags = flags & !libc::O_ACCMODE | libc::O_RDWR,
            b'b' => kind |= Mode::BINARY,
            b't' => kind |= Mode::TEXT,
            b'x' if letters.starts_with('w') => flags |= libc::O_EXCL,
            _ => return None,
        }
    }
    (kind != Mode::BINARY | Mode::TEXT).then_some((flags, kind))
}

impl Opening {
    pub fn parse(ruby: &mut Ruby, given: &Value, options: &Options) -> Flow<Opening> {
        let given = match (given, options.get(sym!("mode"))) {
            (Value::Undef, mode) => mode.unwrap_or_default(),
            (_, Some(_)) => raise!(ruby, Argument, "mode specified twice"),
            (_, None) => given.clone(),
        };
        let (mut flags, mut mode, in_mode) = read_mode(ruby, &given)?;
        if let Some(more) = options.get(sym!("flags")) {
            flags = Some(flags.unwrap_or(libc::O_RDONLY) | ruby.integer(&more)? as i32);
        }
        mode |= Mode::of_flags(flags.unwrap_or(libc::O_RDONLY)) | kind_in(ruby, options, mode)?;
        let in_options = Encodings::from_options(ruby, options, &mut mode)?;
        let names_encoding = in_mode.or(in_options).is_some() || mode.contains(Mode::BINARY);
        let encodings = match (in_mode, in_options) {
            (Some(_), Some(_)) => raise!(ruby, Argument, "encoding specified twice"),
            (Some(encodings), None) | (None, Some(encodings)) => encodings,
            (None, None) => Encodings::resolve(ruby, mode.contains(Mode::BINARY).then_some(Encoding::BINARY), None),
        };
        let conversion = options.conversion(ruby)?;
        encodings.check(ruby, mode, &conversion)?;
        let is_universal = options.get(sym!("universal_newline")).is_some_and(|it| it.is_truthy())
            || options.get(sym!("newline")).is_some_and(|it| it.is_same(&sym!("universal").into()));
        mode.set(Mode::TEXT, is_universal || mode.contains(Mode::TEXT));
        Ok(Opening { flags, mode, encodings, names_encoding, conversion })
    }
}

fn read_mode(ruby: &mut Ruby, given: &Value) -> Flow<(Option<i32>, Mode, Option<Encodings>)> {
    if given.is_nil() {
        return Ok((None, Mode::empty(), None));
    }
    if !matches!(given, Value::Text(_))
        && let Some(flags) = ruby.try_convert(given, ruby.core.integer, sym!("to_int"))?
    {
        return Ok((Some(ruby.integer(&flags)? as i32), Mode::empty(), None));
    }
    let text = ruby.encoded(given)?.lossy().into_owned();
    let (letters, names) =
        text.split_once(':').map_or((text.as_str(), None), |(letters, names)| (letters, Some(names)));
    let Some((flags, mut mode)) = read_letters(letters) else { raise!(ruby, Argument, "invalid access mode {text}") };
    let encodings = names.map(|names| Encodings::parse_text(ruby, names, &mut mode)).transpose()?;
    Ok((Some(flags), mode, encodings))
}

/// What the options `binmode` and `textmode` add to a mode.
fn kind_in(ruby: &mut Ruby, options: &Options, mode: Mode) -> Flow<Mode> {
    let mut kind = Mode::empty();
    for (name, flag) in [(sym!("textmode"), Mode::TEXT), (sym!("binmode"), Mode::BINARY)] {
        let Some(is_on) = options.get(name) else { continue };
        if mode.contains(flag) {
            raise!(ruby, Argument, "{name} specified twice");
        }
        kind.set(flag, is_on.is_truthy());
        if mode.intersects(Mode::TEXT | Mode::BINARY) || kind == Mode::TEXT | Mode::BINARY {
            raise!(ruby, Argument, "both textmode and binmode specified");
        }
    }
    Ok(kind)
}

/// Text mode: reading gives `\n` for `\r\n` and for `\r`.
pub struct UniversalNewlines;

impl Filter for UniversalNewlines {
    /// A run is one line end, or text with no `\r`.
    fn decode(&mut self, bytes: &[u8], supply: InputState, out: &mut Vec<u8>) -> usize {
        let (decoded, used) = match bytes {
            b"\r" if supply == InputState::Continues => return 0,
            [b'\r', b'\n', ..] => (&b"\n"[..], 2),
            [b'\r', ..] => (&b"\n"[..], 1),
            _ => {
                let length = memchr::memchr(b'\r', bytes).unwrap_or(bytes.len());
                (&bytes[..length], length)
            }
        };
        out.extend(decoded);
        used
    }

    fn measure(&self, run: &[u8], limit: usize) -> Run {
        match run {
            [b'\r', ..] if limit > 0 => Run { source: run.len(), decoded: 1 },
            _ => Run { source: limit.min(run.len()), decoded: limit.min(run.len()) },
        }
    }

    fn encode(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        out.extend(bytes);
    }
}
