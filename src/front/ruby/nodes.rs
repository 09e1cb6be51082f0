//! The node tree, under the names that Prism gives its nodes.
//!
//! What is assigned to is the same node as would read it. A name has already been resolved to its local.

use super::listing::Field;
use super::locals::{Table, Variable};
use crate::optree::Span;
use crate::value::Str;
use crate::value::Value;
use crate::value::ruby::Encoded;
use crate::value::ruby::Symbol;

pub type Node = &'static NodeData;
pub type Nodes = &'static [Node];

pub struct NodeData {
    pub kind: Kind,
    pub span: Span,
    pub line: u32,
}

/// The inside of a scope.
#[derive(Clone, Copy)]
pub struct Code {
    pub table: &'static Table,
    pub parameters: Nodes,
    pub body: Node,
    /// Present for a method that need not be built until it is called.
    pub excerpt: Option<&'static Excerpt>,
}

/// The text of a method, from its name on.
pub struct Excerpt {
    pub text: Str,
    pub start: u32,
    pub line: u32,
    /// Its regular expressions, which must be checked meanwhile.
    pub patterns: Nodes,
}

/// How a call is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Ordinary,
    /// With `&.`
    SafeNavigation,
    /// A name alone.
    Variable,
}

macro_rules! nodes {
    ($($kind:ident $({ $($field:ident: $type:ty),* })?;)*) => {
        #[derive(Clone, Copy)]
        pub enum Kind { $($kind $({ $($field: $type),* })?),* }

        impl Kind {
            /// Its name without `Node`, and its fields.
            pub fn describe(&self) -> (&'static str, Vec<(&'static str, &dyn Field)>) {
                match self {
                    $(Kind::$kind $({ $($field),* })? => (stringify!($kind), vec![$($((stringify!($field), $field as &dyn Field)),*)?])),*
                }
            }
        }
    };
}

nodes! {
    Statements { body: Nodes };
    Parentheses { body: Node };

    Nil;
    True;
    False;
    SelfObject;
    Integer { value: &'static Value };
    Float { value: &'static Value };
    String { unescaped: &'static Encoded };
    Symbol { unescaped: Symbol };
    InterpolatedString { parts: Nodes };
    InterpolatedSymbol { content: Node };
    XString { content: Node };
    RegularExpression { content: Node, options: i64 };
    Array { elements: Nodes };
    Hash { elements: Nodes };
    KeywordHash { elements: Nodes };
    Assoc { key: Node, value: Node };
    AssocSplat { value: Node };
    Splat { expression: Option<Node> };
    Range { left: Option<Node>, right: Option<Node>, is_exclusive: bool };
    FlipFlop { left: Node, right: Node, is_exclusive: bool, state: &'static Variable };

    LocalVariableRead { name: &'static Variable };
    ItLocalVariableRead { name: &'static Variable };
    InstanceVariableRead { name: Symbol };
    ClassVariableRead { name: Symbol };
    GlobalVariableRead { name: Symbol };
    BackReferenceRead { name: Symbol, last_match: &'static Variable };
    ConstantRead { name: Symbol };
    ConstantPath { parent: Option<Node>, name: Symbol };

    Write { target: Node, value: Node };
    OperatorWrite { target: Node, binary_operator: Symbol, value: Node };
    OrWrite { target: Node, value: Node };
    AndWrite { target: Node, value: Node };
    MultiTarget { targets: Nodes };
    MatchWrite { call: Node, last_match: &'static Variable, targets: Nodes };

    Call { receiver: Option<Node>, name: Symbol, arguments: Nodes, block: Option<Node>, form: Form };
    ComparisonChain { left: Node, comparisons: Nodes };
    Comparison { name: Symbol, right: Node };
    Super { arguments: Nodes, block: Option<Node> };
    StraySuper;
    Yield { block: Option<&'static Variable>, arguments: Nodes };
    BlockGiven { block: Option<&'static Variable> };
    BlockArgument { expression: Node };
    Block { code: Code };
    Lambda { code: Code };

    RequiredParameter { name: &'static Variable, pattern: Option<Node> };
    OptionalParameter { name: &'static Variable, value: Node };
    RestParameter { name: &'static Variable };
    ImplicitRest;
    RequiredKeywordParameter { name: &'static Variable };
    OptionalKeywordParameter { name: &'static Variable, value: Node };
    KeywordRestParameter { name: &'static Variable };
    NoKeywordsParameter;
    ForwardingParameter;
    BlockParameter { name: &'static Variable };

    And { left: Node, right: Node };
    Or { left: Node, right: Node };
    Defined { value: Node };
    If { predicate: Node, statements: Node, subsequent: Option<Node> };
    Unless { predicate: Node, statements: Node, else_clause: Option<Node> };
    While { predicate: Node, statements: Node, is_body_first: bool };
    Until { predicate: Node, statements: Node, is_body_first: bool };
    For { collection: Node, code: Code };
    Case { predicate: Option<Node>, conditions: Nodes, else_clause: Option<Node> };
    When { conditions: Nodes, statements: Node };
    Begin { statements: Node, rescue_clauses: Nodes, else_clause: Option<Node>, ensure_clause: Option<Node> };
    Rescue { exceptions: Nodes, reference: Option<Node>, statements: Node };
    Return { value: Option<Node> };
    Break { value: Option<Node> };
    Next { value: Option<Node> };
    Redo;
    Retry;

    CaseMatch { predicate: Node, conditions: Nodes, else_clause: Option<Node> };
    In { pattern: Node, guard: Option<Node>, statements: Node };
    MatchPredicate { value: Node, pattern: Node };
    MatchRequired { value: Node, pattern: Node };
    ArrayPattern { constant: Option<Node>, elements: Nodes };
    HashPattern { constant: Option<Node>, elements: Nodes, rest: Option<Node> };
    AlternationPattern { left: Node, right: Node };
    CapturePattern { value: Node, target: Node };
    PinnedExpression { expression: Node };

    Def { receiver: Option<Node>, name: Symbol, code: Code };
    Class { constant_path: Node, superclass: Option<Node>, code: Code };
    Module { constant_path: Node, code: Code };
    SingletonClass { expression: Node, code: Code };
    AliasMethod { new_name: Node, old_name: Node };
    AliasGlobalVariable { new_name: Symbol, old_name: Symbol };
    Undef { names: Nodes };
    Data { content: &'static Encoded };
}
