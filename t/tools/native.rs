//! `--jit-log` and `--jit-dump`, and that hot code is compiled at all.
#![cfg(all(feature = "jit", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::process::Command;

const HOT: &str =
    "sub step { my $n = shift; $n++ for 1 .. 50; $n } my $n = 0; $n = step($n) while $n < 500_000; print $n";

/// Standard output and standard error.
fn run(arguments: &[&str]) -> (String, String) {
    let finished = Command::new(crate::PERLITE).args(arguments).output().unwrap();
    (String::from_utf8(finished.stdout).unwrap(), String::from_utf8(finished.stderr).unwrap())
}

#[test]
fn hot_code_of_both_languages_is_compiled_by_default() {
    let (output, log) = run(&["--jit-log", "-e", HOT]);
    assert_eq!(output, "500000");
    assert!(log.contains("jit: main::step: compiled"), "{log}");
    let (output, log) = run(&["--ruby", "--jit-log", "-e", "n = 0; 200_000.times { |i| n += i % 3 }; print n"]);
    assert_eq!(output, "199999");
    assert!(log.contains("jit: block in <main>: compiled"), "{log}");
}

#[test]
fn cold_code_is_not_compiled_and_nothing_is_under_no_jit() {
    assert_eq!(run(&["--jit-log", "-e", "my $n; $n++ for 1 .. 1000; print $n"]), ("1000".into(), String::new()));
    assert_eq!(run(&["--no-jit", "--jit-log", "-e", HOT]), ("500000".into(), String::new()));
}

#[test]
fn rubys_own_switches_turn_it_off_and_on() {
    let log = |switch| run(&["--ruby", switch, "--jit-log", "-e", "n = 0; 200_000.times { |i| n += i % 3 }"]).1;
    assert_eq!(log("--disable=jit"), "");
    assert!(log("--jit").starts_with("jit: block in <main>: compiled"));
}

#[test]
fn a_guard_that_keeps_failing_is_logged_and_compiled_away() {
    let (output, log) =
        run(&["--jit-log", "-e", "my $n = 0; for my $i (1 .. 600_000) {\n$n += $i < 100_000 ? 1 : 0.25 } print $n"]);
    assert_eq!(output, "224999.25");
    assert!(log.contains("at line 2 has failed"), "{log}");
    assert!((2..=4).contains(&log.matches("compiled").count()), "{log}");
}

#[test]
fn steady_calls_of_functions_fail_no_guard() {
    let program = "my ($text, $n) = 'abcdef'; $n += length(substr $text, 1, 2) + index($text, 'c', 1) + ord substr $text, \
                   1, 1 for 1 .. 500_000; print $n";
    let (output, log) = run(&["--jit-log", "-e", program]);
    assert_eq!(output, "51000000");
    assert!(log.contains("compiled") && !log.contains("guard of function"), "{log}");
}

#[test]
fn the_dump_has_the_ir_and_the_machine_code_of_the_sub_that_is_named() {
    let (_, dump) = run(&["--jit-dump", "--sub", "step", "-e", HOT]);
    assert!(dump.starts_with("main::step:\nfunction ") && !dump.contains("(main):"), "{dump}");
    assert!(dump.contains("brif") && dump.contains("ret"), "{dump}");
}

#[test]
fn no_memory_is_both_writable_and_executable() {
    let (maps, _) = run(&["-e", &format!("{HOT}; open my $maps, '<', '/proc/self/maps' or die; print <$maps>")]);
    assert!(maps.contains(" r-xp 00000000 00:00 0 ") && !maps.contains(" rwx"), "{maps}");
}
