//! `$0`: the program's name. On Linux, assigning to it changes what `ps` shows.

use crate::runtime::perl::convert;
use crate::runtime::perl::magic::Computed;
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

#[derive(Default)]
pub struct ProgramName(pub Value);

pub const VARIABLE: Computed = Computed { get: |host| Ok(host.extension::<ProgramName>().0.clone()), set: Some(set) };

fn set(host: &mut dyn Host, name: Value) -> Flow<()> {
    if !super::is_confined(host) {
        show(&if name.is_defined() { convert::text(host, &name)? } else { Str::default() });
    }
    host.extension::<ProgramName>().0 = name;
    Ok(())
}

/// `ps` reads the memory in which the process got its arguments and its environment. Without `/proc`, it has
/// nothing to read, and so a failure here loses nothing.
#[cfg(target_os = "linux")]
fn show(title: &Str) {
    use std::os::unix::fs::FileExt;
    use std::sync::Once;

    static HAS_ROOM: Once = Once::new();
    /// Of the fields of `stat` that follow the name: where the arguments start, and where the environment ends.
    const BOUNDS: [usize; 2] = [45, 48];

    HAS_ROOM.call_once(super::calls::copy_environment);
    _ = nix::sys::prctl::set_name(&super::calls::c_string(title.bytes()));
    let status = std::fs::read("/proc/self/stat").unwrap_or_default();
    let fields = String::from_utf8_lossy(status.rsplit(|byte| *byte == b')').next().unwrap_or_default());
    let bounds = BOUNDS.map(|index| fields.split_whitespace().nth(index)?.parse::<usize>().ok());
    let [Some(start), Some(end)] = bounds else { return };
    let room = end.saturating_sub(start);
    let mut bytes = title.bytes()[..title.len().min(room.saturating_sub(1))].to_vec();
    bytes.resize(room, 0);
    let memory = std::fs::OpenOptions::new().write(true).open("/proc/self/mem");
    _ = memory.and_then(|memory| memory.write_all_at(&bytes, start as u64));
}

#[cfg(not(target_os = "linux"))]
fn show(_: &Str) {}
