//! `--profile`. Times vary, so the programs wait for far longer than anything else in them takes.

use std::process::Command;

struct Report {
    output: String,
    tables: String,
    stacks: String,
}

fn profile(switches: &[&str], source: &str) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(crate::PERLITE);
    command.args(switches).args(["--profile-stacks", "stacks", "-e", source]).current_dir(&folder);
    let (finished, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    let stacks = std::fs::read_to_string(folder.path().join("stacks")).unwrap();
    Report { output: text(finished.stdout), tables: text(finished.stderr), stacks }
}

impl Report {
    /// Own seconds, total seconds and calls.
    fn row(&self, sub: &str) -> (f64, f64, u64) {
        let row = self.tables.lines().find(|row| row.ends_with(&format!("  {sub}")));
        let cells: Vec<&str> =
            row.unwrap_or_else(|| panic!("no {sub} in\n{}", self.tables)).split_whitespace().collect();
        (cells[0].parse().unwrap(), cells[2].parse().unwrap(), cells[4].parse().unwrap())
    }

    fn hottest_line(&self) -> &str {
        self.tables.lines().skip_while(|row| !row.ends_with("line")).nth(1).unwrap_or_default()
    }

    fn microseconds(&self, stack: &str) -> u64 {
        let count = self.stacks.lines().find_map(|line| line.strip_prefix(stack)?.strip_prefix(' ')?.parse().ok());
        count.unwrap_or_else(|| panic!("no {stack} in\n{}", self.stacks))
    }
}

#[test]
fn perl_time_goes_to_the_sub_and_the_line_that_spent_it() {
    let source = "sub nap { my $none;\nselect $none, $none, $none, 0.2;\n1 }
        sub twice { nap(); nap(); 1 }
        sub fib { my $n = shift; $n < 2 ? $n : fib($n - 1) + fib($n - 2) }
        sub spin { while ($_[0]-- > 0) { } }
        twice(); spin(my $turns = 5); print fib(10)";
    for switches in [&[][..], &["--no-fuse"]] {
        let report = profile(switches, source);
        let (nap, twice) = (report.row("main::nap"), report.row("main::twice"));
        assert_eq!(report.output, "55");
        assert_eq!([nap.2, twice.2, report.row("main::fib").2, report.row("main::spin").2], [2, 1, 177, 1]);
        assert!(nap.0 > 0.3 && twice.0 < nap.0 / 2.0 && twice.1 >= nap.1, "{}", report.tables);
        assert!(report.hottest_line().ends_with("-e:2  select $none, $none, $none, 0.2;"), "{}", report.tables);
        assert!(report.microseconds("(main);main::twice;main::nap") > 300_000);
    }
}

#[test]
fn there_is_one_report_however_the_program_ends() {
    for ending in ["die", "exit 3", "fork or exit; wait"] {
        let report = profile(&[], &format!("sub work {{ 1 }} work(); {ending}"));
        assert_eq!((report.tables.matches("Profile of").count(), report.row("main::work").2), (1, 1));
    }
}

#[test]
fn ruby_time_goes_to_the_method_and_the_line_that_spent_it() {
    let source = "class Cat; def nap\nsleep 0.2\nend end
        def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
        2.times { Cat.new.nap }; print fib(10)";
    for switches in [&["--ruby"][..], &["--ruby", "--no-fuse"]] {
        let report = profile(switches, source);
        let (nap, block) = (report.row("Cat#nap"), report.row("block in <main>"));
        assert_eq!((report.output.as_str(), [nap.2, block.2, report.row("Object#fib").2]), ("55", [2, 2, 177]));
        assert!(nap.1 > 0.3 && block.0 < nap.1 / 2.0 && block.1 >= nap.1, "{}", report.tables);
        assert!(report.hottest_line().ends_with("-e:2  sleep 0.2"), "{}", report.tables);
    }
}
