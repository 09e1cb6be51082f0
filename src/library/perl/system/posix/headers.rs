//! What `POSIX` exports, by the C header that each of its tags is named for.

use std::f64::consts;

use crate::library::perl::system::exports::Export::{ByDefault, OnRequest};
use crate::library::perl::system::exports::Group;
use crate::library::perl::system::{file_control, socket};

pub const FLOATS: &[(&str, f64)] = &[
    ("DBL_EPSILON", f64::EPSILON),
    ("DBL_MAX", f64::MAX),
    ("DBL_MIN", f64::MIN_POSITIVE),
    ("FLT_EPSILON", f32::EPSILON as f64),
    ("FLT_MAX", f32::MAX as f64),
    ("FLT_MIN", f32::MIN_POSITIVE as f64),
    ("HUGE_VAL", f64::INFINITY),
    ("INFINITY", f64::INFINITY),
    ("Inf", f64::INFINITY),
    ("NAN", f64::NAN),
    ("NaN", f64::NAN),
    ("M_1_PI", consts::FRAC_1_PI),
    ("M_2_PI", consts::FRAC_2_PI),
    ("M_2_SQRTPI", consts::FRAC_2_SQRT_PI),
    ("M_E", consts::E),
    ("M_LN10", consts::LN_10),
    ("M_LN2", consts::LN_2),
    ("M_LOG10E", consts::LOG10_E),
    ("M_LOG2E", consts::LOG2_E),
    ("M_PI", consts::PI),
    ("M_PI_2", consts::FRAC_PI_2),
    ("M_PI_4", consts::FRAC_PI_4),
    ("M_SQRT1_2", consts::FRAC_1_SQRT_2),
    ("M_SQRT2", consts::SQRT_2),
];

pub const GROUPS: &[Group] = &[
    ByDefault.group("ctype_h dirent_h grp_h pwd_h stdarg_h sys_times_h sys_types_h utime_h", &[], ""),
    ByDefault.group("assert_h", &[], "assert NDEBUG"),
    ByDefault.group("errno_h", &[], "errno EOTHER EPROCLIM"),
    ByDefault.group("fcntl_h", file_control::STANDARD, "creat"),
    ByDefault.group("fcntl_h stdio_h unistd_h", file_control::SEEK, ""),
    ByDefault.group("fcntl_h sys_stat_h", file_control::PERMISSIONS, "S_ISBLK S_ISCHR S_ISDIR S_ISFIFO S_ISREG"),
    ByDefault.group("sys_stat_h", &[], "fstat mkfifo"),
    ByDefault.group("locale_h stddef_h stdio_h stdlib_h stdlib_h_c99 string_h time_h unistd_h", constants! { NULL = 0 }, ""),
    ByDefault.group(
        "float_h",
        constants! {
            DBL_DIG = 15 DBL_MANT_DIG = 53 DBL_MAX_10_EXP = 308 DBL_MAX_EXP = 1024 DBL_MIN_10_EXP = { -307 }
            DBL_MIN_EXP = { -1021 } FLT_DIG = 6 FLT_MANT_DIG = 24 FLT_MAX_10_EXP = 38 FLT_MAX_EXP = 128
            FLT_MIN_10_EXP = { -37 } FLT_MIN_EXP = { -125 } FLT_RADIX = 2 FLT_ROUNDS = 1 LDBL_DIG = 18 LDBL_MANT_DIG = 64
            LDBL_MAX_10_EXP = 4932 LDBL_MAX_EXP = 16384 LDBL_MIN_10_EXP = { -4931 } LDBL_MIN_EXP = { -16381 }
        },
        "DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN LDBL_EPSILON LDBL_MAX LDBL_MIN",
    ),
    ByDefault.group(
        "limits_h",
        constants! {
            CHAR_BIT = 8 CHAR_MAX = { libc::c_char::MAX } CHAR_MIN = { libc::c_char::MIN } SCHAR_MAX = { i8::MAX }
            SCHAR_MIN = { i8::MIN } UCHAR_MAX = { u8::MAX } SHRT_MAX = { i16::MAX } SHRT_MIN = { i16::MIN }
            USHRT_MAX = { u16::MAX } INT_MAX = { i32::MAX } INT_MIN = { i32::MIN }
            UINT_MAX = { u32::MAX } LONG_MAX = { i64::MAX }
            LONG_MIN = { i64::MIN } SSIZE_MAX = { isize::MAX } MAX_CANON = 255 MAX_INPUT = 255 MB_LEN_MAX = 16
            NAME_MAX = 255 PATH_MAX PIPE_BUF _POSIX_ARG_MAX = 4096 _POSIX_CHILD_MAX = 25 _POSIX_LINK_MAX = 8
            _POSIX_MAX_CANON = 255 _POSIX_MAX_INPUT = 255 _POSIX_NAME_MAX = 14 _POSIX_NGROUPS_MAX = 8
            _POSIX_OPEN_MAX = 20 _POSIX_PATH_MAX = 256 _POSIX_PIPE_BUF = 512 _POSIX_SSIZE_MAX = 32767
            _POSIX_STREAM_MAX = 8 _POSIX_TZNAME_MAX = 6;
            linux: NGROUPS_MAX = 65536
        },
        "ULONG_MAX ARG_MAX CHILD_MAX LINK_MAX OPEN_MAX STREAM_MAX TZNAME_MAX",
    ),
    ByDefault.group(
        "locale_h",
        constants! {
            LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME;
            linux: LC_PAPER = 7 LC_NAME = 8 LC_ADDRESS = 9 LC_TELEPHONE = 10 LC_MEASUREMENT = 11 LC_IDENTIFICATION = 12
        },
        "localeconv setlocale LC_SYNTAX LC_TOD",
    ),
    ByDefault.group(
        "math_h math_h_c99",
        constants! {
            FP_NAN = 0 FP_INFINITE = 1 FP_ZERO = 2 FP_SUBNORMAL = 3 FP_NORMAL = 4 FP_ILOGB0 = { i32::MIN }
            FP_ILOGBNAN = { i32::MIN }
        },
        "M_1_PI M_2_PI M_2_SQRTPI M_E M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI M_PI_2 M_PI_4 M_SQRT1_2 M_SQRT2 HUGE_VAL INFINITY
         NAN acos asin atan ceil cosh fabs floor fmod frexp ldexp log10 modf pow sinh tan tanh",
    ),
    OnRequest.group(
        "math_h_c99",
        &[],
        "Inf NaN acosh asinh atanh cbrt copysign erf erfc exp2 expm1 fdim fma fmax fmin fpclassify hypot ilogb isfinite
         isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isunordered j0 j1 jn lgamma log1p
         log2 logb lrint lround nan nearbyint nextafter nexttoward remainder remquo rint round scalbn signbit tgamma
         trunc y0 y1 yn",
    ),
    OnRequest.group("fenv_h", constants! { FE_TONEAREST = 0 }, "FE_DOWNWARD FE_TOWARDZERO FE_UPWARD fegetround fesetround"),
    OnRequest.group("nan_payload", &[], "getpayload setpayload setpayloadsig issignaling"),
    OnRequest.group("netdb_h", socket::RESOLVER_ERRORS, ""),
    OnRequest.group("sys_socket_h", socket::MESSAGE_FLAGS, ""),
    OnRequest.group("sys_resource_h", constants! { PRIO_PROCESS PRIO_PGRP PRIO_USER }, ""),
    ByDefault.group("setjmp_h", &[], "longjmp setjmp siglongjmp sigsetjmp"),
    ByDefault.group(
        "signal_h",
        constants! {
            SA_NOCLDSTOP SA_NOCLDWAIT SA_NODEFER SA_ONSTACK SA_RESETHAND = { libc::SA_RESETHAND as u32 } SA_RESTART
            SA_SIGINFO SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGKILL SIGPIPE SIGPROF SIGQUIT
            SIGSEGV SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2 SIGVTALRM SIGXCPU SIGXFSZ
            SIG_BLOCK SIG_DFL SIG_ERR SIG_IGN SIG_SETMASK SIG_UNBLOCK;
            linux: SIGPOLL SIGRTMIN = 34 SIGRTMAX = 64
        },
        "%SIGRT raise sigaction signal sigpending sigprocmask sigsuspend",
    ),
    OnRequest.group(
        "signal_h_si_code",
        constants! {
            CLD_EXITED CLD_KILLED CLD_DUMPED CLD_TRAPPED CLD_STOPPED CLD_CONTINUED; linux: SI_USER SI_QUEUE SI_TIMER
            SI_ASYNCIO SI_MESGQ BUS_ADRALN BUS_ADRERR BUS_OBJERR TRAP_BRKPT TRAP_TRACE SEGV_MAPERR = 1 SEGV_ACCERR = 2
            FPE_INTDIV = 1 FPE_INTOVF = 2 FPE_FLTDIV = 3 FPE_FLTOVF = 4 FPE_FLTUND = 5 FPE_FLTRES = 6 FPE_FLTINV = 7
            FPE_FLTSUB = 8 ILL_ILLOPC = 1 ILL_ILLOPN = 2 ILL_ILLADR = 3 ILL_ILLTRP = 4 ILL_PRVOPC = 5 ILL_PRVREG = 6
            ILL_COPROC = 7 ILL_BADSTK = 8 POLL_IN = 1 POLL_OUT = 2 POLL_MSG = 3 POLL_ERR = 4 POLL_PRI = 5 POLL_HUP = 6
        },
        "",
    ),
    ByDefault.group("stddef_h", &[], "offsetof"),
    ByDefault.group(
        "stdio_h",
        constants! { BUFSIZ EOF FILENAME_MAX TMP_MAX L_ctermid = 9 L_cuserid = 9 },
        "stderr stdin stdout clearerr fclose fdopen feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread
         freopen fscanf fseek fsetpos ftell fwrite getchar gets perror putc putchar puts remove rewind scanf setbuf setvbuf
         sscanf tmpfile tmpnam ungetc vfprintf vprintf vsprintf",
    ),
    ByDefault.group(
        "stdlib_h stdlib_h_c99",
        constants! { EXIT_FAILURE EXIT_SUCCESS RAND_MAX MB_CUR_MAX = 6 },
        "abort atexit atof atoi atol bsearch calloc div free getenv labs ldiv malloc mblen mbstowcs mbtowc qsort realloc
         strtod strtol strtoul wcstombs wctomb",
    ),
    OnRequest.group("stdlib_h_c99", &[], "strtold"),
    ByDefault.group(
        "string_h",
        &[],
        "memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror strlen strncat strncmp
         strncpy strpbrk strrchr strspn strstr strtok strxfrm",
    ),
    ByDefault.group("sys_utsname_h", &[], "uname"),
    ByDefault.group(
        "sys_wait_h",
        constants! { WNOHANG WUNTRACED },
        "WEXITSTATUS WIFEXITED WIFSIGNALED WIFSTOPPED WSTOPSIG WTERMSIG",
    ),
    ByDefault.group(
        "termios_h",
        constants! {
            B0 B50 B75 B110 B134 B150 B200 B300 B600 B1200 B1800 B2400 B4800 B9600 B19200 B38400 BRKINT CLOCAL CREAD CS5 CS6
            CS7 CS8 CSIZE CSTOPB ECHO ECHOE ECHOK ECHONL HUPCL ICANON ICRNL IEXTEN IGNBRK IGNCR IGNPAR INLCR INPCK ISIG
            ISTRIP IXOFF IXON NCCS NOFLSH OPOST PARENB PARMRK PARODD TCIFLUSH TCIOFF TCIOFLUSH TCION TCOFLUSH TCOOFF TCOON
            TCSADRAIN TCSAFLUSH TCSANOW TOSTOP VEOF VEOL VERASE VINTR VKILL VMIN VQUIT VSTART VSTOP VSUSP VTIME
        },
        "cfgetispeed cfgetospeed cfsetispeed cfsetospeed tcdrain tcflow tcflush tcgetattr tcsendbreak tcsetattr",
    ),
    ByDefault.group(
        "time_h",
        constants! { CLOCKS_PER_SEC = 1_000_000 },
        "CLK_TCK asctime clock ctime difftime mktime strftime tzset tzname",
    ),
    ByDefault.group(
        "unistd_h",
        constants! {
            F_OK R_OK W_OK X_OK STDERR_FILENO STDIN_FILENO STDOUT_FILENO _PC_CHOWN_RESTRICTED _PC_LINK_MAX _PC_MAX_CANON
            _PC_MAX_INPUT _PC_NAME_MAX _PC_NO_TRUNC _PC_PATH_MAX _PC_PIPE_BUF _PC_VDISABLE _POSIX_CHOWN_RESTRICTED = 0
            _POSIX_JOB_CONTROL = 1 _POSIX_NO_TRUNC = 1 _POSIX_SAVED_IDS = 1 _POSIX_VDISABLE _POSIX_VERSION = 200_809
            _SC_ARG_MAX _SC_CHILD_MAX _SC_CLK_TCK _SC_JOB_CONTROL _SC_NGROUPS_MAX _SC_NPROCESSORS_ONLN _SC_OPEN_MAX
            _SC_PAGESIZE _SC_SAVED_IDS _SC_STREAM_MAX _SC_TZNAME_MAX _SC_VERSION
        },
        "_exit access ctermid cuserid dup2 dup execl execle execlp execv execve execvp fpathconf fsync getcwd getegid
         geteuid getgid getgroups getpid getuid isatty lseek pathconf pause setgid setpgid setsid setuid sysconf tcgetpgrp
         tcsetpgrp ttyname",
    ),
    OnRequest.group(
        "",
        &[],
        "abs alarm atan2 chdir chmod chown close closedir cos exit exp fcntl fileno fork getc getgrgid getgrnam getlogin
         getpgrp getppid getpwnam getpwuid gmtime kill lchown link localtime log mkdir nice open opendir pipe printf rand
         read readdir rename rewinddir rmdir sin sleep sprintf sqrt srand stat system time times umask unlink utime wait
         waitpid write L_tmpnam",
    ),
];
