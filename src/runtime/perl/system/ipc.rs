//! System V messages, semaphores and shared memory.
//!
//! Invariant: each buffer that the kernel is given is as long as its command needs. Shared memory is attached only
//! while it is copied.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long, c_ushort, c_void};
use std::io;

use super::errno::OrErrno;
use super::{bytes, checked, int, true_number};
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::{convert, scalars, signals};
use crate::runtime::{Flow, Host, Want};
use crate::value::Value;

// These take only numbers.
unsafe extern "C" {
    safe fn msgget(key: libc::key_t, flags: c_int) -> c_int;
    safe fn semget(key: libc::key_t, count: c_int, flags: c_int) -> c_int;
    safe fn shmget(key: libc::key_t, size: usize, flags: c_int) -> c_int;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Facility {
    Messages,
    Semaphores,
    Memory,
}

impl Facility {
    /// `msgget KEY, FLAGS`, `semget KEY, COUNT, FLAGS` or `shmget KEY, SIZE, FLAGS`
    pub fn get(self, host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
        let (key, amount) = (int(host, &arguments[0])?, convert::integer(host, &arguments[1])?);
        let flags = arguments.get(2).map_or(Ok(amount as c_int), |flags| int(host, flags))?;
        let id = match self {
            Facility::Messages => msgget(key, flags),
            Facility::Semaphores => semget(key, amount as c_int, flags),
            Facility::Memory => shmget(key, amount as usize, flags),
        };
        Ok(checked(id).or_errno(host).into())
    }

    /// `msgctl ID, COMMAND, ARGUMENT` or `shmctl` likewise, or `semctl ID, NUMBER, COMMAND, ARGUMENT`
    pub fn control(self, host: &mut dyn Host, arguments: &[Value]) -> Flow<Vec<Value>> {
        let [id, number @ .., command, argument] = arguments else { return Ok(vec![Value::Undef]) };
        let (id, command) = (int(host, id)?, int(host, command)?);
        let number = number.first().map_or(Ok(0), |number| int(host, number))?;
        let Some(length) = self.structure_length(id, command).or_errno(host) else { return Ok(vec![Value::Undef]) };
        let is_given = command == libc::IPC_SET || self == Facility::Semaphores && command == libc::SETALL;
        let mut structure = if is_given { bytes(host, argument)?.bytes().to_vec() } else { vec![0; length] };
        if structure.len() != length {
            fail!(host, "Bad arg length for {}, is {}, should be {length}", host.operation(), structure.len());
        }
        let outcome = match (length, self, command) {
            (0, Facility::Semaphores, libc::SETVAL) => set_semaphore(id, number, int(host, argument)?),
            _ => self.call(id, number, command, &mut structure),
        };
        if outcome.is_ok() && length > 0 && !is_given {
            scalars::set(host, &scalars::cell_of(argument), structure.as_slice().into())?;
        }
        Ok(vec![outcome.or_errno(host).map(|result| true_number(result.into())).into()])
    }

    /// How many bytes a command reads or writes.
    fn structure_length(self, id: c_int, command: c_int) -> io::Result<usize> {
        Ok(match (self, command) {
            (Facility::Messages, libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::msqid_ds>(),
            (Facility::Memory, libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::shmid_ds>(),
            (Facility::Semaphores, libc::IPC_STAT | libc::IPC_SET) => size_of::<libc::semid_ds>(),
            (Facility::Semaphores, libc::GETALL | libc::SETALL) => {
                self.status::<libc::semid_ds>(id)?.sem_nsems as usize * size_of::<c_ushort>()
            }
            _ => 0,
        })
    }

    /// `Status` is the facility's own structure.
    fn status<Status>(self, id: c_int) -> io::Result<Status> {
        let mut structure = vec![0; size_of::<Status>()];
        self.call(id, 0, libc::IPC_STAT, &mut structure)?;
        // SAFETY: the bytes are as many as the structure has, and it holds only numbers.
        Ok(unsafe { structure.as_ptr().cast::<Status>().read_unaligned() })
    }

    fn call(self, id: c_int, number: c_int, command: c_int, structure: &mut [u8]) -> io::Result<c_int> {
        let start: *mut c_void =
            if structure.is_empty() { std::ptr::null_mut() } else { structure.as_mut_ptr().cast() };
        // SAFETY: the structure has the length that the command needs, or else is null, which the kernel refuses.
        checked(unsafe {
            match self {
                Facility::Messages => libc::msgctl(id, command, start.cast()),
                Facility::Semaphores => libc::semctl(id, number, command, start),
                Facility::Memory => libc::shmctl(id, command, start.cast()),
            }
        })
    }
}

fn set_semaphore(id: c_int, number: c_int, value: c_int) -> io::Result<c_int> {
    // SAFETY: this command takes a number.
    checked(unsafe { libc::semctl(id, number, libc::SETVAL, c_long::from(value)) })
}

/// After a call that waits, and that a signal may have cut short.
fn success<T>(host: &mut dyn Host, outcome: io::Result<T>) -> Flow<Value> {
    let has_succeeded = outcome.or_errno(host).is_some();
    signals::poll(host).map(|()| i32::from(has_succeeded).into())
}

/// `semop ID, OPERATIONS`
pub fn change_semaphores(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (id, mut operations) = (int(host, &arguments[0])?, bytes(host, &arguments[1])?.bytes().to_vec());
    let (count, left_over) =
        (operations.len() / size_of::<libc::sembuf>(), operations.len() % size_of::<libc::sembuf>());
    // SAFETY: the buffer has that many whole operations, or else none is asked for, which is an error.
    let outcome =
        checked(unsafe { libc::semop(id, operations.as_mut_ptr().cast(), if left_over == 0 { count } else { 0 }) });
    success(host, outcome)
}

/// A message starts with its type.
const TYPE_LENGTH: usize = size_of::<c_long>();

/// `msgsnd ID, MESSAGE, FLAGS`
pub fn send_message(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (id, message, flags) = (int(host, &arguments[0])?, bytes(host, &arguments[1])?, int(host, &arguments[2])?);
    let Some(length) = message.len().checked_sub(TYPE_LENGTH) else { fail!(host, "Arg too short for msgsnd") };
    // SAFETY: the message has its type and that many bytes more.
    let outcome = checked(unsafe { libc::msgsnd(id, message.bytes().as_ptr().cast(), length, flags) });
    success(host, outcome)
}

/// `msgrcv ID, VARIABLE, SIZE, TYPE, FLAGS`
pub fn receive_message(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let (id, room) = (int(host, &arguments[0])?, convert::integer(host, &arguments[2])?.max(0) as usize);
    let (wanted, flags) = (convert::integer(host, &arguments[3])?, int(host, &arguments[4])?);
    errors::check_size(host, room, 1, "msgrcv")?;
    let mut message = vec![0u8; TYPE_LENGTH + room];
    // SAFETY: the buffer has room for the type and that many bytes more.
    let length = checked(unsafe { libc::msgrcv(id, message.as_mut_ptr().cast(), room, wanted as c_long, flags) });
    if let Ok(length) = length {
        scalars::set(host, &scalars::cell_of(&arguments[1]), message[..TYPE_LENGTH + length as usize].into())?;
    }
    Ok(vec![success(host, length)?])
}

/// Lends `action` the part of a segment that the arguments `ID, _, POSITION, SIZE` name.
fn with_segment<T>(
    host: &mut dyn Host,
    arguments: &[Value],
    flags: c_int,
    action: impl FnOnce(*mut u8, usize) -> T,
) -> Flow<io::Result<T>> {
    let (id, position) = (int(host, &arguments[0])?, convert::integer(host, &arguments[2])? as usize);
    let size = convert::integer(host, &arguments[3])? as usize;
    Ok(Facility::Memory.status::<libc::shmid_ds>(id).and_then(|status| {
        position.checked_add(size).filter(|end| *end <= status.shm_segsz).ok_or(nix::Error::EFAULT)?;
        // SAFETY: the system chooses the address.
        let start = unsafe { libc::shmat(id, std::ptr::null(), flags) };
        checked(start.addr() as isize)?;
        let result = action(start.cast::<u8>().wrapping_add(position), size);
        // SAFETY: nothing refers to the segment any more.
        unsafe { libc::shmdt(start) };
        Ok(result)
    }))
}

/// `shmread ID, VARIABLE, POSITION, SIZE`
pub fn read_memory(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    // SAFETY: each byte is inside the segment. Another process may write it meanwhile, so it is read as volatile.
    let copy =
        |start: *mut u8, size| Vec::from_iter((0..size).map(|index| unsafe { start.add(index).read_volatile() }));
    let content = with_segment(host, arguments, libc::SHM_RDONLY, copy)?;
    if let Ok(content) = &content {
        scalars::set(host, &scalars::cell_of(&arguments[1]), content.as_slice().into())?;
    }
    Ok(vec![success(host, content)?])
}

/// `shmwrite ID, STRING, POSITION, SIZE`. A short string is filled out with NUL.
pub fn write_memory(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let content = bytes(host, &arguments[1])?;
    let outcome = with_segment(host, arguments, 0, |start, size| {
        for (index, byte) in (0..size).zip(content.bytes().iter().chain(std::iter::repeat(&0))) {
            // SAFETY: the byte is inside the segment.
            unsafe { start.add(index).write_volatile(*byte) };
        }
    })?;
    success(host, outcome)
}
