//! The cost of parsing, and of dispatching ops with and without fusion.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use perlite::Program;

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

criterion_group!(benches, parsing, dispatch);
criterion_main!(benches);
