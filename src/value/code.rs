//! Subs as values. What a sub does is opaque here: only the machine can run it.

use std::cell::RefCell;
use std::rc::Rc;

use super::heap::Body;
use super::{Erased, Handle, Str, Value};

pub type Code = Handle<CodeBody>;

pub struct CodeBody {
    /// A reference taken before the definition sees it later, so this can change. It never changes while
    /// the sub is running.
    pub definition: RefCell<Definition>,
    label: RefCell<Rc<Label>>,
    /// How many frames are running it.
    pub depth: std::cell::Cell<u32>,
}

impl Body for CodeBody {
    const REFERENCE: Option<fn(Code) -> Value> = Some(Value::CodeRef);
}

#[derive(Clone)]
#[repr(u64)]
pub enum Definition {
    /// Named, and not yet defined.
    Declared,
    /// Returns this value, and is inlined where the compiler sees it.
    Constant(Value),
    /// Returns the elements of this array, or their number.
    ConstantList(super::Array),
    Native(Erased),
    /// `captures` holds an alias for each captured scalar and a reference for each array or hash.
    Compiled {
        body: Erased,
        captures: Box<[Value]>,
    } = Definition::COMPILED_TAG,
}

impl Definition {
    /// Native code looks for it.
    pub const COMPILED_TAG: u64 = 4;
}

/// What all closures made from one piece of source have in common.
#[derive(Clone)]
pub struct Label {
    pub package: Str,
    pub name: Str,
    pub prototype: Option<Str>,
    pub is_lvalue: bool,
    pub is_method: bool,
    /// Declared with `my sub`, so its name is in no package.
    pub is_lexical: bool,
    pub is_format: bool,
    /// Declared with `method`, so its first argument is an instance of its class.
    pub takes_instance: bool,
    pub pattern_block: Option<PatternBlock>,
    /// The file and line of the definition.
    pub origin: Option<(Str, u32)>,
}

/// A `(?{ })` block is compiled as a sub, but `__SUB__` ignores it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatternBlock {
    /// In a match. To `caller` it is part of the code around it.
    Inline,
    /// In a `qr//`, or compiled while the program runs. `caller` shows an anonymous sub.
    Quoted,
}

impl Label {
    pub fn new(package: Str, name: Str) -> Label {
        Label {
            package,
            name,
            prototype: None,
            is_lvalue: false,
            is_method: false,
            is_lexical: false,
            is_format: false,
            takes_instance: false,
            pattern_block: None,
            origin: None,
        }
    }

    pub fn full_name(&self) -> Str {
        if self.is_lexical { self.name.clone() } else { format!("{}::{}", self.package, self.name).into() }
    }
}

impl Code {
    #[inline]
    pub fn with(label: impl Into<Rc<Label>>, definition: Definition) -> Code {
        Handle::new(CodeBody {
            definition: RefCell::new(definition),
            label: RefCell::new(label.into()),
            depth: 0.into(),
        })
    }

    pub fn label(&self) -> Rc<Label> {
        self.label.borrow().clone()
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.depth.get() > 0
    }

    /// Gives this sub the definition of `other`, which every reference to it sees. A running sub keeps its definition.
    pub fn define_as(&self, other: &Code) {
        if !self.is_running() {
            let (definition, label) = (other.definition.borrow().clone(), other.label());
            self.definition.replace(definition);
            self.label.replace(label);
        }
    }

    pub fn relabel(&self, change: impl FnOnce(&mut Label)) {
        change(Rc::make_mut(&mut self.label.borrow_mut()));
    }

    #[inline]
    pub fn is_defined(&self) -> bool {
        !matches!(*self.definition.borrow(), Definition::Declared)
    }
}
