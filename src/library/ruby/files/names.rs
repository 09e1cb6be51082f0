//! The methods of `File` that take paths apart and put them together.

use super::glob::{self, Flags};
use crate::library::ruby::paths::{self, Name};
use crate::runtime::Flow;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, sym};

methods! { NAMES = |ruby, class: &Value, call|
    "path" (name: Name) => name.0;
    "basename" (name: Name, suffix: Option<Encoded>) => {
        let base = basename(name.0.bytes());
        name.0.alike(suffix.map_or(base, |suffix| without_suffix(base, suffix.bytes())))
    };
    "dirname" (name: Name, levels: Option<i64>) => {
        let levels = levels.unwrap_or(1);
        if levels < 0 {
            raise!(ruby, Argument, "negative level: {levels}");
        }
        name.0.alike((0..levels.min(name.0.len() as i64 + 1)).fold(name.0.bytes(), |path, _| dirname(path)))
    };
    "extname" (name: Name) => name.0.alike(extension(basename(name.0.bytes())));
    "split" (name: Name) => (name.0.alike(dirname(name.0.bytes())), name.0.alike(basename(name.0.bytes())));
    "join" (parts: &[Value]) => join(ruby, parts)?;
    "absolute_path?" (name: Name) => name.is_absolute();
    "absolute_path" (name: Name, base: Option<&Value>) => {
        let base = base.filter(|base| !base.is_nil()).map(|base| paths::encoded(ruby, base).map(Name)).transpose()?;
        name.alike(paths::absolute(ruby, &name, base.as_deref())?)
    };
    "expand_path" (name: Name, base: Option<&Value>) => {
        let base = base.filter(|base| !base.is_nil()).map(|base| paths::text(ruby, base)).transpose()?;
        let base = base.map(|base| paths::expanded(ruby, &base, None)).transpose()?;
        name.alike(paths::expanded(ruby, name.0.storage(), base.as_deref())?)
    };
    "fnmatch fnmatch?" (pattern: Encoded, name: Name, flags: Option<i64>) => {
        glob::matches(pattern.bytes(), name.0.bytes(), Flags::from_bits_truncate(flags.unwrap_or(0) as u32))
    };
}

fn without_final_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|byte| *byte != b'/').map_or(0, |last| last + 1)]
}

fn without_first_slashes(path: &[u8]) -> &[u8] {
    &path[path.iter().position(|byte| *byte != b'/').unwrap_or(path.len())..]
}

fn basename(path: &[u8]) -> &[u8] {
    match without_final_slashes(path) {
        [] => &path[..path.len().min(1)],
        trimmed => &trimmed[memchr::memrchr(b'/', trimmed).map_or(0, |slash| slash + 1)..],
    }
}

fn dirname(path: &[u8]) -> &[u8] {
    // Several slashes at the start count as one.
    let path = &path[(path.len() - without_first_slashes(path).len()).saturating_sub(1)..];
    let trimmed = without_final_slashes(path);
    match without_final_slashes(&trimmed[..memchr::memrchr(b'/', trimmed).unwrap_or(0)]) {
        [] if path.starts_with(b"/") => b"/",
        [] => b".",
        folder => folder,
    }
}

/// Dots at the start of a name are part of it.
fn extension(base: &[u8]) -> &[u8] {
    let named = &base[base.iter().position(|byte| *byte != b'.').unwrap_or(base.len())..];
    &named[memchr::memrchr(b'.', named).unwrap_or(named.len())..]
}

fn without_suffix<'a>(base: &'a [u8], suffix: &[u8]) -> &'a [u8] {
    let stem = match suffix {
        b".*" => base.strip_suffix(extension(base)),
        [mark, b'*'] => memchr::memrchr(*mark, base).map(|at| &base[..at]),
        _ => base.strip_suffix(suffix),
    };
    stem.filter(|stem| !stem.is_empty()).unwrap_or(base)
}

fn join(ruby: &mut Ruby, parts: &[Value]) -> Flow<Encoded> {
    let mut joined: Option<Encoded> = None;
    for part in parts {
        let part = match part {
            Value::ArrayRef(inner) => {
                let inner =
                    ruby.unless_recursive(sym!("join"), [part, Value::UNDEF], |ruby| join(ruby, &inner.to_vec()))?;
                let Some(inner) = inner else { raise!(ruby, Argument, "recursive array") };
                inner
            }
            Value::Text(text) if text.content().bytes().contains(&0) => {
                raise!(ruby, Argument, "string contains null byte")
            }
            _ => paths::encoded(ruby, part)?,
        };
        let Some(path) = &mut joined else {
            joined = Some(part);
            continue;
        };
        if part.bytes().starts_with(b"/") {
            *path = path.alike(without_final_slashes(path.bytes()));
        } else if !path.bytes().ends_with(b"/") {
            path.push_bytes(b"/");
        }
        ruby.join(path, &part)?;
    }
    Ok(joined.unwrap_or_else(|| Encoded::ascii("")))
}
