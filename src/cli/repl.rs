//! The REPL: reading input with line editing and history, and showing each result.

use std::io::Write;
use std::path::PathBuf;

use perlite::{Dump, Error, Interpreter, Language, Order, Reply};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

const HELP: &str = "\
:concise CODE   list the ops of CODE, in the order in which they run
:fused CODE     list its lowered instructions
:quit           leave, as Ctrl-D does
Ctrl-C stops running code, or drops unfinished input.";

struct Repl {
    interpreter: Interpreter,
    language: Language,
    /// The lines of a statement that is not finished yet.
    unfinished: String,
}

pub fn run(language: Language, mut interpreter: Interpreter) -> Result<i32, ReadlineError> {
    let interrupter = interpreter.interrupter();
    ctrlc::set_handler(move || interrupter.interrupt()).map_err(std::io::Error::other)?;
    let (mut editor, history) = (DefaultEditor::new()?, history_file(language));
    // There is no history at first, and one that cannot be kept is no reason to stop.
    _ = history.as_ref().map(|file| editor.load_history(file));
    let mut repl = Repl { interpreter, language, unfinished: String::new() };
    // The first code to run applies the switches, and a module that fails to load should say so at once.
    let mut status = repl.interpreter.eval(language, "").err().and_then(report);
    while status.is_none() {
        status = match editor.readline(&repl.prompt()) {
            Ok(line) => {
                editor.add_history_entry(&line)?;
                _ = history.as_ref().map(|file| editor.append_history(file));
                repl.take(&line).err().and_then(report)
            }
            Err(ReadlineError::Interrupted) => {
                repl.unfinished.clear();
                None
            }
            Err(ReadlineError::Eof) => Some(repl.end_of_input()),
            Err(error) => return Err(error),
        };
    }
    Ok(status.unwrap_or_default())
}

/// Input from a pipe leaves no history.
fn history_file(language: Language) -> Option<PathBuf> {
    let name = format!(".perlite_{}_history", language.name());
    if super::is_interactive() { std::env::home_dir().map(|home| home.join(name)) } else { None }
}

/// Returns the exit status, if the error ends the session.
fn report(error: Error) -> Option<i32> {
    if let Error::Exit(status) = error {
        return Some(status);
    }
    super::print_error(error);
    None
}

impl Repl {
    fn prompt(&self) -> String {
        format!("{}{} ", self.language.name(), if self.unfinished.is_empty() { '>' } else { '*' })
    }

    fn take(&mut self, line: &str) -> Result<(), Error> {
        let input = std::mem::take(&mut self.unfinished) + line;
        let shown = match input.trim().split_once(' ').unwrap_or((input.trim(), "")) {
            (":quit", _) => return Err(Error::Exit(0)),
            (":help", _) => HELP.into(),
            (command @ (":concise" | ":fused"), code) => {
                let dump = Dump { order: Order::Exec, fused: command == ":fused", ..Dump::default() };
                self.interpreter.list_ops(self.language, code, &dump)?
            }
            _ => match self.interpreter.interact(self.language, &input)? {
                Reply::Value(value) if value.is_empty() => value,
                // The mark sets the value apart from what the code has printed.
                Reply::Value(value) => format!("=> {value}"),
                Reply::Unfinished => {
                    self.unfinished = input + "\n";
                    String::new()
                }
            },
        };
        if !shown.is_empty() {
            writeln!(std::io::stdout(), "{}", shown.trim_end()).map_err(|_| Error::Exit(1))?;
        }
        Ok(())
    }

    fn end_of_input(&self) -> i32 {
        if !self.unfinished.is_empty() {
            super::print_error("The input ends in the middle of a statement.");
        }
        i32::from(!self.unfinished.is_empty())
    }
}
