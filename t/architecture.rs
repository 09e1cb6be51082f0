//! Holds the source to what `docs/architecture.md` says of its layers.

use std::fs;
use std::path::{Path, PathBuf};

const MAP: &str = include_str!("../docs/architecture.md");

/// The modules of each row of the map's table, from the top.
fn layers() -> Vec<Vec<&'static str>> {
    let rows = MAP.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    let first_cells = rows.map_while(|row| row.split('|').nth(1));
    let module = |name: &'static str| name.trim_end_matches('/').trim_end_matches(".rs");
    first_cells.map(|cell| cell.split('`').skip(1).step_by(2).map(module).collect()).collect()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flatten().flat_map(|entry| files_under(entry.path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each Rust file's path under `src`, less its ending, and its text.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&root).ok()?.to_str()?.strip_suffix(".rs")?.to_owned();
        Some((name, fs::read_to_string(&file).expect("source is UTF-8")))
    };
    files_under(root.clone()).into_iter().filter_map(read).collect()
}

/// The words of each path that starts at `crate` or `super`, outside comments. Those of a `{...}` group are included.
fn paths_in(source: &str) -> Vec<Vec<&str>> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let is_in_comment = |at: usize| source[..at].rsplit('\n').next().is_some_and(|line| line.contains("//"));
    let starts = source.match_indices("crate::").chain(source.match_indices("super::")).map(|(at, _)| at);
    let path = |at: usize| {
        let rest = &source[at..];
        let plain = rest.find(|character| !is_in_word(character) && character != ':').unwrap_or(rest.len());
        let end = if rest[..plain].ends_with("::") { rest.find([';', '(']).unwrap_or(plain) } else { plain };
        rest[..end].split(|character| !is_in_word(character)).filter(|word| !word.is_empty()).collect()
    };
    starts.filter(|at| !is_in_comment(*at)).map(path).collect()
}

#[test]
fn a_layer_imports_only_those_below_it() {
    let layers = layers();
    let depth = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    for (file, source) in sources() {
        let own = file.split('/').next().unwrap_or_default();
        assert!(depth(own).is_some(), "{own} is not on the map");
        for path in paths_in(&source).iter().filter(|path| path[0] == "crate") {
            for imported in path.iter().filter(|word| depth(word).is_some()) {
                assert!(depth(imported) >= depth(own), "{file} imports {imported}");
            }
        }
    }
}

#[test]
fn the_languages_do_not_import_each_other() {
    for (file, source) in sources() {
        for (own, other) in [("perl", "ruby"), ("ruby", "perl")] {
            let crosses = file.split('/').any(|part| part == own) && paths_in(&source).concat().contains(&other);
            assert!(!crosses, "{file} imports from {other}");
        }
    }
}

#[test]
fn every_module_opens_with_a_header() {
    for (file, source) in sources() {
        assert!(source.starts_with("//! "), "{file} has no header");
    }
}
