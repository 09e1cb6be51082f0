//! `IPC::SysV`, with the structures that the installed `IPC::Msg`, `IPC::Semaphore` and `IPC::SharedMem` unpack.

use std::mem::offset_of;

use super::exports::Export::OnRequest;
use super::exports::{self, Group};
use super::file_control;
use crate::library::perl::entry::set_variable;
use crate::runtime::perl::convert;
use crate::runtime::perl::system::errno::OrErrno;
use crate::runtime::perl::system::path;
use crate::runtime::{Flow, Host, Native};
use crate::value::Value;

const GROUPS: &[Group] = &[
    OnRequest.group("all", file_control::PERMISSIONS, "ftok shmat shmdt memread memwrite"),
    OnRequest.group(
        "all",
        constants! {
            GETALL GETNCNT GETPID GETVAL GETZCNT SETALL SETVAL IPC_CREAT IPC_EXCL IPC_INFO IPC_NOWAIT IPC_PRIVATE
            IPC_RMID IPC_SET IPC_STAT MSG_EXCEPT MSG_INFO MSG_NOERROR MSG_STAT SEM_INFO SEM_STAT SEM_UNDO SHM_HUGETLB
            SHM_LOCK SHM_NORESERVE SHM_R SHM_RDONLY SHM_REMAP SHM_RND SHM_UNLOCK SHM_W ENOSPC ENOSYS ENOMEM EACCES
        },
        "IPC_R IPC_W SEM_A SEM_R SHM_A SHMLBA",
    ),
];

pub static SYSTEM_V: &[Native] = &[
    Native::scalar("ftok", 1, make_key),
    Native::scalar("AUTOLOAD", 0, |host, _| exports::missing_constant(host, "IPC::SysV")),
];

/// A `pack` template for the fields of a structure, in the order in which the Perl class has them.
macro_rules! template {
    ($structure:ty, $permissions:ident: $($field:ident)*) => {
        [
            template!(@field $structure, $permissions.uid),
            template!(@field $structure, $permissions.gid),
            template!(@field $structure, $permissions.cuid),
            template!(@field $structure, $permissions.cgid),
            template!(@field $structure, $permissions.mode),
            $(template!(@field $structure, $field),)*
            format!("@{}", size_of::<$structure>()),
        ]
        .join(" ")
    };
    (@field $structure:ty, $($path:ident).+) => {
        field(offset_of!($structure, $($path).+), |structure: &$structure| &structure.$($path).+)
    };
}

fn field<Structure, Field>(offset: usize, _: fn(&Structure) -> &Field) -> String {
    format!("@{offset} {}", ["S", "L", "Q"][size_of::<Field>().ilog2() as usize - 1])
}

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    for (class, template) in [
        (
            "Msg",
            template!(libc::msqid_ds, msg_perm: msg_qnum msg_qbytes msg_lspid msg_lrpid msg_stime msg_rtime msg_ctime),
        ),
        ("Semaphore", template!(libc::semid_ds, sem_perm: sem_ctime sem_otime sem_nsems)),
        (
            "SharedMem",
            template!(libc::shmid_ds, shm_perm: shm_segsz shm_lpid shm_cpid shm_nattch shm_atime shm_dtime shm_ctime),
        ),
    ] {
        set_variable(host, &format!("IPC::{class}::stat::TEMPLATE"), template);
    }
    exports::publish(host, "IPC::SysV", GROUPS).map(drop)
}

/// `ftok PATH, PROJECT`, which is a number or a character.
fn make_key(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    use std::os::unix::fs::MetadataExt;
    let project = match arguments.get(1) {
        Some(Value::Str(letter)) => letter.bytes().first().map_or(0, |byte| u64::from(*byte)),
        Some(number) if number.is_defined() => convert::integer(host, number)? as u64,
        _ => 1,
    };
    let file = path(host, &arguments[0])?.and_then(|path| path.metadata().or_errno(host));
    Ok(file.map(|file| (file.ino() & 0xFFFF | (file.dev() & 0xFF) << 16 | (project & 0xFF) << 24) as i32).into())
}
