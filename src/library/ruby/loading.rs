//! The built-in Ruby source, which is compiled on demand, and the native methods that go with it.
//!
//! What CRuby writes in C is built in. Everything else belongs to an installed Ruby, and only a few libraries that
//! small scripts rely on have a stand-in for when there is none.

use super::files::{self, status};
use super::{extensions, processes, records, require, sets, threads};
use crate::runtime::Flow;
use crate::runtime::ruby::{NativeMethod, Origin, Outcome, Ruby, Script, State, characters, methods};
use crate::value::Value;
use crate::value::ruby::{Module, Symbol};

pub struct BuiltIn {
    /// What `require` calls it, with a space between the names.
    names: &'static str,
    /// The constants that load it when they are first used.
    constants: &'static str,
    source: &'static str,
}

macro_rules! built_in {
    ($($names:literal $(for $constants:literal)? in $file:literal,)*) => {
        &[$(BuiltIn { names: $names, constants: concat!($($constants)?), source: include_str!($file) }),*]
    };
}

/// Parts of the core. Each is required as `perlite/NAME`.
pub static CORE: &[BuiltIn] = built_in! {
    "addresses" in "extensions/socket/addresses.rb",
    "argf" for "ARGF" in "loaded/argf.rb",
    "big_math" in "extensions/big_math.rb",
    "command" for "Perlite::Command" in "loaded/command.rb",
    "complex" for "Complex" in "loaded/complex.rb",
    "converter" in "loaded/converter.rb",
    "data" for "Data" in "loaded/data.rb",
    "date_parsing" for "Perlite::DateParsing" in "extensions/date_parsing.rb",
    "dir" for "Dir" in "loaded/dir.rb",
    "encoding" for "Encoding" in "loaded/encoding.rb",
    "enumerator" for "Enumerator" in "loaded/enumerator.rb",
    "env" for "ENV" in "loaded/env.rb",
    "errno" for "Errno" in "loaded/errno.rb",
    "file" for "File FileTest" in "loaded/file.rb",
    "formatter" for "Random::Formatter" in "loaded/formatter.rb",
    "gzip" in "extensions/gzip.rb",
    "identity" in "loaded/identity.rb",
    "lazy" in "loaded/lazy.rb",
    "location" in "loaded/location.rb",
    "instruction_sequence" for "RubyVM" in "loaded/instruction_sequence.rb",
    "marshal" for "Marshal" in "loaded/marshal.rb",
    "method" for "Method" in "loaded/method.rb",
    "object_space" for "ObjectSpace GC" in "loaded/object_space.rb",
    "pathname" for "Pathname" in "loaded/pathname.rb",
    "pipes" for "Perlite::Pipes" in "loaded/pipes.rb",
    "process" for "Process" in "loaded/process.rb",
    "rational" for "Rational" in "loaded/rational.rb",
    "set" for "Set" in "loaded/set.rb",
    "signal" for "Signal" in "loaded/signal.rb",
    "struct" for "Struct" in "loaded/struct.rb",
    "thread" for "Thread ThreadGroup Mutex Queue SizedQueue ConditionVariable ClosedQueueError" in "loaded/thread.rb",
    "time" for "Time" in "loaded/time.rb",
    "top" for "TOPLEVEL_BINDING RUBY_DESCRIPTION RUBY_PATCHLEVEL RUBY_COPYRIGHT RUBY_RELEASE_DATE RUBY_REVISION" in "loaded/top.rb",
    "warning" for "Warning" in "loaded/warning.rb",
    "waiting" for "IO::WaitReadable IO::WaitWritable IO::EAGAINWaitReadable IO::EAGAINWaitWritable \
        IO::EWOULDBLOCKWaitReadable IO::EWOULDBLOCKWaitWritable IO::TimeoutError" in "loaded/waiting.rb",
    "zones" for "Perlite::Zones" in "loaded/zones.rb",
};

/// What CRuby writes in C. Each replaces an installed Ruby's files of these names, which expect their own C half.
/// A name that ends in `.so` replaces only that half.
pub static EXTENSIONS: &[BuiltIn] = built_in! {
    "bigdecimal.so" in "extensions/bigdecimal.rb",
    "cgi/escape" in "extensions/cgi_escape.rb",
    "date date_core" in "extensions/date.rb",
    "digest digest/bubblebabble digest/md5 digest/rmd160 digest/sha1 digest/sha2" in "extensions/digest.rb",
    "erb/escape" in "extensions/erb_escape.rb",
    "etc" in "extensions/etc.rb",
    "fcntl" in "extensions/fcntl.rb",
    "io/console" in "extensions/console.rb",
    "io/nonblock" in "extensions/nonblock.rb",
    "json json/common json/ext json/version" in "extensions/json/json.rb",
    "monitor" for "Monitor MonitorMixin" in "extensions/monitor.rb",
    "psych.so" in "extensions/psych.rb",
    "rbconfig" for "RbConfig" in "extensions/rbconfig.rb",
    "rbconfig/sizeof" in "extensions/sizeof.rb",
    "socket.so" in "extensions/socket/socket.rb",
    "stringio" in "extensions/stringio.rb",
    "strscan" in "extensions/strscan.rb",
    "zlib" in "extensions/zlib.rb",
};

/// Each is loaded only if no file of its name is found.
pub static STAND_INS: &[BuiltIn] = built_in! {
    "benchmark" in "stand_ins/benchmark.rb",
    "bigdecimal bigdecimal/util" in "stand_ins/bigdecimal.rb",
    "forwardable" in "stand_ins/forwardable.rb",
    "ostruct" in "stand_ins/ostruct.rb",
    "pp" for "PP" in "stand_ins/pp.rb",
    "singleton" in "stand_ins/singleton.rb",
    "tempfile" in "stand_ins/tempfile.rb",
    "time" in "stand_ins/time.rb",
    "tmpdir" in "stand_ins/tmpdir.rb",
};

/// The methods that `Perlite.adopt` gives to the module of each name. `Name.self` stands for its singleton class.
static NATIVES: &[(&str, &[&[NativeMethod]])] = &[
    ("Data", &[records::RECORD]),
    ("Data.self", &[records::DATA_CLASS]),
    ("Date", &[extensions::date::DATE]),
    ("Date.self", &[extensions::date::DATE_CLASS]),
    ("Digest::Base.self", &[extensions::digest::BASE_CLASS]),
    ("Dir.self", &[files::DIR_CLASS]),
    ("Encoding", &[super::strings::encodings::ENCODING]),
    ("Encoding.self", &[super::strings::encodings::ENCODING_CLASS]),
    ("Etc.self", &[extensions::etc::ETC]),
    ("Fcntl.self", &[extensions::fcntl::FCNTL]),
    ("File", &[super::io::control::FILE]),
    (
        "File.self",
        &[files::FILE_CLASS, files::names::NAMES, status::FILE_CLASS, status::FILE_TESTS, status::FILE_QUESTIONS],
    ),
    ("File::Stat", &[status::STAT, status::STAT_TESTS, status::STAT_MAKING]),
    ("FileTest", &[status::FILE_TESTS, status::FILE_QUESTIONS]),
    ("IO::ConsoleMode.self", &[extensions::console::CONSOLE_MODE_CLASS]),
    ("JSON.self", &[extensions::json::JSON]),
    ("Marshal.self", &[super::marshal::MARSHAL]),
    ("Method", &[super::procs::METHOD]),
    ("Monitor", &[threads::locks::MONITOR]),
    ("Process", &[processes::PROCESS]),
    ("Process.self", &[processes::PROCESS_SUPPORT]),
    ("Psych::Emitter", &[extensions::psych::EMITTER]),
    ("Psych::Parser", &[extensions::psych::PARSER]),
    ("RbConfig.self", &[super::installation::RB_CONFIG]),
    ("Set", &[sets::SET]),
    ("Socket.self", &[extensions::socket::SOCKET_CLASS]),
    ("StringIO", &[extensions::stringio::STRING_IO]),
    ("StringScanner", &[super::regexps::SCANNER, super::regexps::SCANNER_SETUP]),
    ("Struct", &[records::RECORD, records::STRUCT]),
    ("Thread", &[threads::THREAD]),
    ("Thread.self", &[threads::THREAD_CLASS]),
    ("Thread::Backtrace::Location", &[super::exceptions::LOCATION]),
    ("Thread::ConditionVariable", &[threads::locks::CONDITION_VARIABLE]),
    ("Thread::Mutex", &[threads::locks::MUTEX]),
    ("Thread::Queue", &[threads::queues::QUEUE]),
    ("Time", &[super::time::TIME]),
    ("Time.self", &[super::time::TIME_CLASS]),
    ("Zlib.self", &[extensions::zlib::ZLIB]),
];

methods! { SUPPORT = |ruby, support: &Value, call|
    // For a class that has some methods of another, which is not its ancestor.
    "copy_methods" (source: Module, class: Module, names: &[Value]) => for name in names {
        let name = ruby.name(name)?;
        let method = ruby.existing_method(source, name)?;
        ruby.put_method(class, name, ruby.new_method(class, method.name, method.body.clone(), method.context));
    };
    // Gives a class that has just been opened its native methods.
    "adopt" (class: Module) => {
        let (name, singleton) = (ruby.module_name(class), ruby.singleton_class(&class.into())?);
        for (owner, tables) in NATIVES {
            let module = match owner.strip_prefix(name.as_str()) {
                Some("") => class,
                Some(".self") => singleton,
                _ => continue,
            };
            tables.iter().for_each(|table| super::define_methods(ruby, module, table));
        }
    };
}

pub fn define_autoloads(state: &State) {
    for (table, prefix) in [(CORE, require::CORE_PREFIX), (EXTENSIONS, ""), (STAND_INS, "")] {
        for built_in in table.iter().filter(|built_in| !built_in.constants.is_empty()) {
            let feature = format!("{prefix}{}", built_in.name()).into_value();
            let entries = built_in.constants(state).map(|constant| (constant, feature.clone()));
            state.autoloads.borrow_mut().extend(entries);
        }
    }
}

impl BuiltIn {
    pub fn find(table: &'static [BuiltIn], name: &[u8]) -> Option<&'static BuiltIn> {
        table.iter().find(|built_in| built_in.names.split(' ').any(|own| own.as_bytes() == name))
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or(self.names)
    }

    /// Each with the module that it is in.
    fn constants(&self, state: &State) -> impl Iterator<Item = (Module, Symbol)> {
        self.constants.split_whitespace().map(|path| match path.split_once("::") {
            Some(("IO", name)) => (state.core.io, Symbol::of_static(name)),
            Some(("Random", name)) => (state.core.random, Symbol::of_static(name)),
            Some((_, name)) => (state.core.support, Symbol::of_static(name)),
            None => (state.core.object, Symbol::of_static(path)),
        })
    }

    /// Leaves its constants for other code to define.
    pub fn withdraw(&self, ruby: &Ruby) {
        for constant in self.constants(ruby) {
            ruby.autoloads.borrow_mut().remove(&constant);
        }
    }

    /// No other thread runs meanwhile, so none can see a class that is half made.
    pub fn run(&self, ruby: &mut Ruby) -> Flow<()> {
        self.withdraw(ruby);
        let text = characters::utf8(self.source);
        let script = Script { text, file: "<internal>".into(), line: 1, origin: Origin::BuiltIn };
        threads::without_switching(ruby, |ruby| ruby.host.evaluate(script, None).map(drop))
    }
}
