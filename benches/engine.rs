//! The cost of parsing, and of dispatching ops with and without fusion, and of a call between Rust and each language.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use perlite::Language::{Perl, Ruby};
use perlite::{Interpreter, Program};

fn program(source: &str) -> Program {
    let mut program = Program::default();
    program.source = source.into();
    program
}

fn parsing(criterion: &mut Criterion) {
    // Inside subs that are never called, the workloads are compiled and do not run.
    let workloads = [include_str!("perl/nbody.pl"), include_str!("perl/fannkuch.pl"), include_str!("perl/grouping.pl")];
    let copies = (0..60).map(|index| {
        format!(
            "package Copy{index}; sub never {{ no warnings; {} }}\n",
            workloads[index % 3].replace("use warnings;", "")
        )
    });
    let program = program(&copies.collect::<String>());
    let mut group = criterion.benchmark_group("parsing");
    group.throughput(Throughput::Bytes(program.source.len() as u64));
    group.bench_function("workloads", |bencher| bencher.iter(|| assert_eq!(program.run(), 0)));
}

fn dispatch(criterion: &mut Criterion) {
    let mut program =
        program("my $inside = 0; for my $n (1 .. 100_000) { $inside++ if 10 < $n <= 50_000 } exit($inside != 49_990)");
    let mut group = criterion.benchmark_group("dispatch");
    group.throughput(Throughput::Elements(100_000));
    for (name, unfused) in [("fused", false), ("unfused", true)] {
        program.unfused = unfused;
        group.bench_function(name, |bencher| bencher.iter(|| assert_eq!(program.run(), 0)));
    }
}

fn calls(criterion: &mut Criterion) {
    const CALLS_OUT: u64 = 1000;
    let sources = [
        (Perl, "sub add { $_[0] + $_[1] } sub repeat { my $sum; $sum = host_add($sum // 0, 1) for 1 .. shift; $sum }"),
        (Ruby, "def add(a, b) = a + b; def repeat(count) = (sum = 0; count.times { sum = host_add(sum, 1) }; sum)"),
    ];
    for (language, source) in sources {
        let mut interpreter = Interpreter::new();
        interpreter.define_typed(language, "host_add", |_, (a, b): (i64, i64)| Ok(a + b)).expect("it is defined");
        interpreter.eval(language, source).expect("it compiles");
        let mut group = criterion.benchmark_group(format!("calls/{}", language.name()));
        group.bench_function("from Rust", |bencher| {
            bencher.iter(|| assert_eq!(interpreter.call_as(language, "add", (1, 2)), Ok(3)))
        });
        group.throughput(Throughput::Elements(CALLS_OUT));
        group.bench_function("to Rust, 1000 times", |bencher| {
            bencher.iter(|| assert_eq!(interpreter.call_as(language, "repeat", (CALLS_OUT,)), Ok(CALLS_OUT)))
        });
    }
}

criterion_group!(benches, parsing, dispatch, calls);
criterion_main!(benches);
