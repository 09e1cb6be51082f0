//! Typed calls, handles, host objects, errors and the memory limit, in both languages.

use std::collections::BTreeMap;
use std::rc::Rc;

use perlite::Language::{self, Perl, Ruby};
use perlite::{Class, Data, Error, Exception, Handle, Interpreter};
use serde::{Deserialize, Serialize};

fn with(language: Language, [perl, ruby]: [&str; 2]) -> Interpreter {
    let mut interpreter = Interpreter::new();
    interpreter.eval(language, if language == Perl { perl } else { ruby }).unwrap();
    interpreter
}

fn exception<T: std::fmt::Debug>(outcome: Result<T, Error>) -> Exception {
    match outcome {
        Err(Error::Exception(exception)) => exception,
        other => panic!("{other:?} is no exception"),
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
enum Shape {
    Point,
    Circle(f32),
    Line(i8, i8),
    Box { wide: bool, name: Option<String> },
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Drawing {
    shapes: Vec<Shape>,
    sizes: BTreeMap<u16, u64>,
    extra: Data,
}

#[test]
fn typed_values_come_back_as_they_went() {
    let shapes = vec![Shape::Point, Shape::Circle(0.1), Shape::Line(-1, 2), Shape::Box { wide: true, name: None }];
    let drawing = Drawing { shapes, sizes: [(1, u64::MAX), (2, 0)].into(), extra: Data::Bytes(vec![0xFF]) };
    for language in [Perl, Ruby] {
        let mut interpreter = with(language, ["sub same { shift }", "def same(value) = value"]);
        assert_eq!(interpreter.call_as(language, "same", (&drawing,)), Ok(drawing.clone()));
    }
}

#[test]
fn a_value_that_does_not_fit_is_an_error_that_says_where() {
    let mut interpreter = Interpreter::new();
    let mut problem =
        |language, source| interpreter.eval_as::<BTreeMap<String, Vec<f64>>>(language, source).unwrap_err().to_string();
    assert_eq!(problem(Ruby, "{ a: [1, '2'] }"), r#"a[1]: invalid type: string "2", expected f64"#);
    assert_eq!(problem(Perl, "+{ a => [1, '2', 'x'] }"), r#"a[2]: invalid type: string "x", expected f64"#);
    assert_eq!(problem(Ruby, "{ a: [2**53 + 1] }"), "a[0]: Integer(9007199254740993) would lose digits as a float");
    assert!(problem(Perl, "my $ring = []; push @$ring, $ring; $ring").contains("cyclic"));
    assert!(problem(Ruby, "ring = []; ring << ring").contains("cyclic"));
    assert!(interpreter.eval_as::<i64>(Ruby, "1.5").is_err());
    assert_eq!(
        interpreter.set(Perl, "$n", [i128::MAX]).unwrap_err().to_string(),
        format!("[0]: Perl has no integer {}", i128::MAX)
    );
}

#[test]
fn a_ruby_hash_keeps_its_order_and_its_keys() {
    let mut interpreter = Interpreter::new();
    let Ok(Data::Map(map)) = interpreter.eval(Ruby, "{ z: 1, 'a' => 2, m: 3 }") else { panic!("it is no map") };
    assert_eq!(map.keys().collect::<Vec<_>>(), ["z", "a", "m"]);
    let pairs = vec![(1.into(), "x".into()), ("1".into(), "y".into())];
    assert_eq!(interpreter.eval(Ruby, "{ 1 => :x, '1' => :y }"), Ok(Data::Pairs(pairs)));
}

#[test]
fn a_host_function_keeps_state_calls_back_and_checks_its_arguments() {
    for (language, twice, wrong, nested) in [
        (Perl, "count(sub { $_[0] * 10 }) + count(sub { $_[0] }, 5)", "count(1)", "count(sub { count(sub { 1 }) })"),
        (Ruby, "count { it * 10 } + count(->(n) { n }, 5)", "count(1)", "count { count { 1 } }"),
    ] {
        let (mut interpreter, mut total) = (Interpreter::new(), 0);
        let count = move |context: &mut perlite::Context, (code, step): (Handle, Option<i64>)| {
            total += step.unwrap_or(1);
            context.apply::<i64>(&code, (total,))
        };
        interpreter.define_typed(language, "count", count).unwrap();
        assert_eq!(interpreter.eval_as(language, twice), Ok(16));
        assert!(exception(interpreter.eval(language, wrong)).starts_with("arguments[0]: invalid type"));
        assert!(
            exception(interpreter.eval(language, nested)).starts_with("count was called while it was still running")
        );
    }
}

#[test]
fn an_exception_passes_through_a_host_function_as_itself() {
    for (language, source) in [
        (Perl, "my $own = bless []; eval { pass(sub { die $own }) }; $@ == $own"),
        (Ruby, "own = IOError.new; (pass { raise own } rescue $!.equal?(own))"),
    ] {
        let mut interpreter = Interpreter::new();
        interpreter
            .define_typed(language, "pass", |context, (code,): (Handle,)| context.apply::<()>(&code, ()))
            .unwrap();
        assert_eq!(interpreter.eval_as(language, source), Ok(true));
    }
}

#[test]
fn a_host_object_is_dropped_when_the_script_lets_go() {
    for (language, make, forget) in
        [(Perl, "$kept = token(); $kept->owners", "undef $kept"), (Ruby, "$kept = token; $kept.owners", "$kept = nil")]
    {
        let (mut interpreter, shared) = (Interpreter::new(), Rc::new(()));
        let class = Class::new("Token").method("owners", |_, token: &mut Rc<()>, ()| Ok(Rc::strong_count(token)));
        let mut token = Some(shared.clone());
        interpreter.define_class(language, class).unwrap();
        interpreter
            .define_typed(language, "token", move |context, ()| {
                context.wrap(language, token.take().ok_or("none left")?)
            })
            .unwrap();
        assert_eq!(interpreter.eval_as(language, make), Ok(2));
        interpreter.eval(language, forget).unwrap();
        assert_eq!(Rc::strong_count(&shared), 1);
    }
}

#[test]
fn a_handle_works_only_where_it_was_made() {
    let mut interpreter = with(Perl, ["sub Pen::colour { $_[0]{colour} x $_[1] } sub Pen::DESTROY { $gone++ }", ""]);
    let pen: Handle = interpreter.eval_as(Perl, "bless { colour => 'red' }, 'Pen'").unwrap();
    assert_eq!(interpreter.call_method(&pen, "colour", (2,)), Ok(String::from("redred")));
    assert!(matches!(Interpreter::new().call_method::<()>(&pen, "colour", ()), Err(Error::Conversion(_))));
    assert!(matches!(interpreter.set(Ruby, "$pen", &pen), Err(Error::Conversion(_))));
    std::thread::spawn(move || drop(pen)).join().unwrap();
    assert_eq!(interpreter.eval_as(Perl, "1; $gone"), Ok(1));
}

#[test]
fn errors_say_what_was_raised_and_where() {
    for (language, broken, raising, class, label) in [
        (Perl, "1;\n1 + ;\n", "sub fail {\n die bless [], 'Oops' }\nfail()", "Oops", "main::fail"),
        (Ruby, "1\n1 + )\n", "def fail!\n raise IOError end\nfail!", "IOError", "Object#fail!"),
    ] {
        let mut interpreter = Interpreter::new();
        let error = exception(interpreter.compile(language, "rules", broken));
        assert_eq!((error.is_syntax_error(), error.file(), error.line()), (true, Some("rules"), Some(2)));
        let script = interpreter.compile(language, "rules", raising).unwrap();
        let error = exception(interpreter.execute::<()>(&script));
        assert_eq!((error.is_syntax_error(), error.class(), error.file()), (false, Some(class), Some("rules")));
        assert_eq!(error.backtrace().iter().map(|step| step.line).collect::<Vec<_>>(), [2, 3]);
        assert_eq!(error.backtrace()[0].label, label);
    }
}

#[test]
fn a_name_is_never_taken_for_source() {
    for (language, name) in [(Perl, "f {} die; sub g"), (Ruby, "f() = 1; raise; def g")] {
        let mut interpreter = Interpreter::new();
        interpreter.define(language, name, |_| Ok(7.into())).unwrap();
        assert_eq!(interpreter.call_as(language, name, ()), Ok(7));
    }
}

#[test]
fn standard_error_can_be_captured() {
    let mut interpreter = Interpreter::new();
    interpreter.capture_errors();
    interpreter.eval(Perl, r#"warn "one\n"; print STDERR "two\n""#).unwrap();
    interpreter.eval(Ruby, "warn 'three'").unwrap();
    assert_eq!(interpreter.take_errors(), b"one\ntwo\nthree\n");
}

#[test]
fn no_program_can_catch_or_outlast_the_memory_limit() {
    for (language, source) in [
        (Perl, "my @all; eval { push @all, 'x' x 1000 while 1 } while 1"),
        (Perl, "my $size = 3e9; length 'x' x $size"),
        (Ruby, "all = []; begin; loop { all << 'x' * 1000 }; rescue Exception; retry; end"),
        (Ruby, "Array.new(100_000_000).size"),
    ] {
        let mut interpreter = Interpreter::new();
        interpreter.set_memory_limit(Some(16 << 20)).unwrap();
        assert_eq!(interpreter.eval(language, source), Err(Error::MemoryLimit), "{source}");
        assert_eq!(interpreter.eval(language, "6 * 7"), Ok(42.into()), "{source}");
    }
}

#[test]
fn results_that_the_host_keeps_do_not_count_towards_the_limit() {
    let mut interpreter = with(Perl, ["sub block { print 'y' x 500_000; 'x' x $_[0] }", ""]);
    interpreter.capture_output();
    interpreter.set_memory_limit(Some(4 << 20)).unwrap();
    for _ in 0..40 {
        assert_eq!(interpreter.call_as::<String>(Perl, "block", (500_000,)).map(|text| text.len()), Ok(500_000));
        assert_eq!(interpreter.take_output().len(), 500_000);
    }
}
