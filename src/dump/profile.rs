//! The profile: time and calls by sub, the hottest lines, and folded stacks for flame graphs.
//!
//! Calls are counted exactly. Time is sampled: a clock ticks on another thread, and the first op to see a tick
//! charges the time since the last sample to the line and the subs that were running. It is elapsed time, so
//! waiting counts.

use std::cmp::Reverse;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};

use super::line::identity;
use super::watch::{self, Watcher};
use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::runtime::sources::Sources;
use crate::runtime::{Site, interrupt};
use crate::value::{Erased, Str};

const TICK: Duration = Duration::from_micros(500);
/// A sample of a deeper stack holds only its innermost frames.
const DEEPEST: usize = 200;
const ROWS: usize = 20;

/// A request to report, on standard error, where a program spends its time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// A file for folded stacks: on each line, the subs from the outermost in and then microseconds.
    pub stacks: Option<PathBuf>,
}

/// What is remembered of an op that may have been freed since it ran.
#[derive(Clone, Copy, Default)]
struct Previous {
    line: u32,
    depth: usize,
    successors: [Option<usize>; 2],
}

#[derive(Default)]
pub struct Profiler {
    has_ticked: Arc<AtomicBool>,
    clock: Option<Sender<()>>,
    sampled_at: Option<Instant>,
    /// A forked child leaves the report to its parent.
    process: u32,
    previous: Previous,
    /// By the address of a body, which is held so that no other takes it.
    calls: HashMap<usize, (Option<Erased>, String, u64)>,
    stacks: HashMap<Vec<String>, Duration>,
    lines: HashMap<(Str, u32), Duration>,
}

pub fn start(vm: &mut Machine) {
    let profiler = vm.extension::<Profiler>();
    let has_ticked = profiler.has_ticked.clone();
    profiler.clock = Some(interrupt::repeatedly(|| TICK, move || has_ticked.store(true, Ordering::Relaxed)));
    (profiler.sampled_at, profiler.process) = (Some(Instant::now()), std::process::id());
}

impl Watcher for Profiler {
    fn step(vm: &mut Machine, op: OpRef) -> Next {
        let (line, depth) = (op.site.get().line.get(), vm.frames().len());
        let successors = [op.next.get().map(identity), op.other.get().map(identity)];
        let profiler = vm.extension::<Profiler>();
        let previous = std::mem::replace(&mut profiler.previous, Previous { line, depth, successors });
        let has_ticked = profiler.has_ticked.load(Ordering::Relaxed);
        // A loop at the very start of a sub comes back to its first op.
        if depth > previous.depth || depth == previous.depth && !previous.successors.contains(&Some(identity(op))) {
            count_call(vm, op);
        }
        if has_ticked {
            let line = if depth == previous.depth { previous.line } else { line };
            sample(vm, Site { line: line.into(), ..op.site.get().clone() });
        }
        let next = watch::resume(vm, op);
        // Nothing of this frame is left to notice a tick that came during its last op.
        if next.is_none() && vm.extension::<Profiler>().has_ticked.load(Ordering::Relaxed) {
            sample(vm, vm.current.site.get().clone());
        }
        next
    }
}

fn count_call(vm: &mut Machine, op: OpRef) {
    let Some(body) = vm.frame().any_body().filter(|body| body.start.get().map(identity) == Some(identity(op))) else {
        return;
    };
    let key = std::ptr::from_ref(body).addr();
    if let Some((_, _, count)) = vm.extension::<Profiler>().calls.get_mut(&key) {
        return *count += 1;
    }
    let (held, name) = (watch::hold_code(vm.frame()), vm.frame().name().unwrap_or_default());
    vm.extension::<Profiler>().calls.insert(key, (held, name, 1));
}

/// Time in the code of a built-in module or class goes to the line that called it.
#[cold]
fn sample(vm: &mut Machine, site: Site) {
    let innermost = &vm.frames()[vm.frames().len().saturating_sub(DEEPEST)..];
    let stack: Vec<String> = innermost.iter().filter_map(crate::machine::Frame::name).collect();
    let callers = vm.frames().iter().rev().map(|frame| frame.call.site.get());
    let own = std::iter::once(&site).chain(callers).find(|site| !site.is_built_in()).unwrap_or(&site);
    let place = (own.pragmas.file.clone(), own.line.get());
    let profiler = vm.extension::<Profiler>();
    profiler.has_ticked.store(false, Ordering::Relaxed);
    let elapsed = profiler.sampled_at.replace(Instant::now()).map_or(Duration::ZERO, |then| then.elapsed());
    *profiler.stacks.entry(if stack.is_empty() { vec!["(main)".into()] } else { stack }).or_default() += elapsed;
    *profiler.lines.entry(place).or_default() += elapsed;
}

#[derive(Default)]
struct Row {
    calls: u64,
    /// In the sub's own ops.
    own: Duration,
    /// With the subs that it called.
    total: Duration,
}

impl Profiler {
    fn rows(&self) -> Vec<(&str, Row)> {
        let mut rows: HashMap<&str, Row> = HashMap::new();
        self.calls.values().for_each(|(_, name, count)| rows.entry(name).or_default().calls += count);
        for (stack, time) in &self.stacks {
            stack.last().inspect(|name| rows.entry(name).or_default().own += *time);
            // A recursive sub is on the stack many times, and its time passes once.
            HashSet::<&String>::from_iter(stack)
                .into_iter()
                .for_each(|name| rows.entry(name).or_default().total += *time);
        }
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|(name, row)| (Reverse((row.own, row.calls)), *name));
        rows
    }

    fn tables(&self, sources: &Sources) -> String {
        let whole: Duration = self.stacks.values().sum();
        let share = |time: Duration| {
            format!("{:8.3} {:5.1}", time.as_secs_f64(), 100.0 * time.div_duration_f64(whole.max(TICK)))
        };
        let mut text =
            format!("Profile of {:.3} seconds\n\n    self     %    total     %      calls  sub\n", whole.as_secs_f64());
        for (name, Row { calls, own, total }) in self.rows().into_iter().take(ROWS) {
            _ = writeln!(text, "{} {} {calls:10}  {name}", share(own), share(total));
        }
        text += "\n    self     %  line\n";
        let mut lines = Vec::from_iter(&self.lines);
        lines.sort_by_key(|(_, time)| Reverse(**time));
        for ((file, line), time) in lines.into_iter().take(ROWS) {
            let source: String = sources.quote(file, *line).chars().take(80).collect();
            _ = writeln!(text, "{}  {file}:{line}  {source}", share(*time));
        }
        text
    }

    fn folded_stacks(&self) -> String {
        let mut lines: Vec<String> =
            self.stacks.iter().map(|(stack, time)| format!("{} {}\n", stack.join(";"), time.as_micros())).collect();
        lines.sort();
        lines.concat()
    }
}

pub fn report(vm: &mut Machine, profile: &Profile) {
    let profiler = std::mem::take(vm.extension::<Profiler>());
    if profiler.process != std::process::id() {
        return;
    }
    let mut text = profiler.tables(vm.extension());
    if let Some(path) = &profile.stacks
        && let Err(error) = std::fs::write(path, profiler.folded_stacks())
    {
        _ = writeln!(text, "perlite: can't write {}: {error}", path.display());
    }
    // There is nowhere to report a failure to write this.
    _ = std::io::stderr().write_all(text.as_bytes());
}
