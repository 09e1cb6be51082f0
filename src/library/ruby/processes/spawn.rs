//! Starting another program, by a plan that `Perlite::Command` has made of the arguments of `spawn` or `exec`.
//!
//! A child that fails before its program starts reports that through a pipe, so the parent raises the error.

use std::convert::Infallible;
use std::ffi::{CString, OsStr};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::sys::resource::{self, Resource};
use nix::unistd::{self, AccessFlags};

use super::{amount, flush_everything, pid, resource_of, user_and_group};
use crate::library::ruby::io::control::{Blocking, set_blocking};
use crate::library::ruby::io::with_descriptors;
use crate::runtime::Flow;
use crate::runtime::process::calls::{self, Control};
use crate::runtime::process::{self, checked, path_of};
use crate::runtime::ruby::Ruby;
use crate::value::ruby::{Map, Symbol};
use crate::value::{Str, Value};

const DEFAULT_PATH: &[u8] = b"/usr/local/bin:/usr/bin:/bin";

pub struct Plan {
    program: Str,
    arguments: Vec<CString>,
    environment: Vec<CString>,
    search_path: Option<Str>,
    /// Each descriptor of the child, and the parent's that it is to be a copy of.
    redirections: Vec<(RawFd, RawFd)>,
    /// As `redirections`, but of what the child has after those.
    aliases: Vec<(RawFd, RawFd)>,
    closed: Vec<RawFd>,
    closes_others: bool,
    folder: Option<Str>,
    limits: Vec<(Resource, libc::rlim_t, libc::rlim_t)>,
    umask: Option<i64>,
    process_group: Option<i64>,
    user: Option<i64>,
    group: Option<i64>,
}

struct Reader<'a, 'r> {
    ruby: &'a mut Ruby<'r>,
    plan: &'a Map,
}

impl Reader<'_, '_> {
    fn optional<T>(&mut self, key: &str, read: impl FnOnce(&mut Ruby, &Value) -> Flow<T>) -> Flow<Option<T>> {
        self.plan.keyword(Symbol::new(key)).filter(Value::is_truthy).map(|value| read(self.ruby, &value)).transpose()
    }

    fn number(&mut self, key: &str) -> Flow<Option<i64>> {
        self.optional(key, |ruby, number| ruby.integer(number))
    }

    fn text(&mut self, key: &str) -> Flow<Option<Str>> {
        self.optional(key, |ruby, text| ruby.string(text))
    }

    fn list<T>(&mut self, key: &str, read: impl Fn(&mut Ruby, &Value) -> Flow<T>) -> Flow<Vec<T>> {
        let items =
            self.optional(key, |ruby, list| ruby.array(list)?.to_vec().iter().map(|item| read(ruby, item)).collect());
        items.map(Option::unwrap_or_default)
    }
}

fn word(ruby: &mut Ruby, text: &Value) -> Flow<CString> {
    ruby.string(text).map(|text| calls::c_string(text.bytes()))
}

fn fields<const N: usize>(ruby: &mut Ruby, row: &Value) -> Flow<[Value; N]> {
    let mut items = ruby.array(row)?.to_vec().into_iter();
    Ok(std::array::from_fn(|_| items.next().unwrap_or_default()))
}

fn pair(ruby: &mut Ruby, row: &Value) -> Flow<(RawFd, RawFd)> {
    let [target, source] = fields(ruby, row)?;
    Ok((ruby.integer(&target)? as RawFd, ruby.integer(&source)? as RawFd))
}

fn limit(ruby: &mut Ruby, row: &Value) -> Flow<(Resource, libc::rlim_t, libc::rlim_t)> {
    let [kind, soft, hard] = fields(ruby, row)?;
    let kind = ruby.integer(&kind)?;
    Ok((resource_of(ruby, kind)?, amount(ruby, &soft)?, amount(ruby, &hard)?))
}

impl Plan {
    pub fn read(ruby: &mut Ruby, plan: &Map) -> Flow<Plan> {
        let mut reader = Reader { ruby, plan };
        Ok(Plan {
            program: reader.text("program")?.unwrap_or_default(),
            arguments: reader.list("arguments", word)?,
            environment: reader.list("environment", word)?,
            search_path: reader.text("search_path")?,
            redirections: reader.list("redirections", pair)?,
            aliases: reader.list("aliases", pair)?,
            closed: reader.list("closed", |ruby, number| Ok(ruby.integer(number)? as RawFd))?,
            closes_others: reader.optional("close_others", |_, _| Ok(()))?.is_some(),
            folder: reader.text("chdir")?,
            limits: reader.list("limits", limit)?,
            umask: reader.number("umask")?,
            process_group: reader.number("pgroup")?,
            user: reader.number("uid")?,
            group: reader.number("gid")?,
        })
    }

    /// Returns the child, and the number of the error if it could not start its program.
    pub fn spawn(&self, ruby: &mut Ruby) -> Flow<(i32, Option<i32>)> {
        flush_everything(ruby)?;
        let started = with_descriptors(ruby, io::pipe).and_then(|(mut reports, reporter)| {
            let child = calls::fork()?;
            if child == 0 {
                self.start_in_child(reporter.as_raw_fd());
            }
            drop(reporter);
            let mut report = Vec::new();
            reports.read_to_end(&mut report)?;
            Ok((child, report.try_into().ok().map(i32::from_ne_bytes)))
        });
        started.map_err(|error| ruby.system_error(&error, "fork(2)"))
    }

    /// Returns only if it fails, with the number of the error.
    pub fn exec(&self, ruby: &mut Ruby) -> Flow<i32> {
        flush_everything(ruby)?;
        let Err(error) = self.start();
        Ok(error.raw_os_error().unwrap_or(libc::EINVAL))
    }

    fn start_in_child(&self, reporter: RawFd) -> ! {
        let reporter = self.out_of_the_way(reporter).unwrap_or(reporter);
        let Err(error) = self.start();
        let report = error.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes();
        _ = crate::runtime::stream::Descriptor::borrowed(reporter, |mut pipe| pipe.write_all(&report));
        calls::_exit(127)
    }

    /// A copy of a descriptor, with a number that the plan does not use. The program does not inherit it.
    fn out_of_the_way(&self, descriptor: RawFd) -> io::Result<RawFd> {
        let targets = self.redirections.iter().chain(&self.aliases).map(|(target, _)| target).chain(&self.closed);
        let lowest = targets.copied().fold(libc::STDERR_FILENO, RawFd::max) + 1;
        Control::File.with_number(descriptor, libc::F_DUPFD_CLOEXEC.into(), lowest.into())
    }

    fn start(&self) -> io::Result<Infallible> {
        self.process_group.map_or(Ok(()), |group| unistd::setpgid(pid(0), pid(group)))?;
        self.limits.iter().try_for_each(|(kind, soft, hard)| resource::setrlimit(*kind, *soft, *hard))?;
        self.umask.inspect(|mask| _ = calls::umask(*mask as _));
        self.arrange_descriptors()?;
        self.folder.as_ref().map_or(Ok(()), |folder| std::env::set_current_dir(path_of(folder)))?;
        user_and_group(self.user, self.group)?;
        let program = calls::c_string(self.find_program()?.as_os_str().as_bytes());
        calls::passing_on_huge_pages(|| match unistd::execve(&program, &self.arguments, &self.environment) {
            // A file with no `#!` line is a script for the shell.
            Err(nix::Error::ENOEXEC) => {
                let words = [&[c"sh".to_owned(), program], self.arguments.get(1..).unwrap_or_default()].concat();
                Ok(unistd::execve(c"/bin/sh", &words, &self.environment)?)
            }
            outcome => Ok(outcome?),
        })
    }

    fn arrange_descriptors(&self) -> io::Result<()> {
        if self.closes_others {
            let names = std::fs::read_dir("/dev/fd")?.flatten().map(|entry| entry.file_name());
            let numbers = names.filter_map(|name| name.to_str()?.parse::<RawFd>().ok());
            numbers
                .filter(|number| *number > libc::STDERR_FILENO)
                .for_each(|number| process::set_on_exec(number, process::OnExec::Close));
        }
        // A source may be the target of another redirection, so all are copied first.
        let copies = self.redirections.iter().map(|(target, source)| Ok((*target, self.out_of_the_way(*source)?)));
        for (target, source) in copies.collect::<io::Result<Vec<_>>>()?.iter().chain(&self.aliases) {
            checked(calls::dup2(*source, *target))?;
        }
        self.closed.iter().for_each(|number| _ = calls::close(*number));
        // Few programs expect a standard stream that does not wait.
        (0..=libc::STDERR_FILENO).for_each(|number| set_blocking(number, Blocking::Waits));
        Ok(())
    }

    fn find_program(&self) -> io::Result<PathBuf> {
        let name = path_of(&self.program);
        if self.program.bytes().contains(&b'/') {
            return Ok(name.to_owned());
        }
        let folders = self.search_path.as_ref().map_or(DEFAULT_PATH, Str::bytes).split(|byte| *byte == b':');
        let mut candidates = folders.map(|folder| Path::new(".").join(OsStr::from_bytes(folder)).join(name));
        let found = candidates.find(|path| path.is_file() && unistd::access(path, AccessFlags::X_OK).is_ok());
        found.ok_or(io::Error::from_raw_os_error(libc::ENOENT))
    }
}
