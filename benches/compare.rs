//! Times each workload in a folder on perlite and on an installed reference, and prints the ratios.
//!
//! `cargo bench --bench compare -- FOLDER [NAME...]`. A workload is a Perl or Ruby script, or a shell script that calls
//! real programs as `$PERL` or `$RUBY`, in a function `run` and after a function `prepare`. The references are the `perl`
//! and `ruby` in the path. Times are the median of five runs, in CPU seconds, and memory is the peak that GNU time
//! reports. A workload on which the two disagree is an error.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The commands for Perl and for Ruby.
type Interpreters = [&'static str; 2];

const REFERENCES: Interpreters = ["perl", "ruby"];
const OWN: Interpreters = [env!("CARGO_BIN_EXE_perlite"), concat!(env!("CARGO_BIN_EXE_perlite"), " --ruby")];
const RUNS: usize = 5;

fn children_seconds() -> nix::Result<f64> {
    getrusage(UsageWho::RUSAGE_CHILDREN)
        .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

struct Run {
    seconds: f64,
    mebibytes: f64,
    output: Vec<u8>,
}

/// Does one step of a workload in `scratch`.
fn run([perl, ruby]: Interpreters, workload: &Path, step: &str, scratch: &Path) -> Outcome<Run> {
    let script = match workload.extension().and_then(|extension| extension.to_str()) {
        Some("sh") => format!(r#"prepare() {{ :; }}; HERE=$(dirname "$0"); . "$0"; {step}"#),
        _ if step == "prepare" => String::new(),
        Some("rb") => r#"$RUBY "$0""#.into(),
        _ => r#"$PERL "$0""#.into(),
    };
    let (peak, before) = (tempfile::NamedTempFile::new()?, children_seconds()?);
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f", "%M", "-o"]).arg(peak.path()).args(["sh", "-ec", &script]).arg(workload);
    command.current_dir(scratch).env("HOME", scratch).envs([("PERL", perl), ("RUBY", ruby), ("LANG", "C.UTF-8")]);
    let finished = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run GNU time: {error}"))?;
    if !finished.status.success() {
        let said = String::from_utf8_lossy(&finished.stderr);
        return Err(format!("{} fails with {perl} or {ruby}: {said}", workload.display()).into());
    }
    let kibibytes: f64 = std::fs::read_to_string(peak.path())?.trim().parse()?;
    Ok(Run { seconds: children_seconds()? - before, mebibytes: kibibytes / 1024.0, output: finished.stdout })
}

/// The median runs of the reference and of perlite, which take turns so that a busy machine slows both.
fn measure(workload: &Path) -> Outcome<[Run; 2]> {
    let (scratch, mut runs) = (tempfile::tempdir()?, [Vec::new(), Vec::new()]);
    run(REFERENCES, workload, "prepare", scratch.path())?;
    for _ in 0..RUNS {
        let (reference, own) =
            (run(REFERENCES, workload, "run", scratch.path())?, run(OWN, workload, "run", scratch.path())?);
        if reference.output != own.output {
            return Err(format!("{} prints something else on perlite", workload.display()).into());
        }
        runs[0].push(reference);
        runs[1].push(own);
    }
    Ok(runs.map(|mut runs| {
        runs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        runs.swap_remove(RUNS / 2)
    }))
}

fn workloads(folder: &str) -> Outcome<Vec<PathBuf>> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(folder))?;
    let mut files: Vec<_> = entries.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

fn main() -> Outcome<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let (folder, wanted) = wanted.split_first().map_or(("perl", &[][..]), |(folder, names)| (folder, names));
    let mut logarithms = Vec::new();
    println!("{:20} {:>11} {:>10} {:>7} {:>7}", "workload", "reference s", "perlite s", "speed", "memory");
    for workload in workloads(folder)? {
        let name = workload.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if wanted.is_empty() || wanted.contains(&name) {
            let [reference, own] = measure(&workload)?;
            let (speed, memory) = (reference.seconds / own.seconds, own.mebibytes / reference.mebibytes);
            println!("{name:20} {:11.3} {:10.3} {speed:6.2}x {memory:6.2}x", reference.seconds, own.seconds);
            logarithms.push(speed.ln());
        }
    }
    println!("geometric mean {:.2}x", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
    Ok(())
}
