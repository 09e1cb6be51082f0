//! `require` and `load`: finding a feature, and running it once.
//!
//! A name is looked for in `$LOAD_PATH`, then in an installed Ruby's library, then in its gems. Those folders join
//! `$LOAD_PATH` only when a search first needs them, so a program that requires nothing never looks for them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

use super::installation::{self, Installation};
use super::loading::{BuiltIn, CORE, EXTENSIONS, STAND_INS};
use super::{paths, threads};
use crate::runtime::process::{os_text, path_of};
use crate::runtime::ruby::{Binding, Error, Features, Origin, Outcome, Ruby, Script, characters, methods, raise};
use crate::runtime::{Flow, Unwind, sources};
use crate::value::ruby::{Symbol, sym};
use crate::value::{Array, Str, Value};

pub const CORE_PREFIX: &str = "perlite/";

/// The features that CRuby has loaded before a program starts.
const PRELOADED: &[&str] =
    &["complex", "enumerator", "fiber", "io/wait", "pathname", "rational", "ruby2_keywords", "set", "thread"];

/// CRuby's extensions that are not built in, so that an error can say so with no Ruby installed.
const ABSENT_EXTENSIONS: &[&str] =
    &["continuation", "coverage", "fiddle", "nkf", "objspace", "openssl", "prism", "pty", "ripper", "syslog"];

#[derive(Default)]
struct Loader {
    /// The addresses of the built-in files that have been run.
    built_ins: HashSet<usize>,
    /// The files that are being required, each with the thread that runs it.
    in_progress: HashMap<PathBuf, threads::Id>,
    /// The entry of `$LOADED_FEATURES` for each real path, so that a second way to a file does not load it again.
    entries: HashMap<PathBuf, PathBuf>,
    has_added_library: bool,
    /// What the relative name of a running file is relative to, once that is no longer the current folder.
    starting_folder: Option<PathBuf>,
}

enum Found {
    File(PathBuf),
    BuiltIn(&'static BuiltIn),
    Loaded,
}

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "require" (name: &Value) => paths::text(ruby, name).and_then(|name| require(ruby, &name))?;
    "require_relative" (name: &Value) => {
        let name = paths::text(ruby, name)?;
        let Some(folder) = calling_folder(ruby) else { raise!(ruby, Load, "cannot infer basepath") };
        require(ruby, &os_text(paths::normalized(&folder.join(path_of(&name)))))?
    };
    "load" (name: &Value, wrapper: Option<&Value>) => {
        let name = paths::text(ruby, name)?;
        load(ruby, &name, wrapper.unwrap_or(Value::UNDEF)).map(|()| true)?
    };
    "__dir__" () => calling_folder(ruby).map(paths::value);
}

methods! { LOAD_PATH = |ruby, list: &Value, call|
    "resolve_feature_path" (name: &Value) => paths::text(ruby, name).and_then(|name| resolve(ruby, &name))?;
}

// What the switches `--enable` and `--disable` call.
methods! { SUPPORT = |ruby, support: &Value, call|
    "disable_gems" () => {
        ruby.extension::<Features>().lacks_gems = true;
        ruby.send(&ruby.core.kernel.into(), sym!("remove_method"), &[sym!("gem").into()])?
    };
    "freeze_string_literals" () => ruby.extension::<Features>().freezes_string_literals = true;
}

/// The kind and the path of what `require` would load. What is built in is named as CRuby names a linked extension.
fn resolve(ruby: &mut Ruby, name: &Str) -> Flow<Option<(Symbol, Value)>> {
    let stem = name.bytes().strip_suffix(b".rb").or(name.bytes().strip_suffix(b".so")).unwrap_or(name.bytes());
    let file = |suffix: &[u8]| PathBuf::from(OsStr::from_bytes(&[stem, suffix].concat()));
    let path = match find(ruby, name.bytes())? {
        None => None,
        Some(Found::BuiltIn(_)) => return Ok(Some((sym!("so"), paths::value(file(b".so"))))),
        Some(Found::File(path)) => Some(path),
        Some(Found::Loaded) if is_explicit(stem) => Some(paths::expanded(ruby, &os_text(file(b".rb")), None)?),
        Some(Found::Loaded) => search(ruby, &file(b".rb"))?,
    };
    Ok(path.map(|path| (sym!("rb"), paths::value(path))))
}

/// CRuby starts with RubyGems loaded. Here it is loaded when a program first misses it.
pub fn preloaded_constant(ruby: &mut Ruby, name: Symbol) -> Flow<Option<Value>> {
    if name != sym!("Gem") || ruby.extension::<Features>().lacks_gems || find(ruby, b"rubygems")?.is_none() {
        return Ok(None);
    }
    require(ruby, &"rubygems".into())?;
    ruby.own_constant(ruby.core.object, name)
}

/// Whether an `autoload` of the feature has yet to start.
pub fn is_awaited(ruby: &mut Ruby, feature: &Value) -> Flow<bool> {
    let name = paths::text(ruby, feature)?;
    Ok(match find(ruby, name.bytes())? {
        Some(Found::File(path)) => !is_running_here(ruby, &path),
        Some(Found::BuiltIn(built_in)) => {
            !ruby.extension::<Loader>().built_ins.contains(&std::ptr::from_ref(built_in).addr())
        }
        Some(Found::Loaded) => false,
        None => true,
    })
}

/// Requires the feature of an `autoload`. Gives false if this thread is already doing that.
pub fn autoload(ruby: &mut Ruby, feature: &Value) -> Flow<bool> {
    let name = paths::text(ruby, feature)?;
    match find(ruby, name.bytes())? {
        Some(Found::File(path)) if is_running_here(ruby, &path) => Ok(false),
        Some(Found::BuiltIn(_)) => require(ruby, &name),
        _ => ruby.send(&ruby.main.clone(), sym!("require"), std::slice::from_ref(feature)).map(|_| true),
    }
}

fn is_running_here(ruby: &mut Ruby, path: &Path) -> bool {
    let thread = threads::current_id(ruby);
    ruby.extension::<Loader>().in_progress.get(&path.canonicalize().unwrap_or(path.to_owned())) == Some(&thread)
}

pub fn before_changing_folder(ruby: &mut Ruby) {
    let loader = ruby.extension::<Loader>();
    if loader.starting_folder.is_none() {
        loader.starting_folder = std::env::current_dir().ok();
    }
}

fn calling_folder(ruby: &mut Ruby) -> Option<PathBuf> {
    let file = ruby.host.backtrace(1).first()?.file.clone();
    if file.bytes().starts_with(b"(eval") {
        return None;
    }
    let path = ruby.extension::<Loader>().starting_folder.clone().unwrap_or_default().join(path_of(&file));
    let path = path.canonicalize().or_else(|_| std::path::absolute(&path)).ok()?;
    path.parent().map(Path::to_owned)
}

fn require(ruby: &mut Ruby, name: &Str) -> Flow<bool> {
    match find(ruby, name.bytes())? {
        Some(Found::File(path)) => {
            let is_new = require_file(ruby, &path)?;
            // CRuby loads this along with RubyGems, and its library counts on that.
            if is_new && *name == *"rubygems" && find(ruby, b"bundled_gems")?.is_some() {
                require(ruby, &"bundled_gems".into())?;
            }
            Ok(is_new)
        }
        Some(Found::BuiltIn(built_in)) => {
            let is_new = ruby.extension::<Loader>().built_ins.insert(std::ptr::from_ref(built_in).addr());
            if is_new { built_in.run(ruby).map(|()| true) } else { Ok(false) }
        }
        Some(Found::Loaded) => Ok(false),
        None => explanation(ruby, name).and_then(|note| Err(cannot_load(ruby, name, note))),
    }
}

fn find(ruby: &mut Ruby, name: &[u8]) -> Flow<Option<Found>> {
    if let Some(part) = name.strip_prefix(CORE_PREFIX.as_bytes()).and_then(|part| BuiltIn::find(CORE, part)) {
        return Ok(Some(Found::BuiltIn(part)));
    }
    let stem = name.strip_suffix(b".rb").or(name.strip_suffix(b".so")).unwrap_or(name);
    if PRELOADED.iter().any(|feature| feature.as_bytes() == stem) {
        return Ok(Some(Found::Loaded));
    }
    let whole = BuiltIn::find(EXTENSIONS, stem);
    if name.ends_with(b".so") {
        return Ok(whole.or(BuiltIn::find(EXTENSIONS, name)).map(Found::BuiltIn));
    }
    let file = PathBuf::from(OsStr::from_bytes(&[stem, b".rb"].concat()));
    if is_explicit(name) {
        let path = paths::expanded(ruby, &os_text(&file), None)?;
        return Ok(if is_loaded(ruby, &path)? {
            Some(Found::Loaded)
        } else {
            path.is_file().then_some(Found::File(path))
        });
    }
    let Some(extension) = whole else { return find_library(ruby, stem, &file) };
    // A program's own file of the same name is not the one that the extension replaces.
    let own = load_path(ruby)?.into_iter().find(|folder| folder.join(&file).is_file());
    Ok(Some(match own {
        Some(folder) if !installation::owns(&folder) => Found::File(folder.join(file)),
        _ => Found::BuiltIn(extension),
    }))
}

fn find_library(ruby: &mut Ruby, stem: &[u8], file: &Path) -> Flow<Option<Found>> {
    let stand_in = BuiltIn::find(STAND_INS, stem);
    let address = stand_in.map(|stand_in| std::ptr::from_ref(stand_in).addr());
    if address.is_some_and(|address| ruby.extension::<Loader>().built_ins.contains(&address))
        || is_provided(ruby, file)?
    {
        return Ok(Some(Found::Loaded));
    }
    let Some(path) = search(ruby, file)? else { return Ok(stand_in.map(Found::BuiltIn)) };
    stand_in.inspect(|stand_in| stand_in.withdraw(ruby));
    Ok(Some(Found::File(path)))
}

fn is_explicit(name: &[u8]) -> bool {
    ["/", "./", "../", "~"].iter().any(|start| name.starts_with(start.as_bytes()))
}

/// Looks in `$LOAD_PATH`, and adds the installed library or a gem to it if that is where the file is.
fn search(ruby: &mut Ruby, file: &Path) -> Flow<Option<PathBuf>> {
    let first_in = |folders: &[PathBuf]| {
        folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file()).map(|path| paths::normalized(&path))
    };
    let listed = load_path(ruby)?;
    if let Some(path) = first_in(&listed) {
        return Ok(Some(path));
    }
    let installation = Installation::of(ruby, &listed);
    if !std::mem::replace(&mut ruby.extension::<Loader>().has_added_library, true) {
        let library: Vec<_> = installation.library().into_iter().filter(|folder| !listed.contains(folder)).collect();
        list_in(ruby, "$:")?.elements_mut().extend(library.iter().map(paths::value));
        if let Some(path) = first_in(&library) {
            return Ok(Some(path));
        }
    }
    // A program can still ask for RubyGems itself.
    if ruby.extension::<Features>().lacks_gems && loaded_as(ruby, Path::new("/rubygems.rb"))?.is_empty() {
        return Ok(None);
    }
    let Some((gem, path)) = installation.gems().iter().find_map(|gem| Some((gem, first_in(gem)?))) else {
        return Ok(None);
    };
    list_in(ruby, "$:")?.elements_mut().extend(gem.iter().map(paths::value));
    Ok(Some(path))
}

fn list_in(ruby: &mut Ruby, global: &str) -> Flow<Array> {
    ruby.array(&ruby.global(global).get())
}

pub(super) fn load_path(ruby: &mut Ruby) -> Flow<Vec<PathBuf>> {
    let entries = list_in(ruby, "$:")?.to_vec();
    entries.iter().map(|entry| paths::text(ruby, entry).and_then(|name| paths::expanded(ruby, &name, None))).collect()
}

/// The entries of `$LOADED_FEATURES` that end in `file`.
fn loaded_as(ruby: &mut Ruby, file: &Path) -> Flow<Vec<Str>> {
    let names = list_in(ruby, "$\"")?.to_vec().into_iter().filter_map(|entry| match entry {
        Value::Text(name) => Some(name.content()),
        _ => None,
    });
    Ok(names.filter(|name| name.bytes().ends_with(file.as_os_str().as_bytes())).collect())
}

fn is_loaded(ruby: &mut Ruby, path: &Path) -> Flow<bool> {
    Ok(loaded_as(ruby, path)?.iter().any(|name| path_of(name) == path))
}

/// Whether `file` has been loaded from a folder that is still in `$LOAD_PATH`, or is listed under its bare name.
fn is_provided(ruby: &mut Ruby, file: &Path) -> Flow<bool> {
    let loaded = loaded_as(ruby, file)?;
    let folders = if loaded.is_empty() { Vec::new() } else { load_path(ruby)? };
    Ok(loaded.iter().map(path_of).any(|path| path == file || folders.iter().any(|folder| folder.join(file) == path)))
}

fn require_file(ruby: &mut Ruby, path: &Path) -> Flow<bool> {
    let (real, own) = (path.canonicalize().unwrap_or_else(|_| path.to_owned()), threads::current_id(ruby));
    while let Some(loading) = ruby.extension::<Loader>().in_progress.get(&real).copied() {
        if loading == own {
            return Ok(false);
        }
        threads::nap(ruby)?;
    }
    let entry = ruby.extension::<Loader>().entries.get(&real).cloned();
    if is_loaded(ruby, entry.as_deref().unwrap_or(path))? {
        return Ok(false);
    }
    ruby.extension::<Loader>().in_progress.insert(real.clone(), own);
    let outcome = run_file(ruby, path, None);
    ruby.extension::<Loader>().in_progress.remove(&real);
    outcome?;
    ruby.extension::<Loader>().entries.insert(real, path.to_owned());
    list_in(ruby, "$\"")?.elements_mut().push(paths::value(path).frozen());
    Ok(true)
}

fn load(ruby: &mut Ruby, name: &Str, wrapper: &Value) -> Flow<()> {
    let given = path_of(name);
    let path = if name.bytes().starts_with(b"~") {
        Some(paths::expanded(ruby, name, None)?)
    } else if is_explicit(name.bytes()) {
        Some(given.to_owned())
    } else {
        let listed = load_path(ruby)?.iter().map(|folder| folder.join(given)).find(|path| path.is_file());
        match listed {
            None if given.is_file() => Some(given.to_owned()),
            None => search(ruby, given)?,
            listed => listed,
        }
    };
    let Some(path) = path.filter(|path| path.exists()) else { return Err(cannot_load(ruby, name, "")) };
    if !wrapper.is_truthy() {
        return run_file(ruby, &path, None);
    }
    let mut binding = binding_inside(ruby, wrapper)?;
    run_file(ruby, &path, Some(&mut binding))
}

/// Where `load` runs a file whose methods and constants are to go into a module.
fn binding_inside(ruby: &mut Ruby, wrapper: &Value) -> Flow<Binding> {
    let module = wrapper.as_module().unwrap_or_else(|| ruby.new_module());
    ruby.pin(module);
    let receiver = ruby.send(&ruby.main.clone(), sym!("clone"), &[])?;
    ruby.send(&receiver, sym!("extend"), &[module.into()])?;
    let empty = Script { text: characters::utf8("binding"), file: "(load)".into(), line: 1, origin: Origin::File };
    let context = ruby.context_inside(module, ruby.top_context);
    let empty = ruby.host.evaluate(empty, None)?;
    Ok(Binding { receiver, context, ..super::binding_in(ruby, &empty)? })
}

fn run_file(ruby: &mut Ruby, path: &Path, binding: Option<&mut Binding>) -> Flow<()> {
    let file = os_text(path);
    let Ok(bytes) = std::fs::read(path) else { return Err(cannot_load(ruby, &file, "")) };
    let script = Script { text: sources::text_of_file(&bytes), file, line: 1, origin: Origin::File };
    ruby.host.evaluate(script, binding).map(drop)
}

/// Why a feature was not found, where the reason is particular to perlite.
fn explanation(ruby: &mut Ruby, name: &Str) -> Flow<&'static str> {
    let stem = name.bytes().strip_suffix(b".so").unwrap_or(name.bytes());
    let (compiled, folders) = (PathBuf::from(OsStr::from_bytes(&[stem, b".so"].concat())), load_path(ruby)?);
    let installation = Installation::of(ruby, &folders);
    let is_written_in_c = name.bytes().ends_with(b".so")
        || ABSENT_EXTENSIONS
            .iter()
            .any(|extension| Some(extension.as_bytes()) == stem.split(|byte| *byte == b'/').next())
        || folders.iter().chain(installation.gems().iter().flatten()).any(|folder| folder.join(&compiled).is_file());
    Ok(if is_written_in_c {
        " (it is an extension written in C, which perlite does not have built in)"
    } else if installation.library().is_empty() && !is_explicit(name.bytes()) {
        " (no Ruby library is installed: name its folder with -I or RUBYLIB)"
    } else {
        ""
    })
}

fn cannot_load(ruby: &mut Ruby, name: &Str, note: &str) -> Unwind {
    let message = format!("cannot load such file -- {}{note}", path_of(name).display());
    ruby.error_with(Error::Load, message.into_value(), &[("@__path", paths::value(path_of(name)))])
}
