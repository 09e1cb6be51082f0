//! What the API promises beyond its doc tests: independence, clean-up, and limits on data.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use std::rc::Rc;
use std::time::Duration;

use perlite::Language::{Perl, Ruby};
use perlite::{BigInt, Data, Error, IndexMap, Interpreter, Metered};

thread_local! {
    static BYTES_HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES_HELD.set(BYTES_HELD.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_HELD.set(BYTES_HELD.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered<Counting> = Metered(Counting);

/// What one more interpreter leaves behind, once tables that a thread builds only once exist.
fn bytes_leaked(language: perlite::Language, source: &str) -> isize {
    let held_after_a_run = || {
        Interpreter::new().eval(language, source).unwrap();
        BYTES_HELD.get()
    };
    let before = held_after_a_run();
    held_after_a_run() - before
}

#[test]
fn dropping_a_perl_interpreter_frees_its_memory() {
    for source in [
        "1",
        "our @big = map { { key => 'x' x 100 } } 1 .. 1000; 1",
        "use List::Util 'sum'; use POSIX; use Data::Dumper; use Carp; Dumper(sum 1, floor 2.5)",
        "my $count; sub up { ++$count < 3 ? up() : $count } up()",
        "package Shape { sub new { bless {}, shift } sub area { 1 } sub DESTROY { } } @Square::ISA = 'Shape';
         our $kept = Square->new; $kept->area",
        "'abc' =~ /(?<first>a)/; $SIG{__WARN__} = sub { $+{first} }; open our $file, '<', \\'text'; <$file>",
        "my ($ring, %owner) = []; push @$ring, $ring; $owner{self} = \\%owner; my $again; $again = sub { $again }; 1",
    ] {
        assert_eq!(bytes_leaked(Perl, source), 0, "{source}");
    }
}

#[test]
fn dropping_runs_end_blocks_and_then_destructors() {
    let (events, mut interpreter) = (Rc::new(RefCell::new(Vec::new())), Interpreter::new());
    let log = events.clone();
    let note = move |words: &[Data]| {
        log.borrow_mut().extend_from_slice(words);
        Ok(Data::Nothing)
    };
    interpreter.define(Perl, "note", note).unwrap();
    interpreter.eval(Perl, "sub DESTROY { note('destroyed') } END { note('end') } $kept = bless []; 1").unwrap();
    assert_eq!(*events.borrow(), []);
    drop(interpreter);
    assert_eq!(*events.borrow(), ["end".into(), "destroyed".into()]);
}

#[test]
fn interpreters_on_different_threads_share_nothing() {
    let work = |number: i64| {
        let mut interpreter = Interpreter::new();
        interpreter.capture_output();
        let source = format!("$ENV{{OWN}} = {number}; $total += $ENV{{OWN}} for 1 .. 100_000; print $total");
        interpreter.eval(Perl, &source).unwrap();
        assert_eq!(interpreter.take_output(), (100_000 * number).to_string().as_bytes());
    };
    std::thread::scope(|scope| {
        for number in 1..=4 {
            scope.spawn(move || work(number));
        }
        let mut stopped = Interpreter::new();
        stopped.set_time_limit(Some(Duration::from_millis(1)));
        assert_eq!(stopped.eval(Perl, "1 while 1"), Err(Error::TimeLimit));
    });
    assert_eq!(std::env::var_os("OWN"), None);
}

fn every_kind_of_data() -> Data {
    let map = IndexMap::from([("é".into(), Data::from_iter([1.5])), ("none".into(), Data::Nothing)]);
    Data::List(vec![true.into(), false.into(), i64::MIN.into(), "☺".into(), Data::Bytes(vec![0xFF]), Data::Map(map)])
}

#[test]
fn data_comes_back_from_perl_as_it_went() {
    let mut interpreter = Interpreter::new();
    interpreter.eval(Perl, "sub same { shift }").unwrap();
    assert_eq!(interpreter.call(Perl, "same", &[every_kind_of_data()]), Ok(every_kind_of_data()));
}

#[test]
fn each_failure_of_perl_is_a_value_and_leaves_the_interpreter_usable() {
    let mut interpreter = Interpreter::new();
    for (source, expected) in [
        ("1 + ;", "syntax error"),
        ("sub again { 1 + again() } again()", "recursion"),
        ("$SIG{INT} = sub { }", "affects the whole process"),
        ("fork", "affects the whole process"),
        ("last", "outside a loop block"),
    ] {
        let outcome = interpreter.eval(Perl, source);
        assert!(matches!(&outcome, Err(Error::Exception(message)) if message.contains(expected)), "{outcome:?}");
        assert_eq!(interpreter.eval(Perl, "6 * 7"), Ok(42.into()));
    }
    let missing = interpreter.call(Perl, "missing", &[]).unwrap_err().to_string();
    assert!(missing.starts_with("Undefined subroutine &main::missing called"), "{missing}");
}

#[test]
fn dropping_a_ruby_interpreter_frees_its_memory() {
    for source in [
        "1",
        "$big = Array.new(1000) { { key: 'x' * 100 } }; RING = []; RING << RING; 1",
        "class Shape; attr_accessor :side; def self.all = @all ||= []; def initialize = Shape.all << self; end
         Shape.new.side = Struct.new(:x).new(1); 1",
        "count = 0; up = -> { (count += 1) < 3 ? up.call : count }; up.call",
        "'abc'.match?(/(?<first>a)/); Set[1].map(&:succ); (Integer('x') rescue $!.message)",
        "$kept = Perl.eval('our $kept = bless { one => 1 }'); Perl.call('Ruby::eval', '1')",
    ] {
        assert_eq!(bytes_leaked(Ruby, source), 0, "{source}");
    }
}

#[test]
fn ruby_calls_rust_and_is_called_by_it() {
    let mut interpreter = Interpreter::new();
    interpreter.capture_output();
    interpreter.define(Ruby, "first", |given| given.first().cloned().ok_or("nothing given".into())).unwrap();
    interpreter.eval(Ruby, "def same(value) = (print 'called'; first(value))").unwrap();
    assert_eq!(interpreter.call(Ruby, "same", &[every_kind_of_data()]), Ok(every_kind_of_data()));
    assert_eq!(interpreter.take_output(), b"called");
    assert_eq!(interpreter.eval(Ruby, "(first rescue $!.message)"), Ok("nothing given".into()));
    assert_eq!(
        interpreter.eval(Ruby, "[:name, 2**64]"),
        Ok(Data::List(vec!["name".into(), BigInt::from(1u128 << 64).into()]))
    );
    assert_eq!(interpreter.eval(Perl, "use Ruby; Ruby::call(same => 5)"), Ok(5.into()));
}

#[test]
fn each_failure_of_ruby_is_a_value_and_leaves_the_interpreter_usable() {
    let mut interpreter = Interpreter::new();
    for (source, expected) in [
        ("1 +", "(SyntaxError)"),
        ("def again = 1 + again; again", "(SystemStackError)"),
        ("Dir.chdir('.')", "affects the whole process"),
        ("throw :far", "(UncaughtThrowError)"),
    ] {
        let outcome = interpreter.eval(Ruby, source);
        assert!(matches!(&outcome, Err(Error::Exception(message)) if message.contains(expected)), "{outcome:?}");
        assert_eq!(interpreter.eval(Ruby, "6 * 7"), Ok(42.into()));
    }
    assert_eq!(interpreter.eval(Ruby, "exit 3"), Err(Error::Exit(3)));
    interpreter.set_time_limit(Some(Duration::from_millis(20)));
    assert_eq!(interpreter.eval(Ruby, "begin; loop { }; rescue Exception; retry; end"), Err(Error::TimeLimit));
}

#[test]
fn ruby_interpreters_on_different_threads_have_their_own_classes() {
    let work = |number: i64| {
        let source = format!("class Integer; def +(_) = {number}; end; Array.new(10_000) {{ it + 1 }}.uniq");
        assert_eq!(Interpreter::new().eval(Ruby, &source), Ok(Data::from_iter([number])));
    };
    std::thread::scope(|scope| (1..=4).for_each(|number| _ = scope.spawn(move || work(number))));
}
