//! The system's numbers that `Fcntl` names.

use crate::runtime::ruby::methods;
use crate::value::Value;

macro_rules! numbers {
    ($($name:ident)*) => { vec![$((stringify!($name), libc::$name as i64)),*] };
}

pub(super) use numbers;

methods! { FCNTL = |ruby, module: &Value, call|
    "__numbers" () => numbers!(
        F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_RDLCK F_UNLCK F_WRLCK FD_CLOEXEC
        O_ACCMODE O_APPEND O_CREAT O_EXCL O_NDELAY O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR O_TRUNC O_WRONLY
    );
}
