//! Lexical scopes: which variable a name means, and where each body finds it.
//!
//! A variable lives in a slot of the body that declares it, and reaches inner bodies as a capture. A closure
//! captures when it is created. A named sub, a `BEGIN` block or an `eval` captures while it is compiled, and
//! if the variable's own body has not run yet, it is created now and *seeds* that body's first frame.

use crate::optree::Member;
use crate::value::Class;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use crate::optree::{Arena, Capture, CompileHost, Enclosure, Home, Lexical, Visible};
use crate::runtime::perl::phases::IsInteractive;
use crate::value::{Code, Glob, Scalar, Str, Value};

mod fields;

#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "each reads as a phrase with the name of the type")]
pub enum Captures {
    WhenCreated,
    WhenCompiled,
    /// As `WhenCompiled`, for a named sub: it outlives any call of a sub around it.
    WhenDefined,
}

/// What a body being compiled needs at run time.
pub struct Function {
    timing: Captures,
    first_declaration: usize,
    /// False of a file, a string `eval`, and a block such as `BEGIN`.
    pub has_arguments: bool,
    pub slot_count: u32,
    pub captures: Vec<Capture>,
    /// The captured variables themselves, if they are known while compiling.
    pub captured_values: Vec<Value>,
    pub seeds: Vec<(u32, Value)>,
    pub enclosure: Option<Enclosure>,
    /// Present in a method of a class.
    pub method: Option<fields::Method>,
    /// The capture for each outer declaration that it uses, or that a string `eval` in it might.
    reached: HashMap<(usize, CaptureStrength), &'static Lexical>,
    /// How many of the captures only [keep a sub](Scopes::declare_closure_cache).
    sub_keepers: usize,
    has_eval: bool,
}

impl Function {
    /// Whether each evaluation of its `sub` must give a new sub.
    pub fn is_closure(&self) -> bool {
        self.has_eval || self.captures.len() > self.sub_keepers
    }
}

/// Whether a capture keeps its variable alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CaptureStrength {
    Strong,
    Weak,
}

enum Binding {
    /// `owner` is the depth of the declaring function, or `None` for the frame that runs an `eval`.
    Lexical {
        owner: Option<usize>,
        lexical: &'static Lexical,
        seed: Option<Value>,
    },
    Global(Glob),
    Field(Class, Member),
}

struct Declaration {
    name: Str,
    meaning: Binding,
    /// A variable is not in scope until the end of the statement that declares it.
    is_introduced: bool,
    is_outside: bool,
    /// For a lexical sub, a stand-in that carries its prototype.
    sub: Option<Code>,
    /// The class in `my Class $variable`.
    class: Option<Str>,
}

struct Block {
    first_name: usize,
    slots: Vec<u32>,
}

/// The variables of a block that has ended.
#[derive(Default)]
pub struct Variables {
    pub own: Vec<u32>,
}

pub enum Found {
    Lexical(&'static Lexical),
    Global(Glob),
}

pub struct Scopes {
    arena: &'static Arena,
    /// What is in scope around a string `eval`, in order of name. Each becomes a declaration when it is first used.
    outside: &'static [Visible],
    declarations: Vec<Declaration>,
    /// The declarations in open blocks, in order.
    open: Vec<usize>,
    by_name: HashMap<Str, SmallVec<[usize; 2]>>,
    /// Whether any name has been that of a sub. In most files none is, and words need not be looked up.
    has_subs: bool,
    blocks: Vec<Block>,
    functions: Vec<Function>,
    /// Variables that a named sub fails to share. Each has true for "is not available", or false for "will not stay
    /// shared".
    pub unshared: Vec<(Str, bool)>,
    /// The errors for fields that were named where there is no instance to have them.
    pub misused_fields: Vec<String>,
}

impl Scopes {
    pub fn new(arena: &'static Arena, outside: &'static [Visible]) -> Scopes {
        let (declarations, open, by_name, blocks, functions, unshared, misused_fields) = Default::default();
        // `&` sorts between `%` and `@`.
        let after_hashes = outside.partition_point(|visible| visible.name().bytes()[0] < b'&');
        let has_subs = outside.get(after_hashes).is_some_and(|visible| visible.name().bytes()[0] == b'&');
        Scopes { arena, outside, declarations, open, by_name, has_subs, blocks, functions, unshared, misused_fields }
    }

    fn find_outside(&self, name: &Str) -> Option<&'static Visible> {
        let index = self.outside.binary_search_by(|visible| visible.name().bytes().cmp(name.bytes())).ok()?;
        Some(&self.outside[index])
    }

    /// Declares a name from outside, behind any others of that name.
    fn import(&mut self, visible: &Visible) {
        let ids = self.by_name.entry(visible.name().clone()).or_default();
        if ids.first().is_some_and(|id| self.declarations[*id].is_outside) {
            return;
        }
        ids.insert(0, self.declarations.len());
        let meaning = match visible {
            Visible::Lexical(lexical) => Binding::Lexical { owner: None, lexical, seed: None },
            Visible::Global(_, glob) => Binding::Global(glob.clone()),
        };
        let (name, sub, class) = (visible.name().clone(), None, None);
        self.declarations.push(Declaration { name, meaning, is_introduced: true, is_outside: true, sub, class });
    }

    /// How many functions are open.
    pub fn depth(&self) -> usize {
        self.functions.len()
    }

    /// How many blocks are open.
    pub fn block_depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn has_subs(&self) -> bool {
        self.has_subs
    }

    pub fn function(&mut self) -> &mut Function {
        let innermost = self.functions.len() - 1;
        &mut self.functions[innermost]
    }

    pub fn open_function(&mut self, timing: Captures) {
        let reached = HashMap::new();
        self.functions.push(Function {
            timing,
            first_declaration: self.declarations.len(),
            has_arguments: false,
            slot_count: 0,
            captures: vec![],
            captured_values: vec![],
            seeds: vec![],
            enclosure: None,
            method: None,
            reached,
            sub_keepers: 0,
            has_eval: false,
        });
        self.open_block();
    }

    pub fn close_function(&mut self) -> Function {
        self.close_block();
        self.functions.remove(self.functions.len() - 1)
    }

    pub fn enclosure(&mut self) -> Enclosure {
        self.function().enclosure.get_or_insert_default().clone()
    }

    pub fn open_block(&mut self) {
        self.blocks.push(Block { first_name: self.open.len(), slots: Vec::new() });
    }

    pub fn close_block(&mut self) -> Variables {
        let block = self.blocks.remove(self.blocks.len() - 1);
        for id in self.open.drain(block.first_name..) {
            if let Entry::Occupied(mut ids) = self.by_name.entry(self.declarations[id].name.clone()) {
                ids.get_mut().pop();
                if ids.get().is_empty() {
                    ids.remove();
                }
            }
        }
        Variables { own: block.slots }
    }

    /// Makes the innermost block responsible for clearing variables whose own block has no region.
    pub fn adopt(&mut self, variables: Variables) {
        if let Some(block) = self.blocks.last_mut() {
            block.slots.extend(variables.own);
        }
    }

    fn add(&mut self, name: &Str, meaning: Binding) {
        let id = self.declarations.len();
        self.has_subs |= name.bytes().starts_with(b"&");
        self.declarations.push(Declaration {
            name: name.clone(),
            meaning,
            is_introduced: false,
            is_outside: false,
            sub: None,
            class: None,
        });
        self.by_name.entry(name.clone()).or_default().push(id);
        self.open.push(id);
    }

    fn add_lexical(&mut self, name: &Str, home: Home, seed: Option<Value>) -> &'static Lexical {
        let lexical = self.arena.keep(Lexical { name: name.clone(), home });
        self.add(name, Binding::Lexical { owner: Some(self.functions.len() - 1), lexical, seed });
        lexical
    }

    /// A variable that its loop sets and clears, and not its block.
    pub fn declare_loop_variable(&mut self, name: &Str) -> (&'static Lexical, u32) {
        let slot = self.function().slot_count;
        self.function().slot_count += 1;
        (self.add_lexical(name, Home::Local(slot), None), slot)
    }

    pub fn declare(&mut self, name: &Str) -> &'static Lexical {
        let (lexical, slot) = self.declare_loop_variable(name);
        self.blocks.last_mut().into_iter().for_each(|block| block.slots.push(slot));
        lexical
    }

    /// A variable that lives as long as its closure does.
    pub fn declare_state(&mut self, name: &Str) -> &'static Lexical {
        let (sigil, function) = (name.bytes()[0], self.function());
        let (home, variable) = (Home::Captured(function.captures.len() as u32), Capture::fresh(sigil));
        function.captures.push(Capture::Fresh(sigil));
        function.captured_values.push(variable.clone());
        self.add_lexical(name, home, Some(variable))
    }

    /// A hidden variable that caches an anonymous sub with no captures, so that each evaluation gives the same sub.
    pub fn declare_closure_cache(&mut self) -> &'static Lexical {
        let function = self.function();
        let home = Home::Captured(function.captures.len() as u32);
        function.captures.push(Capture::Fresh(b'$'));
        function.captured_values.push(Capture::fresh(b'$'));
        function.sub_keepers += 1;
        self.arena.keep(Lexical { name: Str::single(b'$'), home })
    }

    /// The cell of a variable that the innermost function has, if it is the same on every run and known already.
    pub fn settled_variable(&mut self, lexical: &Lexical) -> Option<Scalar> {
        let (function, Home::Captured(index)) = (self.function(), lexical.home) else { return None };
        match &function.captured_values[index as usize] {
            Value::Alias(cell) if function.timing != Captures::WhenCreated => Some(cell.clone()),
            _ => None,
        }
    }

    pub fn declare_global(&mut self, name: &Str, glob: &Glob) {
        self.add(name, Binding::Global(glob.clone()));
    }

    /// Notes that the latest declaration is of a sub, and returns its number.
    pub fn attach_sub(&mut self, stand_in: Code) -> usize {
        let latest = self.declarations.len() - 1;
        self.declarations[latest].sub = Some(stand_in);
        latest
    }

    pub fn attach_class(&mut self, class: Str) {
        self.declarations.last_mut().into_iter().for_each(|latest| latest.class = Some(class.clone()));
    }

    pub fn class_of(&self, name: &Str) -> Option<Str> {
        self.declarations[self.id_of(name)?].class.clone()
    }

    pub fn introduce_latest(&mut self) {
        self.introduce_one(self.declarations.len() - 1);
    }

    pub fn introduce_one(&mut self, declaration: usize) {
        self.declarations[declaration].is_introduced = true;
    }

    /// Brings the innermost block's new variables into scope.
    pub fn introduce(&mut self) {
        let first = self.blocks.last().map_or(0, |block| block.first_name);
        for id in self.open[first..].iter().rev() {
            let declaration = &mut self.declarations[*id];
            let was_introduced = std::mem::replace(&mut declaration.is_introduced, true);
            if was_introduced && declaration.sub.is_none() && matches!(declaration.meaning, Binding::Lexical { .. }) {
                break;
            }
        }
    }

    /// `None` unless the innermost block has declared this name already. Otherwise, whether that variable is in scope
    /// yet.
    pub fn clash(&self, name: &Str) -> Option<bool> {
        let id = *self.by_name.get(name)?.last()?;
        let declaration = &self.declarations[id];
        let is_here = !declaration.is_outside && id >= *self.open.get(self.blocks.last()?.first_name)?;
        is_here.then_some(declaration.is_introduced)
    }

    /// Whether `name` means this package variable already, by an `our` in the innermost function.
    pub fn has_own_global(&self, name: &Str, glob: &Glob) -> bool {
        let is_own = |id: &usize| *id >= self.functions.last().map_or(0, |function| function.first_declaration);
        self.id_of(name).filter(is_own).map(|id| &self.declarations[id]).is_some_and(|declaration| {
            !declaration.is_outside && matches!(&declaration.meaning, Binding::Global(known) if known.is(glob))
        })
    }

    /// Whether the latest declaration of `name` is an `our`.
    pub fn is_global(&self, name: &Str) -> bool {
        let latest = self.by_name.get(name).and_then(|ids| ids.last());
        latest.is_some_and(|id| matches!(self.declarations[*id].meaning, Binding::Global(_)))
    }

    fn id_of(&self, name: &Str) -> Option<usize> {
        let ids = self.by_name.get(name)?.iter().rev().copied();
        // An `our` is visible in its own statement, unless it would hide another variable. An `our sub` always is.
        let is_global = |id: &usize| matches!(self.declarations[*id].meaning, Binding::Global(_));
        let is_in_scope = |id: &usize| self.declarations[*id].is_introduced || is_global(id) && name.bytes()[0] == b'&';
        ids.clone().find(is_in_scope).or_else(|| ids.clone().find(is_global))
    }

    /// Whether the lexical that `name` means was declared outside the innermost function.
    pub fn is_of_outer_function(&self, name: &Str) -> bool {
        let innermost = Some(self.functions.len() - 1);
        self.id_of(name).is_some_and(
            |id| matches!(self.declarations[id].meaning, Binding::Lexical { owner, .. } if owner != innermost),
        )
    }

    pub fn sub_stand_in(&self, name: &Str) -> Option<Code> {
        self.declarations[self.id_of(name)?].sub.clone()
    }

    /// As [`sub_stand_in`](Self::sub_stand_in), counting a sub that is not in scope yet.
    pub fn latest_sub(&self, name: &Str) -> Option<Code> {
        self.declarations[*self.by_name.get(name)?.last()?].sub.clone()
    }

    /// `name` has its sigil.
    pub fn find(&mut self, host: &mut dyn CompileHost, name: &Str) -> Option<Found> {
        if let Some(visible) = self.find_outside(name) {
            self.import(visible);
        }
        self.id_of(name).map(|id| self.reach(host, id, self.functions.len() - 1, CaptureStrength::Strong))
    }

    fn reach(&mut self, host: &mut dyn CompileHost, id: usize, depth: usize, hold: CaptureStrength) -> Found {
        let declared = match &self.declarations[id].meaning {
            Binding::Global(glob) => return Found::Global(glob.clone()),
            Binding::Field(class, member) => {
                let lexical = self.lexical_for_field(id, &class.clone(), *member, depth);
                return self.reach(host, lexical, depth, hold);
            }
            Binding::Lexical { owner, lexical, .. } if *owner == Some(depth) => return Found::Lexical(lexical),
            Binding::Lexical { lexical, .. } => *lexical,
        };
        let reached = &self.functions[depth].reached;
        if let Some(known) = reached.get(&(id, CaptureStrength::Strong)).or_else(|| reached.get(&(id, hold))) {
            return Found::Lexical(known);
        }
        if let (Binding::Lexical { owner: Some(owner @ 1..), .. }, Home::Local(_), Captures::WhenDefined) =
            (&self.declarations[id].meaning, declared.home, self.functions[depth].timing)
            && self.functions[*owner].timing != Captures::WhenCompiled
            && hold == CaptureStrength::Strong
        {
            self.unshared.push((declared.name.clone(), self.functions[*owner].timing == Captures::WhenCreated));
        }
        let outer =
            (self.functions[depth].timing == Captures::WhenCreated).then(|| self.reach(host, id, depth - 1, hold));
        let fresh = Capture::Fresh(declared.sigil());
        let (capture, value) = match (outer, hold) {
            (Some(Found::Lexical(outer)), CaptureStrength::Strong) => (Capture::Outer(outer), Value::Undef),
            (Some(Found::Lexical(outer)), CaptureStrength::Weak) => (Capture::Weak(outer), Value::Undef),
            (_, CaptureStrength::Weak) => (fresh, Capture::weakened(self.seed(host, id))),
            (_, CaptureStrength::Strong) => (fresh, self.available_seed(host, id, declared)),
        };
        let function = &mut self.functions[depth];
        let lexical = self
            .arena
            .keep(Lexical { name: declared.name.clone(), home: Home::Captured(function.captures.len() as u32) });
        function.captures.push(capture);
        function.captured_values.push(value);
        function.reached.insert((id, hold), lexical);
        Found::Lexical(lexical)
    }

    /// As [`seed`](Self::seed), with a new variable in place of one that has gone.
    fn available_seed(&mut self, host: &mut dyn CompileHost, id: usize, declared: &Lexical) -> Value {
        let variable = self.seed(host, id);
        if variable.is_defined() {
            return variable;
        }
        self.unshared.push((declared.name.clone(), true));
        Capture::fresh(declared.sigil())
    }

    /// The variable itself, while compiling.
    fn seed(&mut self, host: &mut dyn CompileHost, id: usize) -> Value {
        let sub = self.declarations[id].sub.clone();
        let Binding::Lexical { owner, lexical, seed } = &mut self.declarations[id].meaning else { return Value::Undef };
        let create = || match (*owner, lexical.home) {
            (Some(owner), Home::Local(slot)) => {
                let variable = Capture::fresh(lexical.sigil());
                // A lexical sub is known by its stand-in until its definition runs.
                if let (Value::Alias(cell), Some(stand_in)) = (&variable, sub) {
                    cell.replace(stand_in.into());
                }
                self.functions[owner].seeds.push((slot, variable.clone()));
                variable
            }
            _ => host.capture(lexical),
        };
        seed.get_or_insert_with(create).clone()
    }

    /// Everything in scope, in order of name, for a string `eval`. It may use any of them that is still alive, and keeps none alive.
    pub fn visible(&mut self, host: &mut dyn CompileHost) -> Vec<Visible> {
        self.functions.iter_mut().for_each(|function| function.has_eval = true);
        self.outside.iter().for_each(|visible| self.import(visible));
        let mut in_scope: Vec<usize> = self.by_name.keys().filter_map(|name| self.id_of(name)).collect();
        in_scope.retain(|id| self.is_accessible(*id));
        in_scope.sort_unstable_by_key(|id| self.declarations[*id].name.bytes());
        let hold = if host.extension::<IsInteractive>().0 { CaptureStrength::Strong } else { CaptureStrength::Weak };
        let describe = |id| match self.reach(host, id, self.functions.len() - 1, hold) {
            Found::Lexical(lexical) => Visible::Lexical(lexical),
            Found::Global(glob) => Visible::Global(self.declarations[id].name.clone(), glob),
        };
        in_scope.into_iter().map(describe).collect()
    }

    /// Whether the innermost block has declared a lexical.
    pub fn has_own_lexical(&self) -> bool {
        self.blocks.last().is_some_and(|block| !block.slots.is_empty())
    }
}
