//! Finding the source that `require` and `do` ask for: in the folders of `@INC`, or from its hooks.

use super::overload;
use std::path::{Path, PathBuf};

use super::errors::fail;
use super::io::Handle;
use super::io::input;
use super::specials::VERSION;
use super::system::errno::{self, OrErrno};
use super::system::{os_text, path_of};
use super::warnings::Category;
use super::{arrays, convert, deref, hashes, methods, scalars, warnings};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Code, Scalar, Str, Value};

pub struct Found {
    /// What messages call the file.
    pub path: Str,
    /// What `%INC` records.
    pub origin: Value,
    pub text: Str,
}

/// Where `%INC` and messages say that the built-in modules are.
pub const BUILT_IN_FOLDER: &str = "/perlite/";

pub fn is_built_in(path: &Str) -> bool {
    path.bytes().starts_with(BUILT_IN_FOLDER.as_bytes())
}

/// Where systems keep Perl's library, most local first. `*` stands for a version.
const LAYOUTS: &[&[&str]] = &[
    // Debian
    &[
        "/etc/perl",
        "/usr/local/share/perl/*",
        "/usr/lib/ARCH/perl5/*",
        "/usr/share/perl5",
        "/usr/lib/ARCH/perl/*",
        "/usr/share/perl/*",
    ],
    &["/usr/share/perl5", "/usr/lib/ARCH/perl-base"],
    // Arch and Alpine
    &[
        "/usr/share/perl5/site_perl",
        "/usr/share/perl5/vendor_perl",
        "/usr/lib/perl5/*/core_perl",
        "/usr/lib/perl5/core_perl",
        "/usr/share/perl5/core_perl",
    ],
    // Fedora
    &[
        "/usr/local/share/perl5/*",
        "/usr/lib64/perl5/vendor_perl",
        "/usr/share/perl5/vendor_perl",
        "/usr/lib64/perl5",
        "/usr/share/perl5",
    ],
    // Built from source
    &["/usr/local/lib/perl5/site_perl/*", "/usr/local/lib/perl5/*"],
    // Homebrew
    &["/opt/homebrew/lib/perl5/site_perl/*", "/opt/homebrew/opt/perl/lib/perl5/*"],
    &["/usr/local/lib/perl5/site_perl/*", "/usr/local/opt/perl/lib/perl5/*"],
    // macOS
    &["/Library/Perl/*", "/System/Library/Perl/Extras/*", "/System/Library/Perl/*"],
];

/// The versions that a pattern's `*` can stand for, the newest last. Of `5.36.0` and `5.36`, the shorter counts as newer.
fn versions_for(pattern: &str) -> Vec<String> {
    let entries = pattern.split_once('*').and_then(|(parent, _)| Path::new(parent).read_dir().ok());
    let names = entries.into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut versions: Vec<String> = names.filter(|name| name.starts_with("5.")).collect();
    versions.sort_by_key(|name| (name.split('.').nth(1).map(str::to_owned), name.len() <= "5.36".len(), name.clone()));
    versions
}

/// The folder that a pattern stands for, with the newest version of Perl that it has.
fn locate(pattern: &str) -> Option<PathBuf> {
    let pattern = pattern.replace("ARCH", &format!("{}-linux-gnu", std::env::consts::ARCH));
    let path = if pattern.contains('*') { pattern.replace('*', versions_for(&pattern).last()?) } else { pattern };
    Some(PathBuf::from(path)).filter(|path| path.is_dir())
}

/// The layout of the installed Perl, if there is one. Its last folder is the one with `strict.pm`.
fn installed_layout() -> Option<&'static [&'static str]> {
    let has_library = |last: &&str| locate(last).is_some_and(|last| last.join("strict.pm").exists());
    LAYOUTS.iter().copied().find(|layout| layout.last().is_some_and(has_library))
}

pub fn installed_folders() -> Vec<Str> {
    installed_layout().into_iter().flatten().filter_map(|pattern| locate(pattern)).map(os_text).collect()
}

/// Whether the file came with the installed Perl or with the system, whose programs were written for that Perl.
pub fn is_installed(path: &Str) -> bool {
    path.bytes().starts_with(b"/usr/")
        || installed_folders().iter().any(|folder| path.bytes().starts_with(folder.bytes()))
}

/// The folder for the modules that the machine's owner installs, which need not exist yet.
pub fn site_folder() -> PathBuf {
    let layout = installed_layout().unwrap_or(LAYOUTS[0]);
    let pattern = layout.iter().find(|pattern| !pattern.starts_with("/etc")).unwrap_or(&layout[0]);
    let installed = versions_for(layout[layout.len() - 1]).into_iter().rfind(|name| name.len() > "5.36".len());
    let version = installed.unwrap_or_else(|| VERSION.map(|part| part.to_string()).join("."));
    locate(pattern).unwrap_or_else(|| pattern.replace('*', &version).into())
}

/// Looks in `@INC`, where only hooks count if `name` says for itself where the file is. On failure `$!` says why.
/// Hooks are asked for `request`, which `name` is the text of.
pub fn find(host: &mut dyn Host, name: &Str, request: &Value) -> Flow<Option<Found>> {
    host.errno = libc::ENOENT;
    if let Some(nul) = name.bytes().iter().position(|byte| *byte == 0) {
        let (before, after, function) = (name.slice(0..nul), name.slice(nul + 1..name.len()), host.operation());
        let function = if function == *"require" { "require" } else { "do" };
        let message = format!("Invalid \\0 character in pathname for {function}: {before}\\0{after}");
        return warnings::warn(host, Category::Syscalls, message).map(|()| None);
    }
    if is_explicit(name)
        && let found = read(host, name.clone())
        && (found.is_some() || host.errno == libc::EACCES)
    {
        return Ok(found);
    }
    let mut index = 0;
    // A hook may change the list while it is searched, and where the search goes on.
    while let include = host.globals.include.array()
        && index < arrays::length(host, &include)? as i64
    {
        let place = arrays::fetch(host, &include, index)?;
        let found = match is_hook(host, &place) {
            true => with_index(host, &mut index, |host| ask_hook(host, &place, name, request))?,
            false if is_explicit(name) => None,
            false
                if let Some(class) = place.class()
                    && overload::overloading_class(host, &place).is_none() =>
            {
                fail!(
                    host,
                    "Can't locate object method \"INC\", nor \"INCDIR\" nor string overload via package \"{}\" in object hook in @INC",
                    class.name
                )
            }
            false => look_in(host, &place, name)?,
        };
        if found.is_some() || host.errno == libc::EACCES {
            return Ok(found);
        }
        index += 1;
    }
    Ok(None)
}

/// Runs a hook with its place in the list in `$INC`, which it may change.
fn with_index<T>(host: &mut dyn Host, index: &mut i64, hook: impl FnOnce(&mut dyn Host) -> Flow<T>) -> Flow<T> {
    let own = Scalar::holding((*index).into());
    let outer = host.globals.include.replace_scalar(own.clone());
    let outcome = hook(host);
    host.globals.include.replace_scalar(outer);
    let changed = scalars::get(host, &own)?;
    *index = if convert::looks_like_number(&changed) {
        convert::plain_number(&changed).clamped().clamp(-1, i64::MAX - 1)
    } else {
        -1
    };
    outcome
}

/// What the hooks that a program has put ahead of the installed library have for a built-in module.
pub fn find_by_hook(host: &mut dyn Host, name: &Str) -> Flow<Option<Found>> {
    let include = host.globals.include.array();
    let places = arrays::values(host, &include)?;
    let last_folder = places.iter().rposition(|place| !place.is_reference()).unwrap_or(places.len());
    for place in &places[..last_folder] {
        if is_hook(host, place)
            && let Some(found) = ask_hook(host, place, name, &name.into())?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn look_in(host: &mut dyn Host, folder: &Value, name: &Str) -> Flow<Option<Found>> {
    let mut path = convert::text(host, folder)?;
    super::taint::check(host, "require")?;
    if !super::system::is_free_of_nul(host, &path, "@INC entry")? {
        return Ok(None);
    }
    path.push_str(if path.bytes().ends_with(b"/") { "" } else { "/" });
    path.push(name);
    let path = if path.bytes().starts_with(b"./") { path.slice(2..path.len()) } else { path };
    // A module's `.pmc` file stands in for it, under its name.
    let precompiled = path.bytes().ends_with(b".pm").then(|| std::fs::read(path_of(&path).with_extension("pmc")).ok());
    Ok(match precompiled.flatten() {
        Some(bytes) => Some(Found { origin: path.clone().into(), path, text: Str::from_bytes(&bytes) }),
        None => read(host, path),
    })
}

fn is_hook(host: &mut dyn Host, place: &Value) -> bool {
    match place.class() {
        Some(_) => {
            matches!(place, Value::CodeRef(_)) || ["INC", "INCDIR"].iter().any(|name| methods::can(host, place, name))
        }
        None => matches!(place, Value::CodeRef(_) | Value::ArrayRef(_)),
    }
}

/// A hook answers with any of: a reference to some text, a handle, and a sub that filters or makes lines.
fn ask_hook(host: &mut dyn Host, hook: &Value, name: &Str, request: &Value) -> Flow<Option<Found>> {
    if !methods::can(host, hook, "INC") && methods::can(host, hook, "INCDIR") {
        let folders = methods::call(host, hook, "INCDIR", std::slice::from_ref(request), Want::List)?;
        return folders.iter().find_map(|folder| look_in(host, folder, name).transpose()).transpose();
    }
    let answer = if methods::can(host, hook, "INC") {
        methods::call(host, hook, "INC", std::slice::from_ref(request), Want::List)?
    } else {
        let code = if let Value::ArrayRef(list) = hook { arrays::fetch(host, list, 0)? } else { hook.clone() };
        let code = deref::code(host, &code)?;
        host.call(&code, &[hook.clone(), request.clone()], Want::List)?
    };
    let mut answer = answer.into_iter().peekable();
    let prefix = answer.next_if(|item| convert::reference_type(item) == Some("SCALAR"));
    let handle = answer.next_if(|item| super::globs::held_by(item).is_some());
    let filter = answer.next_if(|item| matches!(item, Value::CodeRef(_)));
    if prefix.is_none() && handle.is_none() && filter.is_none() {
        return Ok(None);
    }
    let mut text = Str::default();
    if let Some(Value::ScalarRef(prefix)) = prefix {
        convert::append(host, &mut text, &Value::Alias(prefix))?;
    }
    let handle = handle.map(|handle| Handle::of(host, &handle)).transpose()?;
    let mut lines = handle.map_or(Ok(Vec::new()), |handle| input::all_records(host, &handle, input::Names::Literal))?;
    if let Some(Value::CodeRef(filter)) = filter {
        lines = filter_lines(host, &filter, &std::iter::once(0.into()).chain(answer).collect::<Vec<_>>(), lines)?;
    }
    text.push(&convert::join(host, &Str::default(), &lines)?);
    let loaded = host.globals.include.hash();
    let recorded = Some(hashes::fetch(host, &loaded, &name.into())?).filter(Value::is_defined);
    let made_up = || format!("/loader/0x{:x}/{name}", hook.referent().map_or(0, |header| header.address())).into();
    let path = recorded.as_ref().map_or_else(made_up, convert::plain_text);
    Ok(Some(Found { path, origin: recorded.unwrap_or_else(|| hook.clone()), text: Str::from_bytes(text.bytes()) }))
}

/// Calls `filter` with each line in `$_`, and then with none, until it returns false.
fn filter_lines(host: &mut dyn Host, filter: &Code, arguments: &[Value], lines: Vec<Value>) -> Flow<Vec<Value>> {
    let (mut lines, mut filtered, has_source) = (lines.iter().cloned(), Vec::new(), !lines.is_empty());
    loop {
        let given = lines.next();
        let (is_exhausted, line) = (has_source && given.is_none(), Scalar::holding(given.unwrap_or_else(|| "".into())));
        let outer = host.globals.topic.replace_scalar(line.clone());
        let goes_on = host.call_scalar(filter, arguments);
        host.globals.topic.replace_scalar(outer);
        let line = Some(scalars::get(host, &line)?).filter(|line| !convert::plain_text(line).is_empty());
        let is_done = !convert::plain_truth(&goes_on?) && lines.len() == 0 || is_exhausted && line.is_none();
        filtered.extend(line);
        if is_done {
            return Ok(filtered);
        }
    }
}

fn is_explicit(name: &Str) -> bool {
    ["/", "./", "../"].iter().any(|start| name.bytes().starts_with(start.as_bytes()))
}

fn read(host: &mut dyn Host, path: Str) -> Option<Found> {
    let bytes = std::fs::read(path_of(&path)).or_errno(host)?;
    host.errno = 0;
    Some(Found { origin: path.clone().into(), path, text: crate::runtime::sources::text_of_file(&bytes) })
}

pub fn not_found<T>(host: &mut dyn Host, name: &Str) -> Flow<T> {
    if host.errno == libc::EACCES {
        fail!(host, "Can't locate {name}:   {name}: {}", errno::message(libc::EACCES));
    }
    if name.bytes().contains(&0) {
        fail!(host, "Can't locate {}:   {}", name.to_string().replace('\0', "\\0"), errno::message(libc::ENOENT));
    }
    if is_explicit(name) {
        fail!(host, "Can't locate {name}");
    }
    let advice = advice_for(&String::from_utf8_lossy(name.bytes()));
    let include = host.globals.include.array();
    let folders = arrays::values(host, &include)?;
    let folders = convert::join(host, &" ".into(), &folders)?;
    let has_no_library = advice.contains("module") && installed_folders().is_empty();
    let remedy =
        if has_no_library { " (no Perl library is installed: name its folder with -I or PERL5LIB)" } else { "" };
    fail!(host, "Can't locate {name} in @INC{advice}{remedy} (@INC contains: {folders})")
}

fn advice_for(missing_file: &str) -> String {
    let is_module = |stem: &str| {
        let is_word = |part: &str| !part.is_empty() && part.chars().all(|next| next == '_' || next.is_alphanumeric());
        stem.split('/').all(is_word) && !stem.starts_with(|first: char| first.is_numeric())
    };
    match missing_file.rsplit_once('.') {
        Some((stem, "pm")) if is_module(stem) => {
            format!(" (you may need to install the {} module)", stem.replace('/', "::"))
        }
        Some((_, "h")) => " (change .h to .ph maybe?) (did you run h2ph?)".into(),
        Some((_, "ph")) => " (did you run h2ph?)".into(),
        _ => String::new(),
    }
}
