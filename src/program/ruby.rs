//! The life of a Ruby program.

use super::Program;

pub fn run(program: &Program) -> i32 {
    eprintln!("{}: perlite does not support Ruby programs.", program.name.display());
    1
}
