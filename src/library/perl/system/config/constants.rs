//! The entries of `%Config` that are the same on every machine.

pub const FIXED: &str = "_a=.a _o=.o afs=false afsroot=/afs alignbytes=8 api_revision=5 api_subversion=0 api_version=44
    api_versionstring=5.44.0 ar=ar baserev=5.0 castflags=0 cc=cc ccname=cc cf_by=perlite charbits=8 charsize=1
    clocktype=clock_t CONFIG=true config_argc=0 contains=grep cpplast=- cppminus=- cpprun=cpp cppstdin=cpp
    d_has_C_UTF8=true dlext=none dlsrc=dl_none.xs doublemantbits=52 doublesize=8 eagain=EAGAIN eunicefix=:
    firstmakefile=makefile fpossize=16 fpostype=fpos_t from=: full_ar=ar full_sed=sed gidformat=\"u\" gidsign=1
    gidsize=4 gidtype=gid_t groupstype=gid_t hint=recommended i16size=2 i16type=short i32size=4 i32type=int i64size=8
    i64type=long i8size=1 inc_version_list_init=0 installstyle=lib/perl5 ivdformat=\"ld\" ivsize=8 ivtype=long ld=cc
    ldlibpthname=LD_LIBRARY_PATH lib_ext=.a libperl=libperl.a longlongsize=8 lseeksize=8 lseektype=off_t make=make
    make_set_make=# man1ext=1 man3ext=3pm modetype=mode_t myhostname=localhost n=-n
    nv_overflows_integers_at=9007199254740992 nv_preserves_uv_bits=53 nveformat=\"e\" nvEUformat=\"E\" nvfformat=\"f\"
    nvFUformat=\"F\" nvgformat=\"g\" nvGUformat=\"G\" nvmantbits=52 nvsize=8 nvtype=double o_nonblock=O_NONBLOCK
    obj_ext=.o orderlib=false package=perl5 pager=less patchlevel=44 PATCHLEVEL=44 path_sep=: PERL_API_REVISION=5
    PERL_API_SUBVERSION=0 PERL_API_VERSION=44 PERL_CONFIG_SH=true PERL_REVISION=5 PERL_SUBVERSION=0 PERL_VERSION=44
    perladmin=root@localhost pidtype=pid_t quadkind=2 quadtype=long randbits=48 randfunc=drand48 ranlib=: rd_nodata=-1
    revision=5 runnm=false selectminbits=64 sGMTIME_max=67768036191676799 sGMTIME_min=-67768040609740800 sh=/bin/sh
    sharpbang=#! shsharp=true signal_t=void sizetype=size_t sLOCALTIME_max=67768036191676799
    sLOCALTIME_min=-67768040609740800 so=so socksizetype=socklen_t spackage=Perl5 spitshell=cat ssizetype=ssize_t
    st_dev_sign=1 st_dev_size=8 st_ino_sign=1 st_ino_size=8 startsh=#!/bin/sh stdchar=char SUBVERSION=0 subversion=0
    sysman=/usr/share/man/man1 targetsh=/bin/sh timetype=time_t to=: trnl=\\n u16size=2 u32size=4 u64size=8 u8size=1
    uidformat=\"u\" uidsign=1 uidsize=4 uidtype=uid_t uselanginfo=true usemymalloc=n usenm=false useopcode=false
    useposix=true useshrplib=false usevfork=false usrinc=/usr/include uvoformat=\"lo\" uvsize=8 uvuformat=\"lu\"
    taint_support=define uvxformat=\"lx\" uvXUformat=\"lX\" version=5.44.0";

pub const PHRASES: &[(&str, &str)] = &[
    ("direntrytype", "struct dirent"),
    ("issymlink", "test -h"),
    ("libpth", "/usr/local/lib /usr/lib /lib"),
    ("lns", "ln -s"),
    ("i8type", "signed char"),
    ("u8type", "unsigned char"),
    ("u16type", "unsigned short"),
    ("u32type", "unsigned int"),
    ("u64type", "unsigned long"),
    ("uquadtype", "unsigned long"),
    ("uvtype", "unsigned long"),
    ("version_patchlevel_string", "version 44 subversion 0"),
];

/// The commands that go by their own names.
pub const TOOLS: &str = "awk bison cat chmod comm cp cpp date echo egrep expr gmake grep gzip less ln ls mkdir more nm
    nroff perl rm sed sort test touch tr uname uniq yacc zip";

pub const EMPTY: &str = "_exe archname64 archobjs bash c cccdlflags ccdlflags ccflags ccflags_nolargefiles
    ccflags_uselargefiles ccstdflags ccsymbols ccversion ccwarnflags cf_email cf_time chgrp chown compress config_args
    cpio cppccsymbols cppflags cppsymbols cryptlib csh dynamic_ext exe_ext find full_csh gccversion git_branch
    git_commit_id git_describe glibpth gnulibc_version html1dir html1direxp html3dir html3direxp inc_version_list
    incpath incpth installhtml1dir installhtml3dir installsitehtml1dir installsitehtml3dir installvendorhtml1dir
    installvendorhtml3dir ksh lddlflags ldflags ldflags_nolargefiles ldflags_uselargefiles libc libs libs_nolargefiles
    libswanted libswanted_nolargefiles line lint locincpth loclibpth lp lpr mail mailx mv mydomain nonxs_ext optimize otherlibdirs
    perl_patchlevel PERL_PATCHLEVEL perllibs plibpth pr run sendmail shar sitehtml1dir sitehtml1direxp sitehtml3dir
    sitehtml3direxp sitelib_stem sleep sysroot tail tar targetarch targetdir targethost tbl tee troff
    vendorhtml1dir vendorhtml1direxp vendorhtml3dir vendorhtml3direxp vendorlib_stem vi xlibpth zcat";

pub const DEFINED: &str = "d_access d_acosh d_alarm d_chown d_chroot d_crypt d_difftime d_dirfd d_double_has_inf
    d_double_has_nan d_double_has_negative_zero d_double_has_subnormals d_double_style_ieee d_dup2 d_fchdir d_fchmod
    d_fchown d_fcntl d_fcntl_can_lock d_fegetround d_flexfnam d_flock d_fork d_fpclassify d_fsync d_futimes
    d_getaddrinfo d_getcwd d_getgrent d_getgrps d_gethbyaddr d_gethbyname d_gethname d_getitimer d_getlogin
    d_getnameinfo d_getpbyname d_getpbynumber d_getpgid d_getpgrp d_getppid d_getprior d_getpwent d_getsbyname
    d_getsbyport d_gettimeod d_ilogb d_inetaton d_inetntop d_inetpton d_killpg d_lc_monetary_2008 d_lchown d_link
    d_locconv d_longlong d_lstat d_mblen d_mbrtowc d_mbtowc d_mkdir d_mkfifo d_mkstemp d_mktime d_nanosleep d_nice
    d_nl_langinfo d_open3 d_pause d_pipe d_poll d_pwgecos d_pwpasswd d_quad d_readdir d_readlink d_rename d_rewinddir
    d_rmdir d_seekdir d_select d_setegid d_seteuid d_setitimer d_setlocale d_setpgid d_setpgrp d_setprior d_setregid
    d_setreuid d_setsid d_sigaction d_sigprocmask d_socket d_sockpair d_statblks d_strcoll d_strerror d_strftime
    d_strtod d_strtol d_strtoul d_strxfrm d_symlink d_syscall d_sysconf d_system d_telldir d_times d_truncate d_tzname
    d_umask d_uname d_usleep d_wait4 d_waitpid d_wcrtomb d_wctomb default_inc_excludes_dot i_fcntl i_grp i_langinfo
    i_locale i_netdb i_poll i_pwd i_sysun i_termios i_unistd prototype use64bitall use64bitint uselargefiles useperlio
    usevendorprefix";

pub const DEFINED_ON_LINUX: &str = "d_msg d_msgctl d_msgget d_msgrcv d_msgsnd d_procselfexe d_sem d_semctl
    d_semctl_semid_ds d_semctl_semun
    d_siginfo_si_errno d_siginfo_si_pid d_siginfo_si_status d_siginfo_si_uid d_semget d_semop d_shm d_shmat d_shmctl d_shmdt d_shmget";

pub const UNDEFINED: &str = "d_cplusplus d_csh d_libname_unique d_long_double_style_ieee_doubledouble d_longdbl
    d_nv_preserves_uv d_pseudofork d_pwage d_pwchange d_pwclass d_pwcomment d_pwexpire d_pwquota
    d_setlocale_accepts_any_locale_name d_ualarm ebcdic installusrbinperl multiarch use5005threads usecrosscompile
    usedefaultstrict usedevel usedl usedtrace useithreads uselongdouble usemorebits usemultiplicity usequadmath
    usereentrant userelocatableinc usesitecustomize usesocks usethreads useversionedarchname versiononly";
