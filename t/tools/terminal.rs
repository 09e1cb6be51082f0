//! What perlite does only on a terminal: the REPL with its line editor, and errors that point.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Child, Command};

use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const PATIENCE_MILLISECONDS: u16 = 30_000;
const UP_ARROW: &str = "\x1b[A";
const CONTROL_C: &str = "\x03";
const CONTROL_D: &str = "\x04";

struct Terminal {
    screen: File,
    child: Child,
    unread: String,
}

impl Terminal {
    fn start(arguments: &[&str], home: &Path, variables: &[(&str, &str)]) -> Terminal {
        let pair = openpty(&Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        let line = || pair.slave.try_clone().unwrap();
        let mut command = Command::new(crate::PERLITE);
        command.args(arguments).env_clear().env("TERM", "xterm").env("HOME", home).envs(variables.iter().copied());
        let child = command.stdin(line()).stdout(line()).stderr(line()).spawn().unwrap();
        Terminal { screen: pair.master.into(), child, unread: String::new() }
    }

    /// Returns what came before `text`.
    fn expect(&mut self, text: &str) -> String {
        while !self.unread.contains(text) {
            let is_ready = poll(&mut [PollFd::new(self.screen.as_fd(), PollFlags::POLLIN)], PATIENCE_MILLISECONDS);
            let mut bytes = [0; 4096];
            let count = if is_ready == Ok(1) { self.screen.read(&mut bytes).unwrap_or(0) } else { 0 };
            assert!(count > 0, "expected {text:?} in {:?}", self.unread);
            self.unread += &String::from_utf8_lossy(&bytes[..count]);
        }
        let (before, after) =
            self.unread.split_once(text).map(|(before, after)| (before.into(), after.into())).unwrap();
        self.unread = after;
        before
    }

    fn press(&mut self, prompt: &str, keys: &str) {
        self.expect(prompt);
        self.screen.write_all(keys.as_bytes()).unwrap();
    }

    fn enter(&mut self, prompt: &str, line: &str) {
        self.press(prompt, &format!("{line}\r"));
        self.expect("\r\n");
    }

    fn interrupt(&self) {
        kill(Pid::from_raw(self.child.id() as i32), Signal::SIGINT).unwrap();
    }

    fn status(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn the_perl_repl_keeps_variables_through_errors_and_interrupts() {
    let home = tempfile::tempdir().unwrap();
    let mut repl = Terminal::start(&[], home.path(), &[]);
    repl.enter("perl> ", "my @list = (1,");
    repl.enter("perl* ", "{ two => 2 })");
    repl.expect("(1, {two => 2})\r\n");
    repl.enter("perl> ", "die 'no' . 'pe'");
    repl.expect("nope at (input 2) line 1.\r\n");
    repl.enter("perl> ", "sub unfinished {");
    repl.press("perl* ", CONTROL_C);
    repl.enter("perl> ", r#"say "run" . "ning"; 1 while 1"#);
    repl.expect("running\r\n");
    repl.interrupt();
    repl.expect("Interrupted\r\n");
    repl.enter("perl> ", "40 + @list");
    repl.expect("42\r\n");
    repl.enter("perl> ", "exit 3");
    assert_eq!(repl.status(), Some(3));
}

#[test]
fn the_ruby_repl_keeps_variables_through_errors_and_interrupts() {
    let home = tempfile::tempdir().unwrap();
    let mut repl = Terminal::start(&["--ruby"], home.path(), &[("NO_COLOR", "1")]);
    repl.enter("ruby> ", "list = [1,");
    repl.enter("ruby* ", "{ two: 1 + 1 }]");
    repl.expect("[1, {two: 2}]\r\n");
    repl.enter("ruby> ", "list.fetch(5)");
    repl.expect("(IndexError)\r\n");
    repl.expect("^^^^^^^^^^^^^\r\n");
    repl.enter("ruby> ", r#"puts "run" + "ning"; loop { }"#);
    repl.expect("running\r\n");
    repl.interrupt();
    repl.expect("Interrupted\r\n");
    repl.enter("ruby> ", "40 + list.size");
    repl.expect("42\r\n");
    repl.press("ruby> ", CONTROL_D);
    assert_eq!(repl.status(), Some(0));
}

#[test]
fn history_lasts_from_one_session_to_the_next() {
    let home = tempfile::tempdir().unwrap();
    for keys in ["6 * 7", UP_ARROW] {
        let mut repl = Terminal::start(&[], home.path(), &[]);
        repl.enter("perl> ", keys);
        repl.expect("42\r\n");
        repl.press("perl> ", CONTROL_D);
        assert_eq!(repl.status(), Some(0));
    }
}

#[test]
fn errors_point_in_colour_unless_told_not_to() {
    let home = tempfile::tempdir().unwrap();
    let after_the_message = |switch: &str, variables: &[(&str, &str)]| {
        let source = "END { warn qq(the\\40end\\n) }\nprint 1 / $zero";
        let mut terminal = Terminal::start(&[switch, "-e", source], home.path(), variables);
        terminal.expect("Illegal division by zero at -e line 2.\r\n");
        terminal.expect("the end")
    };
    let (coloured, plain) = (after_the_message("-l", &[]), after_the_message("-l", &[("NO_COLOR", "1")]));
    assert!(coloured.contains("^^^^^^^^^") && coloured.contains('\x1b'), "{coloured}");
    assert_eq!(plain, " --> -e:2:7\r\n  |\r\n2 | print 1 / $zero\r\n  |       ^^^^^^^^^\r\n");
    assert_eq!(after_the_message("--no-point", &[]), "");
}
