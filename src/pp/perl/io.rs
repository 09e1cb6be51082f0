//! Ops on files, processes and the rest of the system.

use super::named::{arguments_start, list, scalar};
use crate::machine::{Machine, Pp};
use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::io::input::{self, Names};
use crate::runtime::perl::io::{Handle, argv, control, open, output, unbuffered};
use crate::runtime::perl::system::commands::{self, CommandLine};
use crate::runtime::perl::system::databases::{self, Database};
use crate::runtime::perl::system::{directories, files, processes, sockets, status, time, wildcards};
use crate::runtime::perl::{convert, deref, errors, overload, tie};
use crate::runtime::{Flow, Function, Host, Want};
use crate::value::Value;

/// The pp function for a list function that may change its arguments.
macro_rules! aliasing {
    ($function:expr) => {
        step!(|vm: &mut Machine, op| {
            let start = arguments_start(vm, op);
            vm.apply(Function::Aliasing($function), start, vm.want(op))
        })
    };
}

/// `( mark handle? list -- success )`
#[inline]
fn write(vm: &mut Machine, op: OpRef, function: fn(&mut dyn Host, &Handle, &[Value]) -> Flow<Value>) -> Flow<()> {
    let mark = vm.pop_mark();
    let success = vm.with_values(mark, |vm, arguments| {
        let (handle, items) = arguments.split_at(usize::from(op.has(Flags::STACKED)));
        match handle {
            [Value::Undef] => return Err(errors::error(vm, "Can't use an undefined value as a symbol reference")),
            // Only a constant may name a handle under `strict refs`.
            [name @ Value::Str(_)] if op.original().kids().get(1).is_some_and(|kid| kid.constant().is_none()) => {
                deref::glob(vm, name)?;
            }
            _ => {}
        }
        let handle = Handle::of_or_selected(vm, handle.first())?;
        function(vm, &handle, items)
    })?;
    vm.give(op, success)
}

/// `( handle? -- lines )`
fn read_line(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let source = if op.arity() == 0 { Value::Glob(vm.symbols.global("ARGV")) } else { vm.pop_value()? };
    let names = if op.has(Flags::PROBE) { Names::Literal } else { Names::Interpreted };
    if vm.want(op) == Want::List {
        let lines = input::read_lines(vm, &source, names)?;
        return vm.give_list(op, lines);
    }
    let line = input::read_line(vm, &source, names)?;
    give_one(vm, op, line)
}

/// For an op that could give a list, and whose context may be known only now.
#[inline]
fn give_one(vm: &mut Machine, op: OpRef, result: Value) -> Flow<()> {
    if op.want() == Want::Caller { vm.give_list(op, [result]) } else { vm.give(op, result) }
}

/// `( mark program? words -- status )`
fn run(vm: &mut Machine, op: OpRef, function: fn(&mut dyn Host, &CommandLine) -> Flow<Value>) -> Flow<()> {
    let mark = vm.pop_mark();
    let arguments: Vec<Value> = vm.take_values(mark)?;
    let (program, words) = arguments.split_at(usize::from(op.has(Flags::STACKED)));
    let line = CommandLine::of(vm, program.first(), words)?;
    let status = function(vm, &line)?;
    vm.give(op, status)
}

/// `( patterns -- names )`
fn glob(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let patterns = vm.pop_value()?;
    if let Some(class) = overload::overloading_class(vm, &patterns)
        && let Some(method) = overload::method(vm, &class, "<>")?
    {
        let items = vm.call(&method, &[patterns, Value::Undef, Value::False], vm.want(op))?;
        return vm.give_list(op, items);
    }
    if vm.want(op) == Want::List {
        let names = wildcards::all(vm, &patterns)?;
        return vm.give_list(op, names);
    }
    let name = wildcards::next(vm, std::ptr::from_ref(op).addr(), &patterns)?;
    give_one(vm, op, name)
}

/// The operand of the last file test, for the next in a stack such as `-f -r FILE`.
#[derive(Default)]
struct StackedOperand(Value);

/// `( file -- result )`, or in a stack `( inner-result -- result )`
fn file_test(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let Detail::Letter(letter) = op.detail.get() else { return Err(errors::unsupported(vm, "this file test")) };
    let (mut operand, is_stacked) = (vm.pop_value()?, op.has(Flags::PROBE));
    if is_stacked {
        if !convert::truth(vm, &operand)? {
            return vm.give(op, operand);
        }
        operand = std::mem::take(&mut vm.extension::<StackedOperand>().0);
    }
    let result = status::test(vm, letter, &operand, is_stacked)?;
    if op.next.get().is_some_and(|next| next.is(OpCode::FileTest) && next.has(Flags::PROBE)) {
        vm.extension::<StackedOperand>().0 = operand;
    }
    vm.give(op, result)
}

pub fn function_for(op: OpRef) -> Option<Pp> {
    on_handles(op).or_else(|| on_the_system(op)).or_else(|| on_databases(op)).or_else(|| between_processes(op))
}

fn on_handles(op: OpRef) -> Option<Pp> {
    use OpCode::*;
    Some(match op.code() {
        Print => step!(|vm, op| write(vm, op, output::print)),
        Say => step!(|vm, op| write(vm, op, output::say)),
        Printf => step!(|vm, op| write(vm, op, output::printf)),
        ReadLine => step!(read_line),
        Read => scalar!(input::read),
        Getc => scalar!(input::getc),
        Eof if op.has(Flags::STACKED) => scalar!(argv::eof),
        Eof => scalar!(input::eof),

        Open => scalar!(open::open),
        SysOpen => scalar!(open::sysopen),
        Pipe => scalar!(open::pipe),
        Close => scalar!(control::close),
        Binmode => scalar!(control::binmode),
        Fileno => scalar!(control::fileno),
        Select => scalar!(control::select),
        Tell => scalar!(control::tell),
        Seek => scalar!(control::seek),
        Truncate => scalar!(control::truncate),
        Flock => scalar!(control::flock),

        SysRead => scalar!(unbuffered::sysread),
        SysWrite => scalar!(unbuffered::syswrite),
        SysSeek => scalar!(unbuffered::sysseek),
        Fcntl => aliasing!(unbuffered::fcntl),
        Ioctl => aliasing!(unbuffered::ioctl),
        SelectReady => list!(unbuffered::select_ready),

        Socket => scalar!(sockets::socket),
        SocketPair => scalar!(sockets::socketpair),
        Bind => scalar!(sockets::bind),
        Connect => scalar!(sockets::connect),
        Listen => scalar!(sockets::listen),
        Accept => scalar!(sockets::accept),
        Shutdown => scalar!(sockets::shutdown),
        Send => scalar!(sockets::send),
        Recv => scalar!(sockets::recv),
        GetSockOpt => scalar!(sockets::getsockopt),
        SetSockOpt => scalar!(sockets::setsockopt),
        GetSockName => scalar!(sockets::getsockname),
        GetPeerName => scalar!(sockets::getpeername),

        OpenDir => scalar!(directories::opendir),
        ReadDir => list!(directories::readdir),
        TellDir => scalar!(directories::telldir),
        SeekDir => scalar!(directories::seekdir),
        RewindDir => scalar!(directories::rewinddir),
        CloseDir => scalar!(directories::closedir),
        _ => return None,
    })
}

fn on_the_system(op: OpRef) -> Option<Pp> {
    use OpCode::*;
    Some(match op.code() {
        FileTest => step!(file_test),
        Stat => list!(status::stat),
        Lstat => list!(status::lstat),
        Glob => step!(glob),
        Unlink => scalar!(files::unlink),
        Chmod => scalar!(files::chmod),
        Chown => scalar!(files::chown),
        Utime => scalar!(files::utime),
        Rename => scalar!(files::rename),
        Link => scalar!(files::link),
        Symlink => scalar!(files::symlink),
        ReadLink => scalar!(files::readlink),
        Mkdir => scalar!(files::mkdir),
        Rmdir => scalar!(files::rmdir),
        Chdir => scalar!(files::chdir),
        Chroot => scalar!(files::chroot),
        Dbmopen => scalar!(files::dbmopen),
        Dbmclose => scalar!(tie::untie),
        Umask => scalar!(files::umask),

        System => step!(|vm, op| run(vm, op, commands::system)),
        Exec => step!(|vm, op| run(vm, op, commands::exec)),
        Backtick => list!(commands::backticks),
        Fork => scalar!(processes::fork),
        Wait => scalar!(processes::wait),
        WaitPid => scalar!(processes::waitpid),
        Kill => scalar!(processes::kill),
        GetPpid => scalar!(processes::getppid),
        GetPgrp => scalar!(processes::getpgrp),
        SetPgrp => scalar!(processes::setpgrp),
        GetPriority => scalar!(processes::getpriority),
        SetPriority => scalar!(processes::setpriority),
        Syscall => aliasing!(processes::syscall),

        Time => scalar!(time::time),
        Times => list!(time::times),
        LocalTime => list!(time::localtime),
        GmTime => list!(time::gmtime),
        Sleep => scalar!(time::sleep),
        Alarm => scalar!(time::alarm),
        Crypt => scalar!(databases::crypt),
        GetLogin => scalar!(databases::getlogin),
        _ => return None,
    })
}

fn on_databases(op: OpRef) -> Option<Pp> {
    use OpCode::*;
    macro_rules! rows {
        ($($database:ident: $by_name:ident $by_number:ident $next:ident $open:ident $close:ident;)*) => {
            match op.code() {
                $(
                    $by_name => list!(|host, arguments, want| Database::$database.by_name(host, arguments, want)),
                    $by_number => list!(|_, arguments, want| Ok(Database::$database.by_number(arguments, want))),
                    $next => list!(|host, _, want| Database::$database.next(host, want)),
                    $open | $close => scalar!(|host, _| Database::$database.rewind(host)),
                )*
                _ => return None,
            }
        };
    }
    Some(rows! {
        Users: UserByName UserById NextUser OpenUsers CloseUsers;
        Groups: GroupByName GroupById NextGroup OpenGroups CloseGroups;
        Hosts: HostByName HostByAddress NextHost OpenHosts CloseHosts;
        Networks: NetByName NetByAddress NextNet OpenNets CloseNets;
        Protocols: ProtocolByName ProtocolByNumber NextProtocol OpenProtocols CloseProtocols;
        Services: ServiceByName ServiceByPort NextService OpenServices CloseServices;
    })
}

#[cfg(target_os = "linux")]
fn between_processes(op: OpRef) -> Option<Pp> {
    use OpCode::*;

    use crate::runtime::perl::system::ipc::{self, Facility};
    Some(match op.code() {
        Msgget => scalar!(|host, arguments| Facility::Messages.get(host, arguments)),
        Semget => scalar!(|host, arguments| Facility::Semaphores.get(host, arguments)),
        Shmget => scalar!(|host, arguments| Facility::Memory.get(host, arguments)),
        Msgctl => aliasing!(|host, arguments, _| Facility::Messages.control(host, arguments)),
        Semctl => aliasing!(|host, arguments, _| Facility::Semaphores.control(host, arguments)),
        Shmctl => aliasing!(|host, arguments, _| Facility::Memory.control(host, arguments)),
        Msgsnd => scalar!(ipc::send_message),
        Msgrcv => aliasing!(ipc::receive_message),
        Semop => scalar!(ipc::change_semaphores),
        Shmread => aliasing!(ipc::read_memory),
        Shmwrite => scalar!(ipc::write_memory),
        _ => return None,
    })
}

#[cfg(not(target_os = "linux"))]
fn between_processes(_: OpRef) -> Option<Pp> {
    None
}
