//! perlite runs Perl 5 programs. `docs/architecture.md` is the map of this crate.
//!
//! ```
//! let mut program = perlite::Program::default();
//! program.source = b"my $n = 5; exit(1 < $n < 10 ? 7 : 0)".to_vec();
//! assert_eq!(program.run(), 7);
//! ```

mod dump;
mod front;
mod fuse;
mod library;
mod machine;
mod optree;
mod pp;
mod program;
mod runtime;
mod stages;
mod value;

pub use dump::{Dump, Order, Style};
pub use program::*;
