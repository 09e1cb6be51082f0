//! `-i`: editing each file of `@ARGV` in place.
//!
//! Invariant: output goes to a temporary file beside the original, which is renamed over it only once all
//! of it is written. A `die`, a kill or a full disk leaves the original whole.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Channel, Handle, Mode, layers};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::system::{self, errno};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::stream::{Descriptor, Device};
use crate::runtime::{Flow, Host};
use crate::value::{Glob, Str};

pub struct Edit {
    /// The paths are absolute, since the program may change directory.
    original: PathBuf,
    /// As the program gave it.
    name: Str,
    temporary: PathBuf,
    backup: Option<PathBuf>,
    permissions: fs::Permissions,
    output: Handle,
    selected_before: Glob,
    /// A forked child must not finish its parent's edit.
    process: u32,
}

/// `$^I`, if editing is on.
pub(super) fn backup_pattern(host: &mut dyn Host) -> Flow<Option<Str>> {
    let cell = host.symbols.global("\x09").scalar();
    let pattern = scalars::get(host, &cell)?;
    pattern.is_defined().then(|| convert::text(host, &pattern)).transpose()
}

/// Each `*` stands for the file's name. A pattern with none is a suffix.
fn backup_name(file: &[u8], pattern: &[u8]) -> Vec<u8> {
    let parts: Vec<&[u8]> = pattern.split(|byte| *byte == b'*').collect();
    if parts.len() > 1 { parts.join(file) } else { [file, pattern].concat() }
}

fn create_beside(original: &Path, like: &fs::Metadata) -> io::Result<(File, PathBuf)> {
    let (file, path) = nix::unistd::mkstemp(&original.with_file_name("perliteXXXXXX"))?;
    let file = File::from(file);
    system::set_on_exec(file.as_raw_fd(), system::OnExec::Close);
    // Only a privileged user can keep another's ownership.
    _ = std::os::unix::fs::fchown(&file, Some(like.uid()), Some(like.gid()));
    Ok((file, path))
}

/// Selects `ARGVOUT`, opened on the replacement for `name`. Returns whether the file can be edited.
pub(super) fn begin(host: &mut dyn Host, argv: &Handle, name: &Str, pattern: &Str) -> Flow<bool> {
    crate::runtime::perl::taint::check(host, "inplace open")?;
    let started = fs::metadata(system::path_of(name)).and_then(|metadata| {
        let original = std::path::absolute(system::path_of(name))?;
        metadata
            .is_file()
            .then(|| Ok((create_beside(&original, &metadata)?, original, metadata.permissions())))
            .transpose()
    });
    let ((file, temporary), original, permissions) = match started {
        Ok(Some(started)) => started,
        Ok(None) => return skip(host, argv, format!("Can't do inplace edit: {name} is not a regular file")),
        Err(error) => return skip(host, argv, format!("Cannot make temp name: {}", errno::describe(&error))),
    };
    let backup = std::path::absolute(OsStr::from_bytes(&backup_name(name.bytes(), pattern.bytes()))).ok();
    let glob = host.symbols.global("ARGVOUT");
    let output = host.io.handle(glob.clone());
    output.install(Channel::new(Device::File(Descriptor::new(file)), Mode::Write));
    layers::apply_defaults(host, &output, Mode::Write)?;
    let selected_before = std::mem::replace(&mut host.io.selected, glob);
    let (backup, process) = (backup.filter(|backup| *backup != original), std::process::id());
    let name = name.clone();
    host.io.edits.push(Edit { original, name, temporary, backup, permissions, output, selected_before, process });
    Ok(true)
}

fn skip(host: &mut dyn Host, argv: &Handle, reason: String) -> Flow<bool> {
    argv.close_implicitly();
    warnings::warn_by_default(host, Category::Inplace, reason).map(|()| false)
}

impl Edit {
    fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    fn commit(&self) -> io::Result<()> {
        self.output.channel.take().map_or(Ok(()), |channel| channel.close().0)?;
        // Writing has cleared any set-user-ID bit.
        fs::set_permissions(&self.temporary, self.permissions.clone())?;
        if let Some(backup) = &self.backup {
            // A link keeps the original under its own name until the last step.
            _ = fs::remove_file(backup);
            fs::hard_link(&self.original, backup).or_else(|_| fs::copy(&self.original, backup).map(drop))?;
        }
        fs::rename(&self.temporary, &self.original)
    }
}

/// Puts the file that `ARGVOUT` has been writing in the place of the original.
pub(super) fn finish_current(host: &mut dyn Host) -> Flow<()> {
    let glob = host.symbols.global("ARGVOUT");
    let output = host.io.handle(glob);
    finish(host, &output).map(drop)
}

/// Completes the edit that `output` belongs to. Returns whether there is one.
pub(super) fn finish(host: &mut dyn Host, output: &Handle) -> Flow<bool> {
    let index = host.io.edits.iter().position(|edit| edit.output.slot.is(&output.slot) && edit.is_ours());
    let Some(edit) = index.map(|index| host.io.edits.remove(index)) else { return Ok(false) };
    host.io.selected = edit.selected_before.clone();
    let Err(error) = edit.commit() else { return Ok(true) };
    _ = fs::remove_file(&edit.temporary);
    host.errno = errno::of(&error);
    fail!(host, "Cannot complete in-place edit of {}: {}", edit.name, errno::describe(&error))
}

pub(super) fn finish_at_exit(host: &mut dyn Host, has_succeeded: bool) -> Flow<()> {
    host.io.edits.retain(Edit::is_ours);
    while has_succeeded && let Some(output) = host.io.edits.last().map(|edit| edit.output.clone()) {
        finish(host, &output)?;
    }
    for edit in host.io.edits.drain(..) {
        edit.output.channel.take();
        _ = fs::remove_file(edit.temporary);
    }
    Ok(())
}
