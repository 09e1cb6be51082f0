//! The rows of the [op table](super::OpCode) that only fusion makes.
//!
//! Most read some operands for themselves, so `arity` counts the ones that are still on the stack. A *guard*
//! tries a fast path, and otherwise goes to its last kid: the ops that it stands for.

/// Passes the rows that it is given, and then the fused ones, to another macro.
#[rustfmt::skip]
macro_rules! with_fused_ops { ($($next:ident)::+! $($rows:tt)*) => { $($next)::+! { $($rows)*
    // Conditions. The first four give only structure: threading turns them into the links between tests.
    If               "if"           Listop (0 -> 0)        "if";
    TestAnd          "test_and"     Listop (0 -> 0)        "logical and (&&)";
    TestOr           "test_or"      Listop (0 -> 0)        "logical or (||)";
    TestNot          "test_not"     Listop (0 -> 0)        "negated test";
    TestCompare      "test_compare" Logop  (arity -> 0)    "comparison";
    TestTruth        "test_truth"   Logop  (arity -> 0)    "condition";
    TestElement      "test_elem"    Logop  (arity -> 0)    "element";
            TestIter         "test_iter"    Logop  (0 -> 0)        "foreach loop iterator";

    // Scalars
    Load             "load"         Base   (0 -> 1)        "variable";
    LoadList         "load_list"    Base   (0 -> list)     "constant item";
            LoadGroup        "load_group"   Base   (0 -> 1)        "variable";
    PushPlace        "push_place"   Base   (0 -> 1)        "variable";
    Store            "store"        Unop   (arity -> 1)    "scalar assignment";
    Operate          "operate"      Binop  (arity -> 1)    "operator";
    Step             "step"         Base   (0 -> 1)        "increment";
    ReverseTop       "reverse_top"  Listop (0 -> 0)        "list assignment";
    StoreList        "store_list"   Listop (mark -> 1)     "list assignment";

    // Elements
    ElementRead      "elem_read"    Unop   (arity -> 1)    "element";
    ElementStore     "elem_store"   Unop   (arity -> 1)    "scalar assignment";
    ElementUpdate    "elem_update"  Unop   (arity -> 1)    "operator";
    ElementExtend    "elem_extend"  Base   (0 -> 0)        "element";
    PushOne          "push_one"     Binop  (2 -> 0)        "push of one value";

    // Calls
    CallFixed        "call_fixed"   Unop   (arity -> list) "subroutine entry";
    CallMarked       "call_marked"  Unop   (mark -> list)  "subroutine entry";
    ReturnOne        "return_one"   Unop   (arity -> list) "return of one value";

    // Guards
    QuickFunction    "quick_func"   Logop  (arity -> 1)    "function";
    QuickArray       "quick_array"  Logop  (arity -> 1)    "array";
    QuickConcat      "quick_concat" Logop  (arity -> 1)    "concatenation (.) or string";
    BindArguments    "bind_args"    Logop  (0 -> 0)        "list assignment";
    ShiftArgument    "shift_arg"    Logop  (0 -> 1)        "shift of an argument";
    Arguments        "args"         Logop  (0 -> list)     "array dereference";

    // Housekeeping
    Cleanup          "cleanup"      Base   (0 -> 0)        "next statement";
    Yield            "pause"        Base   (0 -> 0)        "next statement";
} } }

pub(super) use with_fused_ops;

use super::OpCode;

impl OpCode {
    pub fn is_fused(self) -> bool {
        (OpCode::If as usize..=OpCode::Yield as usize).contains(&(self as usize))
    }

    pub fn is_guard(self) -> bool {
        (OpCode::QuickFunction as usize..=OpCode::Arguments as usize).contains(&(self as usize))
    }
}
