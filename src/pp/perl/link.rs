//! The map from each of Perl's ops to the function that executes it.
//!
//! The match has no wildcard, so a new op does not compile until it has a function.

use super::io::aliasing;
use super::named::{list, scalar};
use super::{assignment, calls, control, elements, iteration, named, operators, references, sort, strings, variables};
use super::{debugger, formats, io, patterns, signatures};
use crate::machine::Pp;
use crate::optree::Access;
use crate::optree::Flags;
use crate::optree::instruction::perl::Trigger;
use crate::optree::{OpCode, OpRef};
use crate::pp::blocks;
use crate::pp::branches;
use crate::runtime::perl::functions::{self, lists, math, objects};
use crate::runtime::perl::io::{argv, control as handles, input, open, output, unbuffered};
use crate::runtime::perl::system::databases::{self, Database};
use crate::runtime::perl::system::{commands, directories, files, processes, sockets, status, time};
use crate::runtime::perl::text::{pack, sprintf};
use crate::runtime::perl::tie;

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    match op.code() {
        Catch => blocks::nothing,
        EnterTry => blocks::enter,
        LeaveTry => step!(blocks::leave),

        Gv => variables::glob,
        GvSv => step!(variables::global_scalar),
        PadSv => step!(variables::lexical_scalar),
        PadAv | PadHv => step!(variables::lexical_container),
        PadRange => step!(variables::pad_range),
        Rv2Sv => step!(variables::dereference_scalar),
        Rv2Av | Rv2Hv => step!(variables::dereference_container),
        Rv2Gv => step!(variables::dereference_glob),
        Rv2Cv => step!(variables::dereference_code),

        GlobElement => step!(references::glob_element),
        Reference => step!(references::reference),
        References => step!(references::references),
        AnonList => step!(references::anonymous_array),
        AnonHash => step!(references::anonymous_hash),
        AnonCode => references::anonymous_sub,

        LastIndex => step!(elements::last_index),
        ArrayElement | HashElement | Delete => step!(elements::element),
        Exists if op.arity() == 2 => step!(elements::element),
        Exists => step!(elements::sub_exists),
        GlobalElement | LexicalElement | MultiDeref => step!(elements::path),
        ArraySlice | HashSlice | ArrayPairs | HashPairs | DeleteSlice => step!(elements::slice),
        ListSlice => step!(elements::list_slice),

        Assign => step!(assignment::assign),
        ListAssign => step!(assignment::list_assign),
        RefAssign => step!(references::assign_reference),
        RefSlice => step!(references::assign_reference_slice),
        AndAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::True)),
        OrAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::False)),
        DorAssign => jump!(|vm, op| branches::logical_assign(vm, op, Trigger::Undefined)),
        PreIncrement | PreDecrement | PostIncrement | PostDecrement => step!(assignment::step),
        Undef => step!(assignment::undefine),
        Once => jump!(assignment::once),

        Add | Subtract | Multiply | Divide | Modulo | Power | LeftShift | RightShift | BitAnd | BitOr | BitXor
        | StringAnd | StringOr | StringXor | Concat | Repeat | Less | Greater | LessEqual | GreaterEqual | Equal
        | NotEqual | Compare | StringLess | StringGreater | StringLessEqual | StringGreaterEqual | StringEqual
        | StringNotEqual | StringCompare => step!(operators::binary),
        Negate | Complement | StringComplement | Not | Defined | Stringify => step!(operators::unary),
        Xor => step!(operators::exclusive_or),
        RepeatList => step!(operators::repeat_list),
        Reverse => step!(operators::reverse),
        MultiConcat => step!(strings::multi_concat),
        Chop | Chomp | ScalarChop | ScalarChomp => step!(strings::trim),
        Substr => step!(strings::substr),

        Range => control::range,
        Flip => jump!(control::flip),
        Flop => step!(control::flop),

        EnterIter => step!(iteration::enter_iter),
        Iter => step!(iteration::iter),
        AnyWhile => jump!(iteration::any_while),
        GrepStart | MapStart | AnyStart | AllStart => jump!(iteration::start_transform),
        GrepWhile => jump!(iteration::grep_while),
        MapWhile => jump!(iteration::map_while),
        Sort => step!(sort::sort),
        Next | Last | Redo => jump!(control::loop_control),
        LeaveWhen => jump!(control::leave_case),
        SmartMatch => step!(operators::smart_match),
        Goto => jump!(control::goto),
        Defer => step!(control::defer),
        EnterEval => step!(control::eval_text),
        Require => step!(control::require),
        DoFile => step!(control::do_file),

        DbState => step!(debugger::statement),
        EnterSub if op.has(Flags::DEBUGGED) => jump!(debugger::enter_sub),
        EnterSub => jump!(calls::enter_sub),
        LeaveSub => jump!(calls::leave_sub),
        Return => jump!(calls::return_from),
        MethodNamed | Method => step!(calls::method),
        MethodStart => step!(signatures::start_method),
        ArgCheck => step!(signatures::check_arguments),
        ArgElement => step!(signatures::bind_parameter),
        ArgDefault => jump!(signatures::default_parameter),
        WantArray => step!(calls::want_array),
        CurrentSub => step!(calls::current_sub),
        Prototype => step!(calls::prototype),

        Sin => scalar!(math::sin),
        Cos => scalar!(math::cos),
        Exp => scalar!(math::exp),
        Log => scalar!(math::log),
        Sqrt => scalar!(math::sqrt),
        Atan2 => scalar!(math::atan2),
        Int => scalar!(math::int),
        Abs => scalar!(math::abs),
        Hex => scalar!(math::hex),
        Oct => scalar!(math::oct),
        Rand => scalar!(math::rand),
        Srand => scalar!(math::srand),

        Length => scalar!(functions::strings::length),
        Index => scalar!(functions::strings::index),
        Rindex => scalar!(functions::strings::rindex),
        Ord => scalar!(functions::strings::ord),
        Chr => scalar!(functions::strings::chr),
        Lc => scalar!(functions::strings::lc),
        Uc => scalar!(functions::strings::uc),
        Fc => scalar!(functions::strings::fc),
        LcFirst => scalar!(functions::strings::lcfirst),
        UcFirst => scalar!(functions::strings::ucfirst),
        QuoteMeta => scalar!(functions::strings::quotemeta),
        Join => step!(operators::join),

        Push => list!(lists::push),
        Unshift => list!(lists::unshift),
        Pop | Shift if op.access() == Access::Modify => step!(elements::remove_end),
        Pop => scalar!(lists::pop),
        Shift => scalar!(lists::shift),
        Splice => list!(lists::splice),
        Keys if op.access() == Access::Modify => list!(lists::keys_as_variable),
        Keys => list!(lists::keys),
        Values if op.access() == Access::Read => list!(lists::values),
        Values => list!(lists::value_aliases),
        Each => list!(lists::each),

        Ref => scalar!(objects::reference_kind),
        Bless => scalar!(objects::bless),
        Isa => scalar!(objects::isa),
        Reset => scalar!(objects::reset),
        Study => scalar!(objects::study),
        Tie => step!(named::tie_variable),
        Tied => scalar!(tie::tied),
        Untie => scalar!(tie::untie),

        Die => scalar!(functions::control::die),
        Warn => scalar!(functions::control::warn),
        Exit => scalar!(functions::control::exit),
        Caller => list!(functions::control::caller),

        Match if patterns::is_global(op) => step!(patterns::match_globally),
        Match => step!(patterns::match_once),
        Substitute => patterns::substitution,
        QuoteRegex => step!(patterns::quote_regex),
        Split => step!(patterns::split),
        Transliterate => step!(patterns::transliterate),
        Pos => step!(patterns::position),
        Sprintf => scalar!(sprintf::sprintf),
        Pack => scalar!(pack::pack),
        Unpack => list!(pack::unpack),
        Vec => step!(strings::vec),
        Formline => step!(formats::formline),
        Write => step!(formats::write),

        Print => step!(|vm, op| io::write(vm, op, output::print)),
        Say => step!(|vm, op| io::write(vm, op, output::say)),
        Printf => step!(|vm, op| io::write(vm, op, output::printf)),
        ReadLine => step!(io::read_line),
        Read => scalar!(input::read),
        Getc => scalar!(input::getc),
        Eof if op.has(Flags::STACKED) => scalar!(argv::eof),
        Eof => scalar!(input::eof),

        Open => scalar!(open::open),
        SysOpen => scalar!(open::sysopen),
        Pipe => scalar!(open::pipe),
        Close => scalar!(handles::close),
        Binmode => scalar!(handles::binmode),
        Fileno => scalar!(handles::fileno),
        Select => scalar!(handles::select),
        Tell => scalar!(handles::tell),
        Seek => scalar!(handles::seek),
        Truncate => scalar!(handles::truncate),
        Flock => scalar!(handles::flock),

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

        FileTest => step!(io::file_test),
        Stat => list!(status::stat),
        Lstat => list!(status::lstat),
        Glob => step!(io::glob),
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

        System => step!(|vm, op| io::run(vm, op, commands::system)),
        Exec => step!(|vm, op| io::run(vm, op, commands::exec)),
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

        UserByName => list!(|host, arguments, want| Database::Users.by_name(host, arguments, want)),
        UserById => list!(|_, arguments, want| Ok(Database::Users.by_number(arguments, want))),
        NextUser => list!(|host, _, want| Database::Users.next(host, want)),
        OpenUsers | CloseUsers => scalar!(|host, _| Database::Users.rewind(host)),
        GroupByName => list!(|host, arguments, want| Database::Groups.by_name(host, arguments, want)),
        GroupById => list!(|_, arguments, want| Ok(Database::Groups.by_number(arguments, want))),
        NextGroup => list!(|host, _, want| Database::Groups.next(host, want)),
        OpenGroups | CloseGroups => scalar!(|host, _| Database::Groups.rewind(host)),
        HostByName => list!(|host, arguments, want| Database::Hosts.by_name(host, arguments, want)),
        HostByAddress => list!(|_, arguments, want| Ok(Database::Hosts.by_number(arguments, want))),
        NextHost => list!(|host, _, want| Database::Hosts.next(host, want)),
        OpenHosts | CloseHosts => scalar!(|host, _| Database::Hosts.rewind(host)),
        NetByName => list!(|host, arguments, want| Database::Networks.by_name(host, arguments, want)),
        NetByAddress => list!(|_, arguments, want| Ok(Database::Networks.by_number(arguments, want))),
        NextNet => list!(|host, _, want| Database::Networks.next(host, want)),
        OpenNets | CloseNets => scalar!(|host, _| Database::Networks.rewind(host)),
        ProtocolByName => list!(|host, arguments, want| Database::Protocols.by_name(host, arguments, want)),
        ProtocolByNumber => list!(|_, arguments, want| Ok(Database::Protocols.by_number(arguments, want))),
        NextProtocol => list!(|host, _, want| Database::Protocols.next(host, want)),
        OpenProtocols | CloseProtocols => scalar!(|host, _| Database::Protocols.rewind(host)),
        ServiceByName => list!(|host, arguments, want| Database::Services.by_name(host, arguments, want)),
        ServiceByPort => list!(|_, arguments, want| Ok(Database::Services.by_number(arguments, want))),
        NextService => list!(|host, _, want| Database::Services.next(host, want)),
        OpenServices | CloseServices => scalar!(|host, _| Database::Services.rewind(host)),

        // Only Linux has these.
        Msgget | Semget | Shmget | Msgctl | Semctl | Shmctl | Msgsnd | Msgrcv | Semop | Shmread | Shmwrite => {
            io::ipc_function_for(op).unwrap_or(step!(named::unsupported))
        }

        // Both languages have these, and `pp::link` gives them their functions.
        Null | Stub | Scalar | PushMark | List | LineSeq | NextState | Enter | Leave | Scope | Const | CmpChainDup
        | CmpChainAnd | And | Or | Dor | CondExpr | EnterLoop | Unstack | LeaveLoop | If | TestAnd | TestOr
        | TestNot | Instruction => step!(named::unsupported),
        // These are Ruby's.
        PutSelf | GetLocal | SetLocal | GetField | SetField | GetGlobal | SetGlobal | GetConstant | CheckMissing
        | ExpandArray | PutString | ToString | ConcatStrings | NewArray | NewHash | DefineMethod | DefineClass
        | SendMessage | InvokeSuper | InvokeBlock | Label | Restart | ExitLabel | Attempt | Rethrow | LeaveFrame
        | ThrowReturn | ThrowBreak | OptPlus | OptMinus | OptMultiply | OptDivide | OptModulo | OptAnd | OptOr
        | OptXor | OptShiftRight | OptShiftLeft | OptLess | OptLessEqual | OptGreater | OptGreaterEqual | OptEqual
        | OptNotEqual | OptCaseEqual | OptElement | OptStore | OptLength | OptSize | OptIsEmpty | OptIsNil | OptNot => {
            step!(named::unsupported)
        }
        // The front end replaces `lock` with its operand.
        Lock => step!(named::unsupported),
        // perl's peephole makes these, and `optimized` has their functions.
        RegComp | RegCompList | RegCompOnce | SharedUndef | SubstCont | SplitAssign | ReadLineAssign | Rv2Handle
        | PadKeys | Rv2Keys | MultiFormat | IndexTest | RindexTest => step!(named::unsupported),
    }
}
