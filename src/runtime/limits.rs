//! The limits past which a program gets an error, where it would otherwise exhaust the process.

/// Brackets and blocks inside one another, in source text.
pub const NESTING: usize = 2_000;

/// Frames of subs, files and evals.
pub const CALL_DEPTH: usize = 4_000_000;

/// Calls from native code back into the program: sort blocks, overloads, ties and destructors.
pub const NATIVE_DEPTH: usize = 10_000;

/// Bytes in one string or array, when a single operation asks for them.
pub const ALLOCATION: usize = 1 << 32;

/// Fields and moves in one group of a template of `pack` or `unpack`, where nested counts multiply.
pub const TEMPLATE_STEPS: usize = 1 << 28;

/// Frames of Ruby's methods and blocks, in one fiber.
pub const RUBY_CALL_DEPTH: usize = 100_000;

/// As [`NATIVE_DEPTH`], inside a fiber or a thread, of which there may be thousands.
pub const FIBER_NATIVE_DEPTH: usize = 2_000;

/// Bits in one of Ruby's integers.
pub const INTEGER_BITS: u64 = 1 << 28;
