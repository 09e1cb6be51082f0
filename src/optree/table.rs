//! One row for each op: its dump name, its class, its stack effect and its name in messages.
//!
//! The verifier, the dumps and the messages all read this table, and `pp/` matches on [`OpCode`]
//! exhaustively, so a new op is one row and one function. A row that ends in a prototype is a named
//! function, which the Perl front end parses by that prototype.

use super::{Control, Detail, OpRef};

/// How perl would lay the op out in memory. Only the dumps care.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpClass {
    Base,
    Unop,
    UnopAux,
    Binop,
    Logop,
    Listop,
    Pmop,
    Svop,
    Pvop,
    Loop,
    Cop,
    Methop,
}

/// What an op takes from the stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    Fixed(u8),
    /// As many single values as [`Op::arity`](super::Op::arity) says.
    Arity,
    /// This many marks, and everything above the oldest of them.
    Marks(u8),
}

/// What an op leaves on the stack, when its value is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// It has no value of its own, though its kids may leave theirs.
    Nothing,
    Scalar,
    /// One value in scalar context, and any number in list context.
    List,
    Mark,
    /// This many values, in any context.
    Exactly(u8),
}

pub struct OpInfo {
    pub name: &'static str,
    pub class: OpClass,
    pub inputs: Inputs,
    pub output: Output,
    /// What a warning calls the op. For a named function, also its keyword.
    pub description: &'static str,
    pub prototype: Option<&'static str>,
}

/// The class also depends on the op: one with no kids or operand is a base op.
pub fn class(op: OpRef) -> OpClass {
    match (op.code(), op.code().info().class) {
        (OpCode::Instruction, _) if matches!(op.control(), Control::Test | Control::Guard) => OpClass::Logop,
        (OpCode::Null, _) if op.was.get() == OpCode::NextState => OpClass::Cop,
        (OpCode::FileTest | OpCode::Stat | OpCode::Lstat, _) if op.kids().is_empty() => OpClass::Svop,
        (_, OpClass::Pvop) if matches!(op.detail.get(), Detail::Label(_) | Detail::Compiled(_)) => OpClass::Pvop,
        (OpCode::Null, _) | (_, OpClass::Unop | OpClass::Pvop) => {
            if op.kids().is_empty() {
                OpClass::Base
            } else {
                OpClass::Unop
            }
        }
        (_, class) => class,
    }
}

macro_rules! stack_inputs {
    (arity) => {
        Inputs::Arity
    };
    (mark) => {
        Inputs::Marks(1)
    };
    (marks) => {
        Inputs::Marks(2)
    };
    ($count:literal) => {
        Inputs::Fixed($count)
    };
}

macro_rules! stack_output {
    (0) => {
        Output::Nothing
    };
    (1) => {
        Output::Scalar
    };
    (list) => {
        Output::List
    };
    (mark) => {
        Output::Mark
    };
    ($count:literal) => {
        Output::Exactly($count)
    };
}
pub(super) use {stack_inputs, stack_output};

macro_rules! op_table {
    ($($variant:ident $name:literal $class:ident ($inputs:tt -> $output:tt) $description:literal $($prototype:literal)?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum OpCode { $($variant),* }

        impl OpCode {
            pub const ALL: &[OpCode] = &[$(OpCode::$variant),*];
        }

        static INFO: &[OpInfo] = &[$(OpInfo {
            name: $name,
            class: OpClass::$class,
            inputs: stack_inputs!($inputs),
            output: stack_output!($output),
            description: $description,
            prototype: op_table!(@prototype $($prototype)?),
        }),*];
    };
    (@prototype) => { None };
    (@prototype $prototype:literal) => { Some($prototype) };
}

impl OpCode {
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &INFO[self as usize]
    }

    /// Whether it starts a `map`, or another op that runs a block for each item of a list.
    pub fn starts_transform(self) -> bool {
        matches!(self, OpCode::MapStart | OpCode::GrepStart | OpCode::AnyStart | OpCode::AllStart)
    }
}

super::ruby::ops::with_ruby_ops! { super::perl::ops::with_perl_ops! op_table!
    // variant       dump name      class  stack effect    description        prototype
    Null             "null"         Base   (0 -> 0)        "null operation";
    Stub             "stub"         Base   (0 -> list)     "stub";
    Scalar           "scalar"       Unop   (0 -> 0)        "scalar";
    PushMark         "pushmark"     Base   (0 -> mark)     "pushmark";
    List             "list"         Listop (mark -> list)  "list";
    LineSeq          "lineseq"      Listop (0 -> 0)        "line sequence";
    NextState        "nextstate"    Cop    (0 -> 0)        "next statement";
    Enter            "enter"        Base   (0 -> 0)        "block entry";
    Leave            "leave"        Listop (0 -> 0)        "block exit";
    Scope            "scope"        Listop (0 -> 0)        "block";
    Const            "const"        Svop   (0 -> 1)        "constant item";
    CmpChainDup      "cmpchain_dup" Unop   (2 -> 3)        "comparand shuffling";
    CmpChainAnd      "cmpchain_and" Logop  (2 -> 1)        "comparison chaining";
    And              "and"          Logop  (1 -> 1)        "logical and (&&)";
    Or               "or"           Logop  (1 -> 1)        "logical or (||)";
    Dor              "dor"          Logop  (1 -> 1)        "defined or (//)";
    CondExpr         "cond_expr"    Logop  (1 -> 0)        "conditional expression";
    EnterLoop        "enterloop"    Loop   (0 -> 0)        "loop entry";
    Unstack          "unstack"      Base   (0 -> 0)        "iteration finalizer";
    LeaveLoop        "leaveloop"    Binop  (0 -> 0)        "loop exit";

    // Only lowering makes these. Threading turns the first four into the links between tests.
    If               "if"           Listop (0 -> 0)        "if";
    TestAnd          "test_and"     Listop (0 -> 0)        "logical and (&&)";
    TestOr           "test_or"      Listop (0 -> 0)        "logical or (||)";
    TestNot          "test_not"     Listop (0 -> 0)        "negated test";
    Instruction      "instruction"  Base   (0 -> 0)        "next statement";
}
