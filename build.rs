//! Links the command at a fixed address on Linux, and with the code that most runs need in one place.
//!
//! The tables of ops and methods hold some ten thousand pointers. In a position-independent program the loader
//! rewrites them all, which takes a sixth of the time of a one-liner. The heap, the stack and shared libraries are
//! still placed at random.
//!
//! The kernel maps a program 64 KiB at a time, so functions that are scattered make nearly all of it resident.
//! `benches/usual_functions.txt` has a pattern for each that the workloads run. A stale one costs only memory.

use std::collections::HashSet;
use std::env::var;
use std::path::Path;

const USUAL_FUNCTIONS: &str = "benches/usual_functions.txt";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={USUAL_FUNCTIONS}");
    if !var("TARGET")?.ends_with("linux-gnu") {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // A linker that the user has chosen, such as gold or mold, may not read such a script.
    let has_own_linker = var("RUSTC_LINKER").is_ok() || var("CARGO_ENCODED_RUSTFLAGS")?.contains("link");
    if var("PROFILE")? == "release" && !has_own_linker {
        let script = Path::new(&var("OUT_DIR")?).join("order.ld");
        std::fs::write(&script, order(&std::fs::read_to_string(USUAL_FUNCTIONS)?))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// A linker script that puts start-up code and the functions with these names first, and jump tables and short
/// strings together.
fn order(names: &str) -> String {
    // A name ends in a hash, which another compiler or lock file changes. Without it, all closures have one name.
    let stems =
        names.lines().filter(|name| !name.contains("call_once")).filter_map(|name| Some(name.rsplit_once("17h")?.0));
    let mut seen = HashSet::new();
    let stems = stems.filter(|stem| seen.insert(*stem)).map(|stem| format!("{stem}17h*"));
    let section = |name| format!("*(.text.{name} .text.unlikely.{name})\n");
    // A program with any pattern runs much of the code for patterns, and one without runs none, so that stays together.
    // PCRE2 has no prefix of its own, so a few other C functions come along.
    let is_pcre2 = |name: &str| !["_ZN", "_R", "mi_", "_mi_", "__r"].iter().any(|start| name.starts_with(start));
    let (patterns, others): (Vec<_>, Vec<_>) = names.lines().partition(|name| is_pcre2(name) || name.contains("regex"));
    let usual: String = patterns.into_iter().chain(others).map(String::from).chain(stems).map(section).collect();
    format!(
        "SECTIONS {{ .rodata.usual : {{ *(.rodata._ZN*perlite* .rodata._ZN4core* .rodata.cst* .rodata.str* .rodata..Lswitch*) }} }}
        INSERT BEFORE .rodata;
        SECTIONS {{ .text.usual : {{ *(.text .text.startup .text.startup.*) {usual} }} }} INSERT BEFORE .text;
        SECTIONS {{ .text.ruby : {{ *(.text*ruby*) }} .text.closures : {{ *(.text*9call_once*) }} }} INSERT AFTER .text;"
    )
}
