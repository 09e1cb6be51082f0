# Prints the functions of a release build that the Perl workloads run, for build.rs to link side by side.
#
#     cargo build --release && target/release/perlite benches/usual_functions.pl > benches/usual_functions.txt
#
# It needs valgrind, and takes a few minutes.
use v5.36;
use File::Spec;
use File::Temp qw(tempdir);
use FindBin qw($RealBin);

my $perlite = File::Spec->rel2abs($ARGV[0] // $^X);
my %is_own  = map { (split)[-1] => 1 } grep { / [tT] / } `nm \Q$perlite\E`;
my %instances;
$instances{ without_hash($_) }++ for keys %is_own;
chdir tempdir(CLEANUP => 1) or die "cannot enter a scratch folder: $!";

my %users_of;
for my $workload (glob "$RealBin/perl/*.pl") {
    system "valgrind -q --tool=callgrind --demangle=no --callgrind-out-file=profile \Q$perlite\E \Q$workload\E >output";
    open my $profile, '<', 'profile' or die "no profile of $workload: $!";
    my %is_used = map { pattern($_) => 1 } grep { $is_own{$_} } map { /^c?fn=\(\d+\) ([^'\n]+)$/ } <$profile>;
    push $users_of{$_}->@*, $workload for keys %is_used;
    unlink 'profile';
}
chdir '/';

# What every program needs comes first, and what only the same few need stays together.
say for sort { $users_of{$b}->@* <=> $users_of{$a}->@* or "$users_of{$a}->@*" cmp "$users_of{$b}->@*" or $a cmp $b }
    keys %users_of;

sub without_hash ($name) { $name =~ s/17h[0-9a-f]{16}E\z/17h*/r }

# Edits elsewhere change a name's hash and the number of its copy, so these are left open where that adds little.
sub pattern ($name) {
    return $name =~ s/\.\d+\z/.*/r if $name =~ /\.\d+\z/;
    return $instances{ without_hash($name) } == 1 ? without_hash($name) : $name;
}
