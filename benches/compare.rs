//! Times each workload of one language on perlite and on an installed reference, and prints the ratios.
//!
//! `cargo bench --bench compare -- LANGUAGE [NAME...]`, where the language is `perl` or `ruby`: the name of a folder
//! here, and of the command in the path. Times are the median of five runs, in CPU seconds. A workload on which the
//! two disagree is an error.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const RUNS: usize = 5;

fn children_seconds() -> nix::Result<f64> {
    getrusage(UsageWho::RUSAGE_CHILDREN)
        .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// The time that a run takes, and what it prints.
fn time(interpreter: &str, workload: &Path) -> Result<(f64, Vec<u8>), Box<dyn Error>> {
    let (scratch, before) = (tempfile::tempdir()?, children_seconds()?);
    let finished = Command::new(interpreter)
        .arg(workload)
        .current_dir(&scratch)
        .output()
        .map_err(|error| format!("cannot run {interpreter}: {error}"))?;
    if !finished.status.success() {
        return Err(format!("{} fails on {interpreter}", workload.display()).into());
    }
    Ok((children_seconds()? - before, finished.stdout))
}

/// The median times of the reference and of perlite, which take turns so that a busy machine slows both.
fn measure(language: &str, workload: &Path) -> Result<[f64; 2], Box<dyn Error>> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        let (reference, own) = (time(language, workload)?, time(env!("CARGO_BIN_EXE_perlite"), workload)?);
        if reference.1 != own.1 {
            return Err(format!("{} prints something else on perlite", workload.display()).into());
        }
        times[0].push(reference.0);
        times[1].push(own.0);
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(RUNS / 2, f64::total_cmp).1))
}

fn main() -> Result<(), Box<dyn Error>> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let (language, wanted) = wanted.split_first().map_or(("perl", &[][..]), |(language, names)| (language, names));
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(language))?;
    let mut workloads: Vec<_> = folder.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?;
    workloads.sort();
    let mut logarithms = Vec::new();
    println!("{:20} {:>8} {:>10} {:>7}", "workload", format!("{language} s"), "perlite s", "speed");
    for workload in workloads {
        let name = workload.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if wanted.is_empty() || wanted.contains(&name) {
            let [reference, own] = measure(language, &workload)?;
            println!("{name:20} {reference:8.3} {own:10.3} {:6.2}x", reference / own);
            logarithms.push((reference / own).ln());
        }
    }
    println!("geometric mean {:.2}x", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
    Ok(())
}
