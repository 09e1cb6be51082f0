//! The build script, which compiles PCRE2 from the source in the `pcre2-sys` package.
//!
//! That package's own build prefers the system's library, and limits a compiled pattern to 64 KiB. Only environment
//! variables change either, and a package cannot set those for its dependencies. So it is a build dependency, for its
//! files alone, and every way of installing perlite gives the same engine.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A package that depends on `pcre2-sys` alone, at the version that `Cargo.toml` has.
const PROBE: &str = r#"
package = { name = "probe", edition = "2024" }
lib = { path = "probe.rs" }
dependencies = { pcre2-sys = "=0.2.10" }
workspace = {}
"#;

/// Other files include these.
const INCLUDED: [&str; 3] = ["pcre2_jit_match.c", "pcre2_jit_misc.c", "pcre2_ucptables.c"];

/// Parts of the names of the targets that the engine has no native code for.
const WITHOUT_JIT: [&str; 5] = ["android", "aarch64-unknown-linux-musl", "musleabi", "apple-ios", "apple-tvos"];

fn main() -> Result<()> {
    let package = find_package()?;
    println!("cargo::rerun-if-changed=src/runtime/pcre/build.rs");
    println!("cargo::rustc-env=PCRE2_BINDINGS={}", package.join("src/bindings.rs").display());
    compile(&package.join("upstream"))
}

/// Asks cargo where it has unpacked `pcre2-sys`. Asking about perlite itself would need its tests' dependencies too.
fn find_package() -> Result<PathBuf> {
    let manifest = Path::new(&env::var("OUT_DIR")?).join("Cargo.toml");
    fs::write(&manifest, PROBE)?;
    let answer = Command::new(env::var("CARGO")?)
        .args(["metadata", "--offline", "--format-version=1", "--filter-platform", &env::var("HOST")?])
        .arg("--manifest-path")
        .arg(&manifest)
        .stderr(Stdio::inherit())
        .output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout).unwrap_or_default();
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "pcre2-sys");
    let folder = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    Ok(folder.ok_or("`cargo metadata` did not find the source of pcre2-sys")?.into())
}

fn compile(source: &Path) -> Result<()> {
    let mut build = cc::Build::new();
    // Wider links let a pattern be as large as an alternation of thousands of words.
    build.define("LINK_SIZE", "4").define("PCRE2_CODE_UNIT_WIDTH", "8").warnings(false);
    for option in ["HAVE_CONFIG_H", "HAVE_MEMMOVE", "PCRE2_STATIC", "SUPPORT_PCRE2_8", "SUPPORT_UNICODE"] {
        build.define(option, "1");
    }
    let target = env::var("TARGET")?;
    if !WITHOUT_JIT.iter().any(|part| target.contains(part)) {
        build.define("SUPPORT_JIT", "1");
    }
    // A debug build optimises its dependencies, and this is one.
    if env::var("OPT_LEVEL")? == "0" {
        build.opt_level(1);
    }
    let mut files = fs::read_dir(source.join("src"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension() == Some("c".as_ref()) && !INCLUDED.iter().any(|name| file.ends_with(name)));
    files.sort();
    Ok(build
        .includes(["src", "deps", "include"].map(|name| source.join(name)))
        .files(files)
        .try_compile("perlite_pcre2")?)
}
