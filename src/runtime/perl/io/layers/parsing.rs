//! Reading a list of layers, such as `:raw:encoding(UTF-16)`.

use std::rc::Rc;

use super::callback::LayerSpec;
use super::filters::Translation;
use super::{Change, Layer};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::channel::Content;
use crate::runtime::perl::text::transcoding::{Check, Codec};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, deref, methods, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

/// Everything that may follow a colon.
pub const NAMES: &[&str] =
    &["raw", "utf8", "bytes", "pop", "crlf", "unix", "perlio", "stdio", "mmap", "scalar", "encoding", "via"];

/// Whether text starts with a colon or with the name of a layer.
pub fn starts_list(text: &[u8]) -> bool {
    let word = text.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
    text.starts_with(b":") || NAMES.iter().any(|name| name.as_bytes() == word)
}

/// Gives nothing, after a warning, if a layer is unknown.
pub fn parse(host: &mut dyn Host, list: &Str) -> Flow<Option<Vec<Change>>> {
    let (list, mut changes) = (list.to_string(), Vec::new());
    let mut rest = list.as_str();
    loop {
        rest = rest.trim_start_matches(|next: char| next == ':' || next.is_whitespace());
        let (name, after) =
            rest.split_at(rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len()));
        let argument;
        (argument, rest) = match (name, after.chars().next(), after.split_once(')')) {
            ("", None, _) => return Ok(Some(changes)),
            ("", Some(stray), _) => {
                let quote = if stray == '\'' { '"' } else { '\'' };
                let message =
                    format!("Invalid separator character {quote}{stray}{quote} in PerlIO layer specification {rest}");
                return reject(host, libc::EINVAL, message);
            }
            (_, Some('('), Some((argument, after))) => (&argument[1..], after),
            (_, Some('('), None) => {
                return reject(host, libc::EINVAL, format!("Argument list not closed for PerlIO layer \"{rest}\""));
            }
            _ => ("", after),
        };
        let Some(change) = change_named(host, name, argument)? else { return Ok(None) };
        changes.push(change);
    }
}

fn change_named(host: &mut dyn Host, name: &str, argument: &str) -> Flow<Option<Change>> {
    Ok(Some(match name {
        "raw" => Change::Raw,
        "utf8" => Change::Carry(Content::Characters),
        "bytes" => Change::Carry(Content::Bytes),
        "pop" => Change::Pop,
        "crlf" => Change::Push(Layer::LineEnds),
        "unix" => Change::Push(Layer::Unix),
        "stdio" => Change::Push(Layer::Stdio),
        "scalar" => Change::Push(Layer::Variable),
        "perlio" | "mmap" => Change::Push(Layer::Buffer),
        "encoding" => return encoding(host, argument),
        "via" => return via(host, argument),
        "utf8_strict" => {
            host.require(&"PerlIO/utf8_strict.pm".into())?;
            Change::Drive(LayerSpec { name: "utf8_strict", label: None, subject: argument.into() })
        }
        _ => return reject(host, libc::ENOENT, format!("Unknown PerlIO layer \"{name}\"")),
    }))
}

fn encoding(host: &mut dyn Host, name: &str) -> Flow<Option<Change>> {
    host.require(&"PerlIO/encoding.pm".into())?;
    let find = Value::GlobRef(host.symbols.global("Encode::find_encoding"));
    let find = deref::code(host, &find)?;
    let encoding = host.call_scalar(&find, &[name.into()])?;
    let Some(class) = encoding.class() else {
        warnings::warn_by_default(host, Category::Io, format_args!("Cannot find encoding \"{name}\""))?;
        host.errno = libc::EINVAL;
        return Ok(None);
    };
    let fallback = host.symbols.global("PerlIO::encoding::fallback").scalar();
    let fallback = scalars::get(host, &fallback)?;
    if fallback.is_reference() {
        fail!(host, "PerlIO::encoding::fallback must be an integer");
    }
    let check = Check::from_bits_retain(convert::plain_number(&fallback).clamped()) | Check::STOP_AT_PARTIAL;
    let name = convert::plain_text(&methods::call_scalar(host, &encoding, "name", &[])?);
    let is_built_in = matches!(class.name.bytes(), b"Encode::XS" | b"Encode::utf8" | b"Encode::Unicode");
    Ok(Some(match Codec::named(&name.to_string()) {
        Some(codec) if is_built_in => Change::Push(Layer::Encoding(Rc::new(Translation { name, codec, check }))),
        _ => Change::Drive(LayerSpec { name: "encoding", label: Some(name), subject: encoding }),
    }))
}

fn via(host: &mut dyn Host, package: &str) -> Flow<Option<Change>> {
    host.require(&"PerlIO/via.pm".into())?;
    if package.is_empty() {
        return reject(host, libc::EINVAL, "No package specified".into());
    }
    let names = [format!("PerlIO::via::{package}"), package.into()].map(Str::from);
    let Some(class) = names.into_iter().find(|name| host.symbols.find_class(name).is_some()) else {
        return reject(host, libc::ENOSYS, format!("Cannot find package '{package}'"));
    };
    let package = host.symbols.class(&class);
    if methods::find(host, &package, &"PUSHED".into()).is_none() {
        host.errno = libc::ENOSYS;
        return Ok(None);
    }
    Ok(Some(Change::Drive(LayerSpec { name: "via", label: Some(class.clone()), subject: class.into() })))
}

fn reject<T>(host: &mut dyn Host, errno: i32, message: String) -> Flow<Option<T>> {
    warnings::warn(host, Category::Layer, message)?;
    host.errno = errno;
    Ok(None)
}
