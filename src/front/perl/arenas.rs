//! Chooses the arena for each of a file's ops, so that they are freed as soon as they are no longer needed.
//!
//! ```text
//! the statements outside subs   -> the file's arena, freed once the file has run
//! a sub, while it is being read -> a draft, freed when the outermost sub ends
//! a sub, once it is packed      -> the lasting arena, which every sub holds
//! a literal whose end can be seen -> an arena of its named sub's own, which holds the lasting one
//! ```
//!
//! Invariant: nothing in the lasting arena refers to the first two, and the parser keeps no op of a finished sub. A
//! body that refers to a sub's literals has their arena as its owner, and so has each body around it in that sub.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Parser;
use crate::front::scopes::{Captures, Function};
use crate::optree::{Arena, Builder, OpRef, Packer, SourceKind, Tree};

/// Room for the ops of most subs.
const DRAFT_SIZE: usize = 16 << 10;

pub struct Arenas {
    lasting: Rc<Arena>,
    file: Rc<Arena>,
    draft: Option<ScratchArena>,
    packer: Packer,
    /// Present while a named sub is being read. Few subs ever need the arena.
    pub literals: Option<OnceCell<Rc<Arena>>>,
}

struct ScratchArena {
    _ops: Rc<Arena>,
    /// How many functions are open around the outermost sub.
    depth: usize,
    outer: Builder,
}

/// `owner` is one of the arenas of the compilation.
#[expect(unsafe_code, reason = "the compiler owns arenas")]
fn borrowed(owner: &Rc<Arena>) -> &'static Arena {
    // SAFETY: the parser holds each while it fills it, and then the module's invariant says what refers to which.
    unsafe { Arena::borrowed(owner) }
}

impl Arenas {
    /// Only a loaded file gets an arena of its own. The main program runs to the end, and an `eval` is usually small.
    pub fn new(kind: SourceKind) -> Arenas {
        let lasting = Rc::<Arena>::default();
        let file = if kind == SourceKind::File { Rc::default() } else { lasting.clone() };
        if kind == SourceKind::File {
            borrowed(&file).keep(lasting.clone());
        }
        Arenas { lasting, file, draft: None, packer: Packer::default(), literals: None }
    }

    pub fn lasting(&self) -> &'static Arena {
        borrowed(&self.lasting)
    }

    pub fn current(&self) -> &'static Arena {
        borrowed(if self.draft.is_some() { &self.lasting } else { &self.file })
    }

    /// What code must hold if it is finished now.
    pub fn owner(&self) -> &Rc<Arena> {
        let shared = if self.draft.is_some() { &self.lasting } else { &self.file };
        self.literals.as_ref().and_then(OnceCell::get).unwrap_or(shared)
    }

    /// For a constant that must go when its sub does, since a weak reference or a destructor can tell.
    pub fn for_literals(&self) -> &'static Arena {
        let Some(literals) = &self.literals else { return self.current() };
        borrowed(literals.get_or_init(|| {
            let own = Rc::default();
            borrowed(&own).keep(self.lasting.clone());
            own
        }))
    }

    /// The tree for the function that is about to be closed.
    pub fn tree(&mut self, root: OpRef) -> Tree {
        let arena = self.current();
        if self.draft.is_some() { self.packer.pack(root, arena) } else { Tree::unpacked(root, arena) }
    }

    /// As `tree`, for code that is about to run, and must still be readable as it was built.
    pub fn lasting_tree(&mut self, root: OpRef) -> Tree {
        let arena = self.current();
        self.packer.pack(root, arena)
    }
}

impl Parser<'_> {
    /// Opens a function that may outlive the run of its file.
    pub(super) fn open_sub(&mut self, timing: Captures) {
        if self.arenas.draft.is_none() {
            let (ops, outer) = (Rc::new(Arena::with_capacity(DRAFT_SIZE)), self.build);
            (self.build.arena, self.build.ops) = (self.arenas.lasting(), borrowed(&ops));
            self.build.site = self.keep(outer.site.clone());
            self.arenas.draft = Some(ScratchArena { _ops: ops, depth: self.scopes.depth(), outer });
        }
        self.scopes.open_function(timing);
    }

    pub(super) fn close_function(&mut self) -> Function {
        let function = self.scopes.close_function();
        if let Some(draft) = self.arenas.draft.take_if(|draft| draft.depth == self.scopes.depth()) {
            self.build = Builder { span: self.build.span, ..draft.outer };
        }
        function
    }
}
