//! `%Config`: what programs ask about the interpreter and the system that it was built for.

use std::ffi::{c_int, c_long, c_short};

use crate::library::perl::module_names;
use crate::runtime::perl::magic::{self, HashMagic};
use crate::runtime::perl::system::variables::key_after;
use crate::runtime::perl::{convert, errors, search_path, signals};
use crate::runtime::{Flow, Host, Unwind};
use crate::value::Value;

const FIXED: &str = "PERL_REVISION=5 PERL_VERSION=36 PERL_SUBVERSION=0 PERL_API_REVISION=5 PERL_API_VERSION=36
    PERL_API_SUBVERSION=0 revision=5 patchlevel=36 subversion=0 version=5.36.0 api_revision=5 api_version=36
    api_subversion=0 api_versionstring=5.36.0 baserev=5.0 package=perl5 path_sep=: sh=/bin/sh exe_ext= _exe= so=so
    dlext=none dlsrc=dl_none.xs obj_ext=.o lib_ext=.a _a=.a _o=.o cc=cc ccflags= cppflags= optimize= ldflags= libs=
    gccversion= config_args= make=make pager=less useshrplib=false perladmin=root@localhost cf_email= ar=ar full_ar=ar ranlib=: ld=cc
    cccdlflags= ccdlflags= lddlflags= libc= libpth= perllibs= libperl=libperl.a installman1dir= installman3dir= man1dir=
    man3dir= man1direxp= man3direxp= installsiteman1dir= installsiteman3dir= installvendorman1dir= installvendorman3dir=
    usevendorprefix= installstyle=lib/perl5 inc_version_list= otherlibdirs= osvers= charbits=8
    charsize=1 ivsize=8 uvsize=8 nvsize=8 doublesize=8 longlongsize=8 lseeksize=8 i8size=1 i16size=2 i32size=4 i64size=8
    u8size=1 u16size=2 u32size=4 u64size=8 alignbytes=8 ivtype=long nvtype=double lseektype=off_t quadkind=2
    nvmantbits=52 doublemantbits=52 nv_preserves_uv_bits=53 nv_overflows_integers_at=9007199254740992 randbits=48
    randfunc=drand48 ivdformat=\"ld\" uvuformat=\"lu\" uvxformat=\"lx\" nvgformat=\"g\" sGMTIME_max=67768036191676799
    sGMTIME_min=-67768040609740800 sLOCALTIME_max=67768036191676799 sLOCALTIME_min=-67768040609740800 useposix=true
    usemymalloc=n afs=false afsroot=/afs taint_support= man1ext=1 man3ext=3 full_csh= csh=";

const DEFINED: &str = "use64bitint use64bitall uselargefiles useperlio default_inc_excludes_dot d_access d_alarm
    d_chown d_chroot d_crypt d_double_has_inf d_double_has_nan d_double_has_negative_zero d_double_has_subnormals
    d_double_style_ieee d_dirfd d_dup2 d_fchdir d_fchmod d_fchown d_fcntl d_fcntl_can_lock d_flock d_fork d_fsync
    d_futimes d_getaddrinfo d_getgrent d_getgrps d_gethbyaddr d_gethbyname d_gethname d_getlogin d_getnameinfo
    d_getpbyname d_getpbynumber d_getpgid d_getpgrp d_getppid d_getprior d_getpwent d_getsbyname d_getsbyport
    d_gettimeod d_inetaton d_inetntop d_inetpton d_killpg d_lchown d_link d_longlong d_lstat d_mkdir d_mkfifo d_mktime
    d_nanosleep d_nice d_nl_langinfo d_fegetround i_langinfo d_open3 d_pause d_pipe d_poll d_pwgecos d_pwpasswd d_quad d_readdir d_readlink d_rename d_rewinddir d_rmdir d_seekdir
    d_select d_setlocale d_setegid d_seteuid d_setitimer d_setpgid d_setpgrp d_setprior d_setregid d_setreuid d_setsid d_sigaction
    d_sigprocmask d_socket d_sockpair d_statblks d_strerror d_strftime d_strtod d_strtol d_strtoul d_symlink d_syscall
    d_sysconf d_system d_telldir d_times d_truncate d_tzname d_umask d_uname d_usleep d_wait4 d_waitpid i_fcntl i_grp
    i_pwd i_sysun i_termios i_unistd";

const DEFINED_ON_LINUX: &str =
    "d_msg d_msgctl d_msgget d_msgrcv d_msgsnd d_sem d_semctl d_semctl_semid_ds d_semget d_semop
    d_shm d_shmat d_shmctl d_shmdt d_shmget";

const UNDEFINED: &str = "useithreads usethreads use5005threads usemultiplicity uselongdouble usequadmath usedl usedevel
    usecrosscompile userelocatableinc usesitecustomize d_csh d_longdbl d_nv_preserves_uv d_pseudofork
    d_pwage d_pwchange d_pwclass d_pwcomment d_pwexpire d_pwquota ebcdic";

fn signal_facts() -> [(&'static str, String); 4] {
    let synonyms = signals::SYNONYMS.iter().map(|(name, number)| (name.to_string(), *number));
    let (names, numbers): (Vec<_>, Vec<_>) = (0..signals::COUNT)
        .map(|number| (signals::name(number), number))
        .chain(synonyms)
        .map(|(name, number)| (name + " ", format!("{number} ")))
        .unzip();
    let (count, size) = (signals::COUNT.to_string(), names.len().to_string());
    [("sig_name", names.concat()), ("sig_num", numbers.concat()), ("sig_count", count), ("sig_size", size)]
}

fn machine_facts() -> [(&'static str, String); 9] {
    let system = std::env::consts::OS.replace("macos", "darwin");
    let by_order = |little: &str, big: &str| if cfg!(target_endian = "little") { little } else { big }.to_owned();
    [
        ("archname", format!("{}-{system}", std::env::consts::ARCH)),
        ("osname", system),
        ("byteorder", by_order("12345678", "87654321")),
        ("doublekind", by_order("3", "4")),
        ("shortsize", size_of::<c_short>().to_string()),
        ("intsize", size_of::<c_int>().to_string()),
        ("longsize", size_of::<c_long>().to_string()),
        ("ptrsize", size_of::<usize>().to_string()),
        ("sizesize", size_of::<usize>().to_string()),
    ]
}

fn installation_facts() -> Vec<(&'static str, String)> {
    let program = std::env::current_exe().unwrap_or_default();
    let folder = program.parent().unwrap_or(&program).display().to_string();
    let prefix = program.ancestors().nth(2).unwrap_or(&program).display().to_string();
    let library = search_path::installed_folders().pop().unwrap_or_default().to_string();
    let modules = module_names().map(|name| name.replace("::", "/")).collect::<Vec<_>>().join(" ");
    let shared = |keys: &'static str, value: String| keys.split(' ').map(move |key| (key, value.clone()));
    shared("perlpath", program.display().to_string())
        .chain(shared("startperl", format!("#!{}", program.display())))
        .chain(shared("prefix prefixexp siteprefix siteprefixexp installprefix installprefixexp", prefix))
        .chain(shared("sitebin sitebinexp installsitebin installsitescript bin binexp installbin scriptdir scriptdirexp installscript", folder))
        .chain(shared("privlib privlibexp archlib archlibexp installprivlib installarchlib", library))
        .chain(shared(
            "installsitelib installsitearch vendorprefix vendorprefixexp sitelib sitelibexp sitearch sitearchexp vendorlib vendorlibexp vendorarch vendorarchexp",
            "".into(),
        ))
        .chain(shared("extensions known_extensions static_ext", modules))
        .collect()
}

/// Sorted by name.
struct Facts(Vec<(&'static str, Value)>);

impl Facts {
    fn find(&self, key: &Value) -> Option<&Value> {
        let key = convert::plain_text(key);
        self.0.binary_search_by_key(&key.bytes(), |(name, _)| name.as_bytes()).ok().map(|index| &self.0[index].1)
    }
}

fn read_only(host: &mut dyn Host) -> Unwind {
    errors::error(host, "%Config::Config is read-only\n")
}

impl HashMagic for Facts {
    fn fetch(&self, _: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(self.find(key).cloned().into())
    }

    fn exists(&self, _: &mut dyn Host, key: &Value) -> Flow<bool> {
        Ok(self.find(key).is_some())
    }

    fn next_key(&self, _: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        Ok(key_after(self.0.iter().map(|(name, _)| name.to_string()), previous))
    }

    fn store(&self, host: &mut dyn Host, _: &Value, _: Value) -> Flow<()> {
        Err(read_only(host))
    }

    fn delete(&self, host: &mut dyn Host, _: &Value) -> Flow<Value> {
        Err(read_only(host))
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        Err(read_only(host))
    }
}

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    let fixed = FIXED.split_whitespace().filter_map(|fact| fact.split_once('='));
    let on_linux = DEFINED_ON_LINUX.split_whitespace().filter(|_| cfg!(target_os = "linux"));
    let computed = signal_facts().into_iter().chain(machine_facts()).chain(installation_facts());
    let mut facts: Vec<(&str, Value)> = fixed
        .chain(DEFINED.split_whitespace().chain(on_linux).map(|name| (name, "define")))
        .map(|(name, value)| (name, value.into()))
        .chain(UNDEFINED.split_whitespace().map(|name| (name, Value::Undef)))
        .chain(computed.map(|(name, value)| (name, value.into())))
        .collect();
    facts.sort_by_key(|(name, _)| *name);
    magic::attach_to_hash(&host.symbols.global("Config::Config").hash(), Facts(facts));
    Ok(())
}
