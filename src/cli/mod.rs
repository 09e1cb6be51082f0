//! The command line. It knows only the library's public API.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, ArgAction, Command, value_parser};
use perlite::Program;

fn command() -> Command {
    let flag = |name: &'static str| Arg::new(name).action(ArgAction::SetTrue);
    let text = |name: &'static str| Arg::new(name).action(ArgAction::Append).value_parser(value_parser!(OsString));
    Command::new("perlite")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs Perl 5 programs")
        .arg(text("code").short('e').allow_hyphen_values(true).help("A line of the program"))
        .arg(flag("check").short('c').help("Check the syntax, and do not run"))
        .arg(flag("no-fuse").long("no-fuse").help("Run the op tree as it stands"))
        .arg(text("arguments").trailing_var_arg(true).help("The script, and its arguments"))
}

pub fn run() -> i32 {
    let matches = command().get_matches();
    let mut program = Program::default();
    program.checks_only = matches.get_flag("check");
    program.unfused = matches.get_flag("no-fuse");
    program.arguments = matches.get_many::<OsString>("arguments").into_iter().flatten().cloned().collect();
    let source = if let Some(lines) = matches.get_many::<OsString>("code") {
        program.name = "-e".into();
        Ok(lines.flat_map(|line| [line.as_bytes(), b"\n"].concat()).collect())
    } else {
        program.name = if program.arguments.is_empty() { "-".into() } else { program.arguments.remove(0) };
        let mut source = Vec::new();
        if program.name == "-" {
            std::io::stdin().read_to_end(&mut source).map(|_| source)
        } else {
            std::fs::read(&program.name)
        }
    };
    match source {
        Ok(source) => program.source = source,
        Err(error) => {
            eprintln!("Can't open perl script \"{}\": {error}", program.name.display());
            return 2;
        }
    }
    program.run()
}
