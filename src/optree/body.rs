//! Bodies: the code of one sub, file or string `eval`, with the variables that it needs.

use super::Tree;
use super::path::Accessor;
use crate::value::Erased;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::rc::Weak;

use super::{Arena, OpRef};
use crate::runtime::{Host, Pragmas};
use crate::value::{Array, Glob, Hash, Label, Scalar, Str, Value};
use crate::value::{Handle, WeakReference};

/// Where a running body finds a lexical variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In this slot of its frame.
    Local(u32),
    /// At this index among its closure's captures.
    Captured(u32),
}

pub struct Lexical {
    /// With its sigil.
    pub name: Str,
    pub home: Home,
}

impl Lexical {
    #[inline]
    pub fn sigil(&self) -> u8 {
        self.name.bytes()[0]
    }
}

/// Where a new closure gets one of its captures.
#[derive(Clone, Copy)]
pub enum Capture {
    /// From the frame that creates it.
    Outer(&'static Lexical),
    /// As `Outer`, without keeping the variable alive. Only a string `eval` could ask for it.
    Weak(&'static Lexical),
    /// It makes a new variable with this sigil: a `state` variable.
    Fresh(u8),
}

impl Capture {
    /// Converts a closure's captured variable to a weak capture.
    pub fn weakened(variable: Value) -> Value {
        let reference = if let Value::Alias(cell) = variable { Value::ScalarRef(cell) } else { variable };
        WeakReference::to(&reference).map_or(reference, |weak| Value::Weak(Handle::new(weak)))
    }

    /// The variable of a weak capture, or `undef` if it has gone.
    pub fn revived(weak: &WeakReference) -> Value {
        match weak.upgrade() {
            Some(Value::ScalarRef(cell)) => Value::Alias(cell),
            container => container.into(),
        }
    }
    /// A new variable with this sigil, in the form in which a closure holds it.
    pub fn fresh(sigil: u8) -> Value {
        match sigil {
            b'@' => Array::default().into(),
            b'%' => Hash::default().into(),
            _ => Value::Alias(Scalar::default()),
        }
    }
}

pub struct Body {
    pub arena: &'static Arena,
    pub label: Rc<Label>,
    /// That arena, for a closure of this body to hold.
    pub owner: Weak<Arena>,
    pub root: Tree,
    /// The first op to run. It is set when the body is first called.
    pub start: Cell<Option<OpRef>>,
    /// The size of a frame: the variables, then the state of the regions.
    pub slot_count: Cell<u32>,
    pub captures: Vec<Capture>,
    /// Variables that named subs captured before this body ran. Its first frame starts with them.
    pub seeds: RefCell<Vec<(u32, Value)>>,
    /// Where `goto` can go.
    pub labels: RefCell<Vec<(&'static Str, OpRef)>>,
    /// Set by lowering, if a call with no argument but the invocant only reads a field.
    pub accessor: Cell<Option<&'static Accessor>>,
    /// How many samples of the run loop have found it being interpreted, since it was last compiled.
    pub heat: Cell<u32>,
    /// The address of its native code, or zero. Other native code calls that directly.
    pub native_start: Cell<usize>,
    /// What native code that has inlined it knows it by, or zero.
    pub inlined_as: Cell<u64>,
    /// What the native tier keeps for it, once it is hot.
    pub native_unit: std::cell::OnceCell<Box<dyn Any>>,
}

/// The body around a format, once that has been compiled to its end.
pub type Enclosure = Rc<std::cell::OnceCell<&'static Body>>;

impl Body {
    /// The value of a body such as that of `sub () { 42 }`, which the compiler can inline at each call.
    pub fn constant_result(&self) -> Option<&'static Value> {
        self.sole_op().filter(|result| result.is(super::OpCode::Const))?.constant()
    }

    /// The slot of the variable in a body such as that of `sub () { $value }`, in the frame that creates it.
    pub fn constant_variable(&self) -> Option<u32> {
        let [Capture::Outer(Lexical { home: Home::Local(slot), .. })] = self.captures[..] else { return None };
        self.sole_op()?.is(super::OpCode::PadSv).then_some(*slot)
    }

    /// The only statement of a body whose prototype is empty.
    fn sole_op(&self) -> Option<super::OpRef> {
        self.label.prototype.as_ref().filter(|prototype| prototype.is_empty() && !self.label.is_lvalue)?;
        if let [_, result] = self.root.get().kid(0).kids() { Some(result) } else { None }
    }

    /// The form in which a sub holds it, along with its arena.
    #[inline]
    pub fn erased(&'static self) -> Erased {
        Erased::new(self, self.owner.upgrade().map(|owner| owner as Rc<dyn Any>))
    }

    /// A body that captures nothing.
    pub fn new(arena: &'static Arena, label: Rc<Label>, root: Tree, slot_count: u32) -> Body {
        let (owner, start, captures, seeds, labels, accessor) = Default::default();
        let (slot_count, (heat, native_start, inlined_as, native_unit)) = (slot_count.into(), Default::default());
        Body {
            arena,
            owner,
            label,
            root,
            start,
            slot_count,
            captures,
            seeds,
            labels,
            accessor,
            heat,
            native_start,
            inlined_as,
            native_unit,
        }
    }
}

/// A name in scope at a string `eval`.
#[derive(Clone)]
pub enum Visible {
    Lexical(&'static Lexical),
    /// An `our` declaration: the name with its sigil, and the glob that it stands for.
    Global(Str, Glob),
}

impl Visible {
    /// With its sigil.
    pub fn name(&self) -> &Str {
        match self {
            Visible::Lexical(lexical) => &lexical.name,
            Visible::Global(name, _) => name,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// The main program.
    Program,
    /// A file loaded by `require` or `do`.
    File,
    Eval,
}

/// What the machine, or the library's entry point, asks of a front end.
pub struct CompileRequest {
    pub kind: SourceKind,
    pub text: Str,
    /// The file name, package and pragmas to start with.
    pub pragmas: Pragmas,
    pub visible: &'static [Visible],
}

/// What a front end needs of the machine, beyond what the runtime needs.
pub trait CompileHost: Host {
    /// Makes `op` the place that messages and `caller` report, and returns the previous one.
    fn move_to(&mut self, op: OpRef) -> OpRef;

    /// A variable of the frame that is running a string `eval`, in the form that closures hold, or `undef` if it has gone.
    fn capture(&mut self, lexical: &Lexical) -> Value;
}
