//! What Ruby's ops know: scopes, locals and call sites.
//!
//! A frame's slots are `self`, then for a block or an `eval` the link to the frame around it, then the parameters,
//! the other locals and the compiler's temporaries. A caller's receiver and arguments so become the first slots.

pub(super) mod ops;

use crate::runtime::Site;
use crate::value::Label;
use crate::value::Str;
use crate::value::ruby::Encoding;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::{Arena, Body, Detail, Op};
use crate::runtime::ruby::{Global, NativeMethod, Signature};
use crate::value::ruby::{Context, FieldCache, Method, Module, Symbol};
use crate::value::{Erased, Value};

pub const SELF_SLOT: u32 = 0;
pub const LINK_SLOT: u32 = 1;
/// The name of the body of `class << object`.
pub const SINGLETON_CLASS: &str = "singleton class";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    Class,
    Method,
    Block,
    Eval,
}

impl ScopeKind {
    /// Whether it sees the locals around it.
    pub fn is_open(self) -> bool {
        matches!(self, ScopeKind::Block | ScopeKind::Eval)
    }
}

/// The code and the locals of a file, a class body, a method, a block or a string `eval`.
pub struct Scope {
    pub body: Body,
    pub owner: Weak<Arena>,
    pub kind: ScopeKind,
    /// What a backtrace calls it, or the method around it.
    pub name: Symbol,
    /// Where it starts.
    pub site: &'static Site,
    /// How many blocks deep it is.
    pub block_depth: u32,
    pub signature: Signature,
    pub locals: Vec<Local>,
    /// Where the block that it is called with goes, if it uses one.
    pub block_slot: Option<u32>,
    /// The level and the slot of `$~` and of `$_`, if anything here reads them.
    pub special_variables: [Option<(u16, u32)>; 2],
    /// The scopes written directly inside it, in source order.
    pub inner: Vec<&'static Scope>,
    /// Part of the built-in library: backtraces skip it, and redefined operators do not reach it.
    pub is_built_in: bool,
    /// The greatest depth of its operands, and all the room that a frame needs. Both wait for the verifier.
    pub depth: Cell<u32>,
    pub frame_size: Cell<u32>,
}

impl Scope {
    /// A `frame_size` for which no stack has room, so the quick way into a frame needs no other test.
    pub const UNPREPARED: u32 = u32::MAX;

    /// A reference that keeps the scope's arena.
    pub fn held(&'static self) -> Erased {
        Erased::new(self, self.owner.upgrade().map(|arena| arena as Rc<dyn std::any::Any>))
    }
}

/// A method that is kept as its text until it is first needed.
pub struct DeferredMethod {
    pub name: Symbol,
    /// From the name to the end, with its position in the file and its line.
    pub text: Str,
    pub offset: u32,
    pub site: &'static Site,
    /// That of the whole definition.
    pub span: super::Span,
    pub label: Rc<Label>,
    pub encoding: Encoding,
    pub freezes_strings: bool,
    pub is_built_in: bool,
    /// That of its file, where its ops go too.
    pub arena: &'static Arena,
    pub owner: Weak<Arena>,
    pub scope: Cell<Option<&'static Scope>>,
}

impl DeferredMethod {
    pub fn held(&'static self) -> Erased {
        Erased::new(self, self.owner.upgrade().map(|arena| arena as Rc<dyn std::any::Any>))
    }
}

/// An entry of a local table, as seen from `level` scopes further in.
#[derive(Clone, Copy)]
pub struct Local {
    /// Those of the compiler's own start with `%`.
    pub name: Symbol,
    pub index: u32,
    pub slot: u32,
    pub level: u16,
    pub is_parameter: bool,
    /// It is `it`, or a numbered parameter.
    pub is_implicit: bool,
}

impl Local {
    /// Whether a program can name it.
    pub fn is_named(&self) -> bool {
        !self.name.name().starts_with(['%', '*', '&'])
    }
}

/// How a call was written, which decides what it may reach and how it fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calling {
    WithReceiver,
    OnSelf,
    /// A bare name, which might have been meant as a variable.
    Bare,
    /// By `public_send`, or as a symbol's block.
    Publicly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockArgument {
    None,
    /// This one of the scope's `inner`.
    Literal(u32),
    /// The last operand.
    Passed,
}

pub struct CallSite {
    pub name: Symbol,
    pub calling: Calling,
    pub argument_count: u32,
    /// The first argument is an array of all the positional ones.
    pub is_spread: bool,
    /// The last argument is a hash of keywords.
    pub has_keywords: bool,
    /// The last arguments are the values of these keywords, which need no hash unless the method wants one.
    pub keyword_names: &'static [Symbol],
    pub block: BlockArgument,
    /// What the call last reached, with the serial of the receiver's class. Most sites see only one class, or never run.
    latest: Cell<(u64, Callee)>,
    /// The entries before that one, the most recent first.
    earlier: RefCell<Box<[(u64, Callee)]>>,
    /// The method from which a `super` last went on.
    pub cached_for: Cell<Option<&'static Context>>,
}

/// A method, in the form in which one call site can start it soonest.
#[derive(Clone, Copy)]
pub enum Callee {
    Unknown,
    /// Its parameters are exactly the arguments.
    Simple(&'static Scope, &'static Context),
    /// Its parameters take the arguments without fail, once those are arranged.
    Arranged(&'static Scope, &'static Context),
    /// `new`, where either holds of `initialize`.
    Constructor(&'static Scope, &'static Context),
    /// Made by `define_method`, from a block of which either holds.
    Defined(&'static Scope, &'static Method),
    /// `Module#===`
    KindTest,
    /// `==` or `!=`, where that is a matter of identity.
    Identity(&'static Method),
    /// Whether it may be called depends on the caller too.
    Protected(&'static Method),
    /// `Proc#call`
    Proc,
    Native(&'static NativeMethod, &'static Method),
    Reader(&'static FieldCache),
    Writer(&'static FieldCache),
    General(&'static Method),
}

impl CallSite {
    /// How many classes a site remembers besides the latest.
    const MOST_EARLIER: usize = 15;

    pub fn new(name: Symbol, calling: Calling, argument_count: u32) -> CallSite {
        CallSite {
            name,
            calling,
            argument_count,
            is_spread: false,
            has_keywords: false,
            keyword_names: &[],
            block: BlockArgument::None,
            latest: Cell::new((0, Callee::Unknown)),
            earlier: RefCell::default(),
            cached_for: Cell::new(None),
        }
    }

    /// How many arguments there are, if each is one value with nothing special about it.
    pub fn plain_count(&self) -> Option<usize> {
        (!self.is_spread && !self.has_keywords && self.keyword_names.is_empty()).then_some(self.argument_count as usize)
    }

    #[inline(always)]
    pub fn cached(&self, serial: u64) -> Callee {
        match self.latest.get() {
            (latest, callee) if latest == serial => callee,
            _ => self.earlier.borrow().iter().find(|entry| entry.0 == serial).map_or(Callee::Unknown, |entry| entry.1),
        }
    }

    pub fn knows(&self, class: Module) -> bool {
        !matches!(self.cached(class.serial.get()), Callee::Unknown)
    }

    pub fn remember(&self, serial: u64, callee: Callee) {
        let displaced = self.latest.replace((serial, callee));
        if displaced.0 == 0 {
            return;
        }
        let mut earlier = self.earlier.borrow_mut();
        if earlier.len() < CallSite::MOST_EARLIER {
            *earlier = [&[displaced], &earlier[..]].concat().into();
        } else {
            earlier.rotate_right(1);
            earlier[0] = displaced;
        }
    }

    pub fn forget(&self) {
        self.latest.set((0, Callee::Unknown));
        self.earlier.take();
    }
}

/// A constant's name, and its value when it was last looked up.
pub struct ConstantSite {
    pub name: Symbol,
    /// The state of all constants then, and the address of the nesting or the module that it was sought in.
    pub cached_at: Cell<(u64, usize)>,
    pub value: RefCell<Value>,
}

/// The slots that `expandarray` fills, one after another.
pub struct Expansion {
    pub first_slot: u32,
    pub leading: usize,
    /// How many follow the splat, if there is one.
    pub trailing: Option<usize>,
}

macro_rules! details {
    ($($accessor:ident: $variant:ident($kind:ty);)*) => {
        impl Op {$(
            #[inline(always)]
            pub fn $accessor(&self) -> Option<&'static $kind> {
                if let Detail::$variant(detail) = self.detail.get() { Some(detail) } else { None }
            }
        )*}
    };
}

details! {
    local: Local(Local);

    global: Global(Global);
    call_site: Call(CallSite);
    constant_site: ConstantName(ConstantSite);
    scope: Scope(Scope);
    expansion: Expansion(Expansion);
}
