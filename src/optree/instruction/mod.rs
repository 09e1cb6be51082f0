//! The lowered form: typed instructions, and the one table of their effects.
//!
//! An instruction rides on an op, which gives it its links, its line and its region. So the run loop, the unwinder and
//! `caller` are the same whether a body has been lowered or not. Lowering makes a new op, [`OpCode::Instruction`], where
//! an instruction stands for several ops, and otherwise gives the instruction to the op that it speeds up.
//!
//! Invariant: what a lowered op does is decided by its instruction and its context alone. The interpreter, the verifier,
//! the listing and the native tier all read it from here.

mod operand;
pub mod perl;
pub mod ruby;

use smallvec::SmallVec;

use super::path::Multideref;
use super::{Concatenation, Inputs, Op, OpCode, OpRef, Output, Region};
use crate::runtime::perl::regex::Operator;
use crate::value::Value;
pub use operand::Operand;

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    /// To `next`, or where the op that it rides on would go.
    Step,
    /// To `other` if its condition holds, and to `next` if not.
    Test,
    /// To `next`, or to `other` having changed nothing. There, the ordinary ops that it stands for take over.
    Guard,
    /// Into a new frame, and to `next` when that returns.
    Call,
    /// Back to the start of a loop.
    Loop,
    /// Out of the frame.
    Return,
}

/// Whether an instruction has a slow path that may run the program's code: a tie, an overload, a handler, a destructor
/// or a callee. Only such an instruction can raise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    Nothing,
    Code,
}

pub struct Effects {
    /// Its name in listings.
    pub name: &'static str,
    /// `None` means that it takes and leaves what its op does.
    pub stack: Option<(Inputs, Output)>,
    pub control: Control,
    pub runs: Runs,
}

pub type Operands = SmallVec<[Operand; 4]>;

macro_rules! instructions {
    ($($(#[$doc:meta])* $variant:ident $(($fields:ty))? $name:literal $control:ident $runs:ident $stack:tt
        $(|$it:ident| $reads:expr => $writes:expr)?;)*) => {
        #[derive(Clone, Copy)]
        pub enum Instruction { $($(#[$doc])* $variant $((&'static $fields))?),* }

        impl Instruction {
            pub fn effects(self) -> &'static Effects {
                match self {$(
                    Instruction::$variant { .. } => &Effects {
                        name: $name, stack: instructions!(@stack $stack), control: Control::$control, runs: Runs::$runs,
                    },
                )*}
            }

            /// The operands that it reads, in the order in which they would lie on the stack, and those that it writes.
            pub fn operands(self) -> (Operands, Operands) {
                match self {
                    $($(Instruction::$variant($it) => (Operands::from_iter($reads), Operands::from_iter($writes)),)?)*
                    _ => Default::default(),
                }
            }
        }
    };
    (@stack (op)) => { None };
    (@stack ($inputs:tt -> $output:tt)) => { Some((super::table::stack_inputs!($inputs), super::table::stack_output!($output))) };
}

#[rustfmt::skip]
instructions! {
    // variant and fields             name             control runs  stack           reads => writes
    /// The op's own pp function, as under `--no-fuse`.
    Generic(Folded)                   "generic"        Step   Code    (op);
    /// Returns to the run loop, which ends a run of instructions that call one another.
    Pause                             "pause"          Step   Nothing (0 -> 0);
    /// Goes on in native code. Only the native tier makes one, and it holds that tier's record of the place.
    Native(crate::value::Erased)      "native"         Step   Code    (0 -> 0);

    // Perl: scalars
    Constant(Value)                   "const"          Step   Nothing (op);
    PushMark                          "pushmark"       Step   Nothing (op);
    Load(Operand)                     "load"           Step   Code    (0 -> 1)        |it| [*it] => [];
    /// Pushes a variable as itself, for an op that writes to it or reads it later.
    LoadPlace(Operand)                "load_place"     Step   Code    (0 -> 1)        |it| [*it] => [];
    LoadList(crate::value::Array)     "load_list"      Step   Nothing (0 -> list);
    LoadGroup(perl::Group)            "load_group"     Step   Code    (0 -> 1)        |it| [it.variable] => [];
    Store(Move)                       "store"          Step   Code    (arity -> 1)    |it| [it.source] => [it.target];
    Binary(perl::BinaryOp)            "binary"         Step   Code    (arity -> 1)    |it| [it.left, it.right] => [it.target];
    Increment(perl::Increment)        "increment"      Step   Code    (0 -> 1)        |it| [it.variable] => [it.variable];
    Function(perl::FunctionCall)      "function"       Guard  Code    (arity -> 1)    |it| it.arguments().iter().copied() => [it.target];
    Concat(Concat)                    "concat"         Guard  Code    (arity -> 1)    |it| it.only => [it.target];
    /// An assignment to a `substr`, a `vec` or `$#array`, with no variable to stand for the part.
    AssignPart(perl::Part)            "assign_part"    Guard  Nothing (arity -> 0);
    ReplacePart                       "replace_part"   Step   Code    (op);

    // Perl: lists and containers
    /// Turns the top values over, so that they can be stored from left to right.
    Reverse                           "reverse_top"    Step   Code    (0 -> 0);
    StoreList(perl::StoreList)        "store_list"     Step   Code    (mark -> 1)     |it| [] => it.targets();
    Container(perl::ContainerOp)      "container"      Guard  Code    (arity -> 1)    |it| [it.base.operand] => [it.target];
    ElementRead(perl::ElementRead)    "elem_read"      Step   Code    (arity -> 1)    |it| it.element.operands() => [it.target];
    ElementStore(perl::ElementStore)  "elem_store"     Step   Code    (arity -> 1)    |it| [it.value].into_iter().chain(it.element.operands()) => [];
    ElementUpdate(perl::ElementUpdate) "elem_update"   Step   Code    (arity -> 1)    |it| it.element.operands().into_iter().chain([it.value]) => [];
    /// Adds the element that is about to be updated to the end of its array, and leaves its operands on the stack.
    ElementExtend(perl::Element)      "elem_extend"    Step   Nothing (0 -> 0);
    Push                              "push_one"       Step   Code    (2 -> 0);
    PushList                          "push_list"      Step   Code    (op);
    /// A `splice` that only removes.
    Splice                            "splice"         Step   Code    (op);
    ReverseList                       "reverse_list"   Step   Nothing (op);
    NewArray                          "new_array"      Step   Code    (op);
    NewHash                           "new_hash"       Step   Code    (op);
    Join                              "join"           Step   Code    (op);
    Sort                              "sort_by_keys"   Step   Code    (op);

    // Perl: conditions
    TestCompare(perl::BinaryOp)       "test_compare"   Test   Code    (arity -> 0)    |it| [it.left, it.right] => [];
    TestValue(perl::TestValue)        "test_value"     Test   Code    (arity -> 0)    |it| [it.value] => [];
    TestElement(perl::TestElement)    "test_elem"      Test   Code    (arity -> 0)    |it| it.element.operands() => [];
    /// Binds the variable of a `foreach` to its next item, if there is one.
    TestIter(perl::Iterate)           "test_iter"      Test   Code    (0 -> 0)        |it| [] => it.variable;
    Logical(perl::Trigger)            "logical"        Step   Code    (op);
    LogicalAssign(perl::Trigger)      "logical_assign" Step   Code    (op);

    // Perl: statements, blocks and loops
    /// Destroys the temporaries of the last statement.
    Cleanup                           "cleanup"        Step   Code    (0 -> 0);
    EnterRegion(Region)               "enter_region"   Step   Code    (op);
    EnterRange(Region)                "enter_range"    Step   Code    (op);
    LeaveRegion(Region)               "leave_region"   Step   Code    (op);
    /// Leaves a block in scalar context.
    LeaveWithValue                    "leave_value"    Step   Code    (op);
    BackEdge(Region)                  "back_edge"      Loop   Code    (op);
    /// `next` or `last`, out of nothing but plain blocks.
    LoopControl(perl::LoopControl)    "loop_control"   Step   Code    (op);
    MapStep(Region)                   "map_step"       Loop   Code    (op);
    GrepStep(Region)                  "grep_step"      Loop   Code    (op);

    // Perl: calls, whose arguments stay on the stack
    Call(perl::Callee)                "call"           Call   Code    (arity -> list) |it| it.operand() => [];
    CallList(perl::Callee)            "call_list"      Call   Code    (mark -> list)  |it| it.operand() => [];
    /// A call of `first` or its like with a block and one array, which is searched where it is.
    CallSearch(crate::value::Glob)    "call_search"    Step   Code    (2 -> list);
    /// A call of the sub that is on top of the stack.
    CallComputed                      "call_computed"  Call   Code    (op);
    /// Gives a method of a `class` its `$self` and its fields.
    MethodStart(super::MethodStart)   "method_start"   Step   Code    (op);
    CheckArguments(super::Arity)      "check_args"     Step   Code    (op);
    /// `my ($x, $y) = @_`
    BindArguments(perl::StoreList)    "bind_args"      Guard  Nothing (0 -> 0)        |it| [] => it.targets();
    ShiftArgument(Operand)            "shift_arg"      Guard  Code    (0 -> 1)        |it| [] => [*it];
    /// `@_`, or its size.
    Arguments                         "args"           Guard  Nothing (0 -> list);
    Return(Operand)                   "return_one"     Return Code    (arity -> list) |it| [*it] => [];
    ReturnList                        "return_list"    Return Code    (op);

    // Perl: lines and patterns
    ReadLine(Folded)                  "read_line"      Step   Code    (op);
    /// Reads a line into the string that the last one left in the variable.
    ReadLineInto(Operand)             "read_line_into" Guard  Nothing (1 -> 1)        |it| [] => [*it];
    Chomp                             "chomp"          Step   Code    (op);
    Print                             "print"          Step   Code    (op);
    Split(Folded)                     "split"          Step   Code    (op);
    /// Writes each field over the string that the last line left in the array.
    SplitInto(perl::SplitInto)        "split_into"     Guard  Nothing (mark -> 0)     |it| [] => [it.array.operand];
    Match(Operator)                   "match"          Step   Code    (op);
    /// `//g` in scalar context.
    MatchNext(Operator)               "match_next"     Step   Code    (op);
    /// `s///`, which first asks whether the subject rules a match out.
    Substitute(Operator)              "substitute"     Step   Code    (op);

    // Ruby. Under `--no-fuse` its ops have these too, with every operand on the stack.
    Get(Operand)                      "get"            Step   Nothing (0 -> 1)        |it| [*it] => [];
    Set(Move)                         "set"            Step   Code    (arity -> 1)    |it| [it.source] => [it.target];
    GetConstant(super::ruby::ConstantSite) "get_constant" Step Code   (op);
    Operator(ruby::Operation)         "operator"       Step   Code    (arity -> 1)    |it| it.operands() => [it.target];
    TestOperator(ruby::Operation)     "test_operator"  Test   Code    (arity -> 0)    |it| it.operands() => [];
    TestTruthy(Operand)               "test_truthy"    Test   Nothing (arity -> 0)    |it| [*it] => [];
    /// Whether the caller has omitted the argument for a parameter.
    TestMissing(Operand)              "test_missing"   Test   Nothing (0 -> 0)        |it| [*it] => [];
    /// `cond_expr`
    Choose                            "choose"         Test   Nothing (op);
    /// `&&` and `||`, which go on to their right side if the left has this truth.
    ShortCircuit(bool)                "short_circuit"  Step   Nothing (op);
    ChainAnd                          "chain_and"      Step   Nothing (op);
    Jump(ruby::Jump)                  "jump"           Loop   Code    (op);
    /// Its operand is the receiver.
    Send(Operand)                     "send"           Call   Code    (arity -> 1)    |it| [*it] => [];
    /// Its operand is the block.
    Yield(Operand)                    "yield"          Call   Code    (arity -> 1)    |it| [*it] => [];
    /// A `yield` that is the whole body of a counted loop, so that its block can take the next item itself.
    CountedYield(ruby::CountedLoop)   "counted_yield"  Call   Code    (arity -> 1)    |it| [it.block] => [];
    LeaveScope(Operand)               "leave_scope"    Return Code    (arity -> 1)    |it| [*it] => [];
    LeaveBlock(Operand)               "leave_block"    Return Code    (arity -> 1)    |it| [*it] => [];
    /// A return that must run an `ensure` clause on its way.
    LeaveEnsured(Operand)             "leave_ensured"  Return Code    (arity -> 1)    |it| [*it] => [];
}

/// What perl's own optimiser folds into an op of the tree, in the place of some of its kids.
#[derive(Clone, Copy)]
pub struct Folded {
    pub operand: Operand,
    /// Where the result goes.
    pub target: Operand,
    pub path: Option<&'static Multideref>,
    /// The op that this one stands for, which messages name.
    pub original: Option<OpRef>,
}

impl Folded {
    pub const NONE: Folded = Folded { operand: Operand::Stack, target: Operand::Stack, path: None, original: None };
}

pub struct Move {
    pub source: Operand,
    pub target: Operand,
}

/// Dots, interpolation and `.=`.
pub struct Concat {
    pub layout: &'static Concatenation,
    /// The one operand between the constant text. Otherwise they are all on the stack.
    pub only: Option<Operand>,
    pub target: Operand,
    pub mode: perl::ConcatMode,
}

/// The fields of one or more instructions.
pub trait Fields: 'static {
    fn of(instruction: Instruction) -> Option<&'static Self>;
}

macro_rules! fields {
    ($($fields:ty: $($variant:ident)|+;)*) => {$(
        impl Fields for $fields {
            #[inline(always)]
            fn of(instruction: Instruction) -> Option<&'static Self> {
                if let $(Instruction::$variant(fields))|+ = instruction { Some(fields) } else { None }
            }
        }
    )*};
}

fields! {
    Move: Store | Set;
    Concat: Concat;
    perl::BinaryOp: Binary | TestCompare;
    perl::Increment: Increment;
    perl::FunctionCall: Function;
    perl::StoreList: StoreList | BindArguments;
    perl::ContainerOp: Container;
    perl::ElementRead: ElementRead;
    perl::ElementStore: ElementStore;
    perl::ElementUpdate: ElementUpdate;
    perl::TestValue: TestValue;
    perl::TestElement: TestElement;
    perl::Iterate: TestIter;
    perl::Callee: Call | CallList;
    Operator: Match | MatchNext | Substitute;
    ruby::Operation: Operator | TestOperator;
}

impl Op {
    #[inline(always)]
    pub fn instruction(&self) -> Instruction {
        self.instruction.get()
    }

    /// `None` only if the op has been linked to the function of some other instruction.
    #[inline(always)]
    pub fn fields<T: Fields>(&self) -> Option<&'static T> {
        T::of(self.instruction())
    }

    #[inline(always)]
    pub fn folded(&self) -> &'static Folded {
        match self.instruction() {
            Instruction::Generic(folded) | Instruction::ReadLine(folded) | Instruction::Split(folded) => folded,
            _ => &Folded::NONE,
        }
    }

    pub fn fold(&'static self, arena: &'static super::Arena, change: impl FnOnce(&mut Folded)) -> OpRef {
        let mut folded = *self.folded();
        change(&mut folded);
        self.lowered(Instruction::Generic(arena.keep(folded)))
    }

    pub fn lowered(&'static self, instruction: Instruction) -> OpRef {
        self.instruction.set(instruction);
        self
    }

    /// What the op takes from the stack, and what it leaves there.
    pub fn stack_effect(&self) -> (Inputs, Output) {
        let info = self.code().info();
        self.instruction().effects().stack.unwrap_or((info.inputs, info.output))
    }

    pub fn control(&self) -> Control {
        self.instruction().effects().control
    }

    /// Whether its function may end by calling that of the next op.
    pub fn may_chain(&self) -> bool {
        matches!(self.code(), OpCode::Instruction | OpCode::PushMark | OpCode::Const) || self.code().is_ruby()
    }
}
