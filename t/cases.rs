//! Runs each script under `t/cases` and `t/tap` in three ways: as it runs by default, as a tree, and with
//! everything compiled to native code at once.
//!
//! A case is `NAME.pl`, `NAME.rb`, or `NAME.sh`, which calls the interpreter as `$PERL` or `$RUBY`. It runs in a
//! scratch folder, with a copy of its group's `data`. Beside it are:
//!
//! - `NAME.out`: the exact standard output;
//! - `NAME.err`, if it fails or warns: `exit N`, then pieces of its standard error, in order;
//! - `NAME.in`, if it reads standard input.
//!
//! A script whose first line is `# needs: Some::Module ...` is skipped where one of those is not installed.
//!
//! A TAP file, `NAME.t`, passes if it prints its plan and as many `ok` lines.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

const PERLITE: &str = env!("CARGO_BIN_EXE_perlite");

/// The group whose cases load modules from an installed Perl's library.
const NEEDS_LIBRARY: &str = "perl-library";

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("t");
    let has_library =
        Command::new(PERLITE).args(["-e", "require Test::More"]).output().is_ok_and(|run| run.status.success());
    if !has_library {
        eprintln!("No installed Perl library was found, so the {NEEDS_LIBRARY} cases are skipped.");
    }
    let mut trials = Vec::new();
    for script in entries(&root.join("cases")).iter().chain([&root.join("tap")]).flat_map(|group| entries(group)) {
        let name = script.strip_prefix(&root).expect("it is under the root").display().to_string();
        let is_case = [".pl", ".rb", ".sh", ".t"].iter().any(|ending| name.ends_with(ending));
        let is_skipped = is_case && (!has_library && name.contains(NEEDS_LIBRARY) || lacks_modules(&script, &name));
        for switch in ["", " --no-fuse", " --jit-eager"].into_iter().filter(|_| is_case) {
            let script = script.clone();
            trials.push(
                Trial::test(format!("{name}{switch}"), move || check(&script, switch)).with_ignored_flag(is_skipped),
            );
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A module that is installed and fails to load is not lacking, so its case runs and fails.
fn lacks_modules(script: &Path, name: &str) -> bool {
    let source = fs::read_to_string(script).unwrap_or_default();
    let Some(modules) = source.lines().next().and_then(|line| line.strip_prefix("# needs: ")) else { return false };
    let probe = r#"-f "$_/$ARGV[0]" and exit for @INC; exit 1"#;
    let is_installed = |module: &&str| {
        let file = format!("{}.pm", module.replace("::", "/"));
        Command::new(PERLITE).args(["-e", probe, &file]).status().is_ok_and(|status| status.success())
    };
    let lacking = modules.split(' ').find(|module| !is_installed(module));
    lacking.inspect(|module| eprintln!("{module} is not installed, so {name} is skipped.")).is_some()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn copy_tree(from: &Path, to: &Path) -> std::io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir(to)?;
    entries(from).iter().try_for_each(|entry| copy_tree(entry, &to.join(entry.file_name().unwrap_or_default())))
}

fn run(script: &Path, switch: &str) -> std::io::Result<Output> {
    let (scratch, name) = (tempfile::tempdir()?, script.file_name().unwrap_or_default());
    for needed in [script, &script.with_file_name("data")].into_iter().filter(|path| path.exists()) {
        copy_tree(needed, &scratch.path().join(needed.file_name().unwrap_or_default()))?;
    }
    let is_shell = script.extension().is_some_and(|extension| extension == "sh");
    let interpreter = format!("{PERLITE}{switch}");
    Command::new(if is_shell { "bash" } else { PERLITE })
        .args(switch.split_whitespace().filter(|_| !is_shell))
        .arg(name)
        .current_dir(&scratch)
        .env_clear()
        .envs([
            ("PATH", "/usr/bin:/bin"),
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
            ("PERL", &interpreter),
            ("PERLITE", &interpreter),
            ("RUBY", &format!("{interpreter} --ruby")),
        ])
        .env("HOME", scratch.path())
        .stdin(File::open(script.with_extension("in")).map_or(Stdio::piped(), Stdio::from))
        .output()
}

fn check(script: &Path, switch: &str) -> Result<(), Failed> {
    let finished = run(script, switch)?;
    let (output, errors) = (String::from_utf8_lossy(&finished.stdout), String::from_utf8_lossy(&finished.stderr));
    let expected = fs::read(script.with_extension("err")).unwrap_or_else(|_| b"exit 0".to_vec());
    check_ending(finished.status.code(), &errors, &String::from_utf8_lossy(&expected))?;
    if script.extension().is_some_and(|extension| extension == "t") {
        return check_tap(&output);
    }
    let expected = fs::read(script.with_extension("out"))?;
    if finished.stdout != expected {
        return Err(format!("expected:\n{}\ngot:\n{output}", String::from_utf8_lossy(&expected)).into());
    }
    Ok(())
}

fn check_ending(status: Option<i32>, errors: &str, expected: &str) -> Result<(), Failed> {
    let mut lines = expected.lines();
    let is_right_status = status.map(|status| format!("exit {status}")).as_deref() == lines.next();
    let may_say_something = lines.clone().next().is_some();
    let has_every_piece = lines.try_fold(errors, |rest, piece| Some(rest.split_once(piece)?.1)).is_some();
    if is_right_status && has_every_piece && (may_say_something || errors.is_empty()) {
        return Ok(());
    }
    Err(format!("expected:\n{expected}\ngot status {status:?}, and:\n{errors}").into())
}

fn check_tap(output: &str) -> Result<(), Failed> {
    let passed = output.lines().filter(|line| line.starts_with("ok ")).count();
    let is_complete = passed > 0 && output.lines().any(|line| line == format!("1..{passed}"));
    if is_complete { Ok(()) } else { Err(output.into()) }
}
