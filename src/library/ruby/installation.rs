//! Finding the library and the gems of an installed Ruby. Its command is never run.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{paths, require};
use crate::runtime::process::{environment_variable, path_of};
use crate::runtime::ruby::{Ruby, methods};
use crate::value::Value;

/// A file that every version of the standard library has, and no gem.
const LANDMARK: &str = "English.rb";

/// Where systems install Ruby, most local first.
const PREFIXES: &[&str] = &["/usr/local", "/opt/homebrew/opt/ruby", "/usr/local/opt/ruby", "/usr"];

/// Fedora's library, which has no version in its name.
const UNVERSIONED_LIBRARY: &str = "/usr/share/ruby";

/// Where the gems of a system's own Ruby are, apart from those beside its library.
const SYSTEM_GEM_HOMES: &[&str] = &[
    "/var/lib/gems/VERSION",
    "/usr/local/lib/ruby/gems/VERSION",
    "/usr/share/rubygems-integration/VERSION",
    "/usr/share/rubygems-integration/all",
    "/usr/local/share/gems",
    "/usr/share/gems",
];

pub struct Installation {
    /// The folder of the standard library, such as `/usr/lib/ruby/3.1.0`.
    standard: Option<PathBuf>,
    gem_homes: Vec<PathBuf>,
    gems: OnceCell<Vec<Vec<PathBuf>>>,
}

methods! { RB_CONFIG = |ruby, module: &Value, call|
    "__standard_library" () => {
        let listed = require::load_path(ruby)?;
        Installation::of(ruby, &listed).standard.as_ref().map(paths::value)
    };
    "__executable" () => std::env::current_exe().ok().map(paths::value);
}

/// Whether `folder` is part of some Ruby's library or gems, and not of the program.
pub fn owns(folder: &Path) -> bool {
    let is_for_packages =
        |part: &std::ffi::OsStr| ["gems", "vendor_ruby", "site_ruby"].iter().any(|name| part == *name);
    folder.iter().any(is_for_packages) || folder.ancestors().take(2).any(|above| above.join(LANDMARK).exists()) || {
        folder.join("rbconfig.rb").exists()
    }
}

impl Installation {
    /// The Ruby whose library is among the `listed` folders, or else the first on the `PATH`, or else the system's.
    pub fn of(ruby: &mut Ruby, listed: &[PathBuf]) -> Rc<Installation> {
        if let Some(known) = ruby.extension::<Option<Rc<Installation>>>() {
            return known.clone();
        }
        let commands =
            folders_in(ruby, "PATH").into_iter().filter_map(|folder| folder.join("ruby").canonicalize().ok());
        let prefixes = commands.filter_map(|command| Some(command.parent()?.parent()?.to_owned()));
        let installed = prefixes.chain(PREFIXES.iter().map(PathBuf::from)).flat_map(|prefix| libraries_under(&prefix));
        let mut candidates = listed.iter().cloned().chain(installed).chain([UNVERSIONED_LIBRARY.into()]);
        let standard = candidates.find(|folder| folder.join(LANDMARK).exists());
        let gem_homes = gem_homes(ruby, standard.as_deref());
        let found = Rc::new(Installation { standard, gem_homes, gems: OnceCell::new() });
        ruby.extension::<Option<Rc<Installation>>>().insert(found).clone()
    }

    /// The folders that CRuby would have in its `$LOAD_PATH`, without those of compiled extensions.
    pub fn library(&self) -> Vec<PathBuf> {
        let Some(standard) = &self.standard else { return Vec::new() };
        let version = standard.file_name().unwrap_or_default();
        let mut additions = ["site_ruby", "vendor_ruby"].map(|name| standard.with_file_name(name)).to_vec();
        if standard.starts_with("/usr/lib") {
            additions.insert(0, "/usr/local/lib/site_ruby".into());
        }
        let folders = additions.into_iter().flat_map(|folder| [folder.join(version), folder]);
        // RubyGems puts its gems just before this folder, and so after those of `-I` and `RUBYLIB`.
        let site = standard.with_file_name("site_ruby").join(version);
        folders.chain([standard.clone()]).filter(|folder| *folder == site || folder.is_dir()).collect()
    }

    /// The folders of each gem, the newest version first.
    pub fn gems(&self) -> &[Vec<PathBuf>] {
        self.gems.get_or_init(|| {
            let mut gems: Vec<Gem> = self.gem_homes.iter().flat_map(|home| Gem::all_in(home)).collect();
            gems.sort_by(|left, right| left.name.cmp(&right.name).then(right.version.cmp(&left.version)));
            gems.dedup_by(|older, newer| older.name == newer.name);
            gems.into_iter().map(|gem| gem.folders).collect()
        })
    }
}

fn folders_in(ruby: &mut Ruby, variable: &str) -> Vec<PathBuf> {
    let list = environment_variable(ruby.host.perl(), variable).unwrap_or_default();
    std::env::split_paths(path_of(&list)).filter(|folder| folder.is_absolute()).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The newest first.
fn libraries_under(prefix: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        ["lib/ruby", "lib64/ruby"].iter().flat_map(|parent| entries(&prefix.join(parent))).collect();
    folders.sort_by(|left, right| right.file_name().cmp(&left.file_name()));
    folders
}

fn gem_homes(ruby: &mut Ruby, standard: Option<&Path>) -> Vec<PathBuf> {
    let mut homes = [folders_in(ruby, "GEM_HOME"), folders_in(ruby, "GEM_PATH")].concat();
    let Some(standard) = standard else { return homes };
    let version = standard.file_name().unwrap_or_default();
    for home in folders_in(ruby, "HOME") {
        homes.extend([".gem/ruby", ".local/share/gem/ruby"].map(|folder| home.join(folder).join(version)));
    }
    homes.push(standard.with_file_name("gems").join(version));
    if standard.starts_with("/usr") {
        homes.extend(SYSTEM_GEM_HOMES.iter().map(|home| home.replace("VERSION", &version.to_string_lossy()).into()));
    }
    homes
}

struct Gem {
    name: String,
    version: Vec<u64>,
    folders: Vec<PathBuf>,
}

impl Gem {
    fn all_in(home: &Path) -> impl Iterator<Item = Gem> {
        entries(&home.join("specifications")).filter_map(|specification| Gem::read(home, &specification))
    }

    /// RubyGems writes `# stub: NAME VERSION PLATFORM FOLDERS` near the top of a specification, for just this use.
    fn read(home: &Path, specification: &Path) -> Option<Gem> {
        let text = std::fs::read_to_string(specification).ok()?;
        let stub = text.lines().find_map(|line| line.strip_prefix("# stub: "))?;
        let [name, version, _, folders] = stub.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        let root = home.join("gems").join(specification.file_stem()?);
        Some(Gem {
            name: name.into(),
            version: version.split('.').map_while(|part| part.parse().ok()).collect(),
            folders: folders.split('\0').map(|folder| root.join(folder)).collect(),
        })
    }
}
