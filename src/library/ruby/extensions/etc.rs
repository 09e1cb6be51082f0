//! The system's databases of users and groups, and facts about the machine.

use nix::unistd::{Gid, Group, Uid, User};

use super::fcntl::numbers;
use crate::library::ruby::paths;
use crate::runtime::Flow;
use crate::runtime::process::calls;
use crate::runtime::ruby::{Outcome, Ruby, characters, methods};
use crate::value::{Str, Value};

methods! { ETC = |ruby, etc: &Value, call|
    "__user" (key: &Value) => {
        let found = match key {
            Value::Text(name) => User::from_name(&name.lossy()),
            number => User::from_uid(Uid::from_raw(ruby.integer(number)? as u32)),
        };
        found.ok().flatten().map(user_fields)
    };
    "__group" (key: &Value) => {
        let found = match key {
            Value::Text(name) => Group::from_name(&name.lossy()),
            number => Group::from_gid(Gid::from_raw(ruby.integer(number)? as u32)),
        };
        found.ok().flatten().map(group_fields)
    };
    "__login" () => calls::login_name().map(characters::utf8);
    "__uname" () => {
        let system = nix::sys::utsname::uname().map_err(|error| ruby.system_error(&error.into(), "uname"))?;
        [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()].map(paths::value).to_vec()
    };
    "__numbers" () => numbers!(
        _CS_GNU_LIBC_VERSION _CS_GNU_LIBPTHREAD_VERSION _CS_PATH _CS_POSIX_V6_ILP32_OFF32_CFLAGS
        _CS_POSIX_V6_ILP32_OFF32_LDFLAGS _CS_POSIX_V6_ILP32_OFF32_LIBS _CS_POSIX_V6_ILP32_OFFBIG_CFLAGS
        _CS_POSIX_V6_ILP32_OFFBIG_LDFLAGS _CS_POSIX_V6_ILP32_OFFBIG_LIBS _CS_POSIX_V6_LP64_OFF64_CFLAGS
        _CS_POSIX_V6_LP64_OFF64_LDFLAGS _CS_POSIX_V6_LP64_OFF64_LIBS _CS_POSIX_V6_LPBIG_OFFBIG_CFLAGS
        _CS_POSIX_V6_LPBIG_OFFBIG_LDFLAGS _CS_POSIX_V6_LPBIG_OFFBIG_LIBS _CS_POSIX_V6_WIDTH_RESTRICTED_ENVS
        _CS_POSIX_V7_ILP32_OFF32_CFLAGS _CS_POSIX_V7_ILP32_OFF32_LDFLAGS _CS_POSIX_V7_ILP32_OFF32_LIBS
        _CS_POSIX_V7_ILP32_OFFBIG_CFLAGS _CS_POSIX_V7_ILP32_OFFBIG_LDFLAGS _CS_POSIX_V7_ILP32_OFFBIG_LIBS
        _CS_POSIX_V7_LP64_OFF64_CFLAGS _CS_POSIX_V7_LP64_OFF64_LDFLAGS _CS_POSIX_V7_LP64_OFF64_LIBS
        _CS_POSIX_V7_LPBIG_OFFBIG_CFLAGS _CS_POSIX_V7_LPBIG_OFFBIG_LDFLAGS _CS_POSIX_V7_LPBIG_OFFBIG_LIBS
        _CS_POSIX_V7_WIDTH_RESTRICTED_ENVS _CS_V6_ENV _CS_V7_ENV _PC_2_SYMLINKS _PC_ALLOC_SIZE_MIN _PC_ASYNC_IO
        _PC_CHOWN_RESTRICTED _PC_FILESIZEBITS _PC_LINK_MAX _PC_MAX_CANON _PC_MAX_INPUT _PC_NAME_MAX _PC_NO_TRUNC
        _PC_PATH_MAX _PC_PIPE_BUF _PC_PRIO_IO _PC_REC_INCR_XFER_SIZE _PC_REC_MAX_XFER_SIZE _PC_REC_MIN_XFER_SIZE
        _PC_REC_XFER_ALIGN _PC_SYMLINK_MAX _PC_SYNC_IO _PC_VDISABLE _SC_2_CHAR_TERM _SC_2_C_BIND _SC_2_C_DEV
        _SC_2_FORT_DEV _SC_2_FORT_RUN _SC_2_LOCALEDEF _SC_2_PBS _SC_2_PBS_ACCOUNTING _SC_2_PBS_CHECKPOINT
        _SC_2_PBS_LOCATE _SC_2_PBS_MESSAGE _SC_2_PBS_TRACK _SC_2_SW_DEV _SC_2_UPE _SC_2_VERSION _SC_ADVISORY_INFO
        _SC_AIO_LISTIO_MAX _SC_AIO_MAX _SC_AIO_PRIO_DELTA_MAX _SC_ARG_MAX _SC_ASYNCHRONOUS_IO _SC_ATEXIT_MAX
        _SC_AVPHYS_PAGES _SC_BARRIERS _SC_BC_BASE_MAX _SC_BC_DIM_MAX _SC_BC_SCALE_MAX _SC_BC_STRING_MAX _SC_CHILD_MAX
        _SC_CLK_TCK _SC_CLOCK_SELECTION _SC_COLL_WEIGHTS_MAX _SC_CPUTIME _SC_DELAYTIMER_MAX _SC_EXPR_NEST_MAX _SC_FSYNC
        _SC_GETGR_R_SIZE_MAX _SC_GETPW_R_SIZE_MAX _SC_HOST_NAME_MAX _SC_IOV_MAX _SC_IPV6 _SC_JOB_CONTROL _SC_LINE_MAX
        _SC_LOGIN_NAME_MAX _SC_MAPPED_FILES _SC_MEMLOCK _SC_MEMLOCK_RANGE _SC_MEMORY_PROTECTION _SC_MESSAGE_PASSING
        _SC_MONOTONIC_CLOCK _SC_MQ_OPEN_MAX _SC_MQ_PRIO_MAX _SC_NGROUPS_MAX _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN
        _SC_OPEN_MAX _SC_PAGESIZE _SC_PAGE_SIZE _SC_PHYS_PAGES _SC_PRIORITIZED_IO _SC_PRIORITY_SCHEDULING
        _SC_RAW_SOCKETS _SC_READER_WRITER_LOCKS _SC_REALTIME_SIGNALS _SC_REGEXP _SC_RE_DUP_MAX _SC_RTSIG_MAX
        _SC_SAVED_IDS _SC_SEMAPHORES _SC_SEM_NSEMS_MAX _SC_SEM_VALUE_MAX _SC_SHARED_MEMORY_OBJECTS _SC_SHELL
        _SC_SIGQUEUE_MAX _SC_SPAWN _SC_SPIN_LOCKS _SC_SPORADIC_SERVER _SC_SS_REPL_MAX _SC_STREAM_MAX _SC_SYMLOOP_MAX
        _SC_SYNCHRONIZED_IO _SC_THREADS _SC_THREAD_ATTR_STACKADDR _SC_THREAD_ATTR_STACKSIZE _SC_THREAD_CPUTIME
        _SC_THREAD_DESTRUCTOR_ITERATIONS _SC_THREAD_KEYS_MAX _SC_THREAD_PRIORITY_SCHEDULING _SC_THREAD_PRIO_INHERIT
        _SC_THREAD_PRIO_PROTECT _SC_THREAD_PROCESS_SHARED _SC_THREAD_ROBUST_PRIO_INHERIT _SC_THREAD_ROBUST_PRIO_PROTECT
        _SC_THREAD_SAFE_FUNCTIONS _SC_THREAD_SPORADIC_SERVER _SC_THREAD_STACK_MIN _SC_THREAD_THREADS_MAX _SC_TIMEOUTS
        _SC_TIMERS _SC_TIMER_MAX _SC_TRACE _SC_TRACE_EVENT_FILTER _SC_TRACE_EVENT_NAME_MAX _SC_TRACE_INHERIT
        _SC_TRACE_LOG _SC_TRACE_NAME_MAX _SC_TRACE_SYS_MAX _SC_TRACE_USER_EVENT_MAX _SC_TTY_NAME_MAX
        _SC_TYPED_MEMORY_OBJECTS _SC_TZNAME_MAX _SC_V6_ILP32_OFF32 _SC_V6_ILP32_OFFBIG _SC_V6_LP64_OFF64
        _SC_V6_LPBIG_OFFBIG _SC_V7_ILP32_OFF32 _SC_V7_ILP32_OFFBIG _SC_V7_LP64_OFF64 _SC_V7_LPBIG_OFFBIG _SC_VERSION
        _SC_XOPEN_CRYPT _SC_XOPEN_ENH_I18N _SC_XOPEN_REALTIME _SC_XOPEN_REALTIME_THREADS _SC_XOPEN_SHM _SC_XOPEN_STREAMS
        _SC_XOPEN_UNIX _SC_XOPEN_VERSION
    );
    "sysconf" (name: i64) => limit(ruby, "sysconf", || calls::sysconf(name as i32))?;
    "__pathconf" (descriptor: i64, name: i64) => limit(ruby, "fpathconf", || calls::fpathconf(descriptor as i32, name as i32))?;
    "confstr" (name: i64) => {
        calls::configuration_text(name as i32).map_err(|error| ruby.system_error(&error, "confstr"))?.map(|text| Str::from_bytes(&text))
    };
    "nprocessors" () => std::thread::available_parallelism().map_or(1, usize::from);
}

/// The answer of a function that gives -1 both for an error and for there being no limit.
fn limit(ruby: &mut Ruby, function: &str, ask: impl FnOnce() -> i64) -> Flow<Option<i64>> {
    nix::Error::clear();
    match ask() {
        -1 if nix::Error::last_raw() == 0 => Ok(None),
        -1 => Err(ruby.system_error(&std::io::Error::last_os_error(), function)),
        value => Ok(Some(value)),
    }
}

fn user_fields(user: User) -> Vec<Value> {
    vec![
        user.name.into_value(),
        characters::utf8(user.passwd.as_bytes()).into_value(),
        user.uid.as_raw().into(),
        user.gid.as_raw().into(),
        characters::utf8(user.gecos.as_bytes()).into_value(),
        paths::value(user.dir),
        paths::value(user.shell),
    ]
}

fn group_fields(group: Group) -> Vec<Value> {
    let password = characters::utf8(group.passwd.as_bytes()).into_value();
    vec![group.name.into_value(), password, group.gid.as_raw().into(), group.mem.into_value()]
}
