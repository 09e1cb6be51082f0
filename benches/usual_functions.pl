# Prints the functions of a release build that the Perl workloads run, for build.rs to link side by side.
#
#     cargo build --release && target/release/perlite benches/usual_functions.pl > benches/usual_functions.txt
#
# It needs valgrind, and watches the first few seconds of each workload.
use v5.36;
use File::Spec;
use File::Temp qw(tempdir);
use FindBin qw($RealBin);

my $perlite = File::Spec->rel2abs($ARGV[0] // $^X);
my %is_own  = map { (split)[-1] => 1 } grep { / [tT] / } `nm \Q$perlite\E`;
chdir tempdir(CLEANUP => 1) or die "cannot enter a scratch folder: $!";

my %is_usual;
for my $workload (glob "$RealBin/perl/*.pl") {
    system "timeout 12 valgrind -q --tool=callgrind --demangle=no --callgrind-out-file=profile \Q$perlite\E \Q$workload\E >output";
    open my $profile, '<', 'profile' or die "no profile of $workload: $!";
    /^c?fn=\(\d+\) ([^'\n]+)/ and $is_own{$1} and $is_usual{$1} = 1 while <$profile>;
    unlink 'profile';
}
chdir '/';
say for sort keys %is_usual;
