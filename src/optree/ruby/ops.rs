//! Ruby's rows of the [op table](crate::optree::OpCode), under the names of CRuby's instructions.
//!
//! Ruby has no lists and no marks: every op takes a fixed number of values, and gives at most one. Lowering moves
//! operands from the stack into the op, so `arity` counts those that are left.

/// Passes the rows that it is given, and then Ruby's, to another macro.
#[rustfmt::skip]
macro_rules! with_ruby_ops { ($($next:ident)::+! $($rows:tt)*) => { $($next)::+! { $($rows)*
    // Variables
    PutSelf          "putself"             Base   (0 -> 1)     "self";
    GetLocal         "getlocal"            Base   (0 -> 1)     "local variable";
    SetLocal         "setlocal"            Unop   (arity -> 1) "local assignment";
    GetField         "getinstancevariable" Base   (0 -> 1)     "instance variable";
    SetField         "setinstancevariable" Unop   (arity -> 1) "instance variable assignment";
    GetGlobal        "getglobal"           Base   (0 -> 1)     "global variable";
    SetGlobal        "setglobal"           Unop   (1 -> 1)     "global assignment";
    GetConstant      "getconstant"         Unop   (arity -> 1) "constant lookup";
    CheckMissing     "checkmissing"        Base   (0 -> 1)     "test for an omitted argument";
    ExpandArray      "expandarray"         Unop   (1 -> 0)     "multiple assignment";

    // Literals
    PutString        "putstring"           Svop   (0 -> 1)     "string literal";
    ToString         "objtostring"         Unop   (1 -> 1)     "interpolated value";
    ConcatStrings    "concatstrings"       Listop (arity -> 1) "interpolated string";
    NewArray         "newarray"            Listop (arity -> 1) "array literal";
    NewHash          "newhash"             Listop (arity -> 1) "hash literal";

    // Definitions and calls
    DefineMethod     "definemethod"        Unop   (arity -> 1) "method definition";
    DefineClass      "defineclass"         Unop   (1 -> 1)     "class body";
    SendMessage      "send"                Listop (arity -> 1) "method call";
    InvokeSuper      "invokesuper"         Listop (arity -> 1) "call of super";
    InvokeBlock      "invokeblock"         Listop (arity -> 1) "call of a block";

    // Control. A `label` only gives a region its place in the tree.
    Label            "label"               Unop   (0 -> 0)     "labelled region";
    Restart          "jump_back"           Base   (0 -> 1)     "jump to the start of a region";
    ExitLabel        "jump"                Base   (0 -> 1)     "jump past a region";
    Attempt          "attempt"             Unop   (0 -> 1)     "guarded region";
    Rethrow          "rethrow"             Unop   (1 -> 1)     "resumed unwinding";
    LeaveFrame       "leave"               Unop   (arity -> 1) "end of a scope";
    ThrowReturn      "throw_return"        Unop   (1 -> 1)     "return from a block";
    ThrowBreak       "throw_break"         Unop   (1 -> 1)     "break from a block";

    // Calls that core classes answer without a lookup. The description is the method's name after a dot.
    OptPlus          "opt_plus"            Binop  (arity -> 1) ".+";
    OptMinus         "opt_minus"           Binop  (arity -> 1) ".-";
    OptMultiply      "opt_mult"            Binop  (arity -> 1) ".*";
    OptDivide        "opt_div"             Binop  (arity -> 1) "./";
    OptModulo        "opt_mod"             Binop  (arity -> 1) ".%";
    OptAnd           "opt_and"             Binop  (arity -> 1) ".&";
    OptOr            "opt_or"              Binop  (arity -> 1) ".|";
    OptXor           "opt_xor"             Binop  (arity -> 1) ".^";
    OptShiftRight    "opt_gtgt"            Binop  (arity -> 1) ".>>";
    OptShiftLeft     "opt_ltlt"            Binop  (arity -> 1) ".<<";
    OptLess          "opt_lt"              Binop  (arity -> 1) ".<";
    OptLessEqual     "opt_le"              Binop  (arity -> 1) ".<=";
    OptGreater       "opt_gt"              Binop  (arity -> 1) ".>";
    OptGreaterEqual  "opt_ge"              Binop  (arity -> 1) ".>=";
    OptEqual         "opt_eq"              Binop  (arity -> 1) ".==";
    OptNotEqual      "opt_neq"             Binop  (arity -> 1) ".!=";
    OptCaseEqual     "opt_eqq"             Binop  (arity -> 1) ".===";
    OptElement       "opt_aref"            Binop  (arity -> 1) ".[]";
    OptStore         "opt_aset"            Listop (arity -> 1) ".[]=";
    OptLength        "opt_length"          Unop   (arity -> 1) ".length";
    OptSize          "opt_size"            Unop   (arity -> 1) ".size";
    OptIsEmpty       "opt_empty_p"         Unop   (arity -> 1) ".empty?";
    OptIsNil         "opt_nil_p"           Unop   (arity -> 1) ".nil?";
    OptNot           "opt_not"             Unop   (arity -> 1) ".!";
} } }

pub(in crate::optree) use with_ruby_ops;

use crate::optree::{OpClass, OpCode};

impl OpCode {
    fn is_between(self, first: OpCode, last: OpCode) -> bool {
        (first as usize..=last as usize).contains(&(self as usize))
    }

    pub fn is_ruby(self) -> bool {
        self.is_between(OpCode::PutSelf, OpCode::OptNot)
    }

    pub fn is_ruby_operator(self) -> bool {
        self.is_between(OpCode::OptPlus, OpCode::OptNot)
    }

    /// The `opt_` op for a method, and how many arguments it takes.
    pub fn for_ruby_method(name: &str) -> Option<(OpCode, usize)> {
        if name.len() > "length".len() {
            return None;
        }
        let operators = &OpCode::ALL[OpCode::OptPlus as usize..=OpCode::OptNot as usize];
        let code = *operators.iter().find(|code| &code.info().description[1..] == name)?;
        Some((code, [OpClass::Unop, OpClass::Binop].iter().position(|class| *class == code.info().class).unwrap_or(2)))
    }
}
