//! The fields of a Perl class. Each method that uses one gets a lexical for it, which `methstart` fills.

use hashbrown::HashMap;
use std::rc::Rc;

use super::{Binding, Declaration, Scopes};
use crate::optree::{Home, Lexical, Member, MethodStart};
use crate::value::{Class, Str};

/// A method that is being compiled.
pub struct Method {
    pub start: MethodStart,
    /// The declaration of its own lexical, by that of the field.
    lexicals: HashMap<usize, usize>,
}

impl Scopes {
    pub fn declare_field(&mut self, name: &Str, class: Class, member: Member) {
        self.add(name, Binding::Field(class, member));
    }

    /// Makes the innermost function a method, whose instance is in a lexical of this name.
    pub fn open_method(&mut self, class: Class, invocant: &Str) {
        let (_, invocant) = self.declare_loop_variable(invocant);
        self.introduce();
        let start = MethodStart { class, invocant, bindings: Vec::new() };
        self.function().method = Some(Method { start, lexicals: HashMap::new() });
    }

    /// The depth of the method through which a function at `depth` reaches a field of `class`, or why there is none.
    fn method_for(&self, name: &Str, class: &Class, member: Member, depth: usize) -> Result<usize, String> {
        let mut methods = self.functions[..=depth].iter().enumerate().rev();
        match methods.find_map(|(depth, function)| Some((depth, &function.method.as_ref()?.start.class))) {
            Some((depth, own)) if Rc::ptr_eq(own, class) => Ok(depth),
            _ if member == Member::ClassName => {
                Err("Cannot use __CLASS__ outside of a method or field initializer expression".into())
            }
            Some((_, own)) => {
                Err(format!("Field {name} of \"{}\" is not accessible in a method of \"{}\"", class.name, own.name))
            }
            None => Err(format!("Field {name} is not accessible outside a method")),
        }
    }

    /// False of a field that the innermost function may not use.
    pub(super) fn is_accessible(&self, id: usize) -> bool {
        let Declaration { name, meaning: Binding::Field(class, member), .. } = &self.declarations[id] else {
            return true;
        };
        self.method_for(name, class, *member, self.functions.len() - 1).is_ok()
    }

    /// The declaration of the lexical that stands for a field in a function at `depth`.
    pub(super) fn lexical_for_field(&mut self, field: usize, class: &Class, member: Member, depth: usize) -> usize {
        let (name, id) = (self.declarations[field].name.clone(), self.declarations.len());
        let found = self.method_for(&name, class, member, depth);
        let owner = *found.as_ref().unwrap_or(&depth);
        self.misused_fields.extend(found.err());
        let function = &mut self.functions[owner];
        let slot = function.slot_count;
        if let Some(method) = &mut function.method {
            let known = *method.lexicals.entry(field).or_insert(id);
            if known != id {
                return known;
            }
            method.start.bindings.push((member, slot));
        }
        function.slot_count += 1;
        let lexical = self.arena.keep(Lexical { name: name.clone(), home: Home::Local(slot) });
        let meaning = Binding::Lexical { owner: Some(owner), lexical, seed: None };
        let (sub, class) = (None, None);
        self.declarations.push(Declaration { name, meaning, is_introduced: true, is_outside: false, sub, class });
        id
    }
}
