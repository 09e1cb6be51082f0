//! What `--jit-log` and `--jit-dump` write to standard error, about the body that is running.

use std::io::Write;
use std::time::Duration;

use super::emit::{Assembled, Listing};
use super::feedback::Profile;
use super::heat::Tier;
use super::plan::Plan;
use crate::machine::Machine;

fn write(text: &str) {
    // There is nowhere to report a failure to write this.
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn name(vm: &Machine) -> String {
    vm.frame().name().unwrap_or_default()
}

pub fn log(vm: &mut Machine, event: impl FnOnce() -> String) {
    if vm.extension::<Tier>().settings.logs {
        write(&format!("jit: {}: {}\n", name(vm), event()));
    }
}

/// Says where native code has been left, which is why it is being compiled again.
pub fn exits(vm: &mut Machine, profile: &Profile) {
    for (op, exits) in
        profile.ops.iter().filter_map(|op| Some((op, profile.get(op)?.exits))).filter(|(_, exits)| *exits > 0)
    {
        let (instruction, line) = (op.instruction().effects().name, op.site.get().line.get());
        log(vm, || format!("a guard of {instruction} at line {line} has failed {exits} times"));
    }
}

pub fn wants_listing(vm: &mut Machine) -> Listing {
    let Some(subs) = vm.extension::<Tier>().settings.dump.clone() else { return Listing::Unwanted };
    let name = name(vm);
    let is_named =
        |sub: &String| name.strip_suffix(sub.as_str()).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    if subs.is_empty() || subs.iter().any(is_named) { Listing::Wanted } else { Listing::Unwanted }
}

pub fn compiled(vm: &mut Machine, plan: &Plan, code: &Assembled, time: Duration) {
    let (native, all, bytes) = (plan.native_count(), plan.nodes.len(), code.size());
    log(vm, || {
        format!("compiled {native} of {all} instructions to {bytes} bytes in {:.1} ms", time.as_secs_f64() * 1e3)
    });
    if let Some(listing) = &code.listing {
        write(&format!("{}:\n{listing}\n", name(vm)));
    }
}
