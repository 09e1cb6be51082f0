//! What follows from the calls between a pattern's groups: which parts can be empty, and whether a recursion can end.

use super::tree::{GroupKind, Kind, NodeId, Tree};

impl Tree {
    /// The nodes that a match of this one may go through, by nesting or by a call.
    fn successors(&self, id: NodeId) -> &[NodeId] {
        match &self.nodes[id].kind {
            Kind::Call(group) => self.captures.get(*group).map_or(&[], std::slice::from_ref),
            other => other.children(),
        }
    }

    /// Whether `step` leads from `start` back to it.
    fn comes_back<'a>(&'a self, start: NodeId, step: impl Fn(NodeId) -> &'a [NodeId]) -> bool {
        let (mut is_seen, mut pending) = (vec![false; self.nodes.len()], step(start).to_vec());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_seen[id], true) {
                pending.extend(step(id));
            }
        }
        is_seen[start]
    }

    /// The least solution of a rule that says of each node whether it has some property, given which others have.
    fn solve(&self, rule: impl Fn(NodeId, &[bool]) -> bool) -> Vec<bool> {
        let (mut holds, mut has_changed) = (vec![false; self.nodes.len()], true);
        while std::mem::take(&mut has_changed) {
            for id in 0..holds.len() {
                if !holds[id] && rule(id, &holds) {
                    (holds[id], has_changed) = (true, true);
                }
            }
        }
        holds
    }

    /// For each node, whether it is sure to take a character. As in Onigmo, a recursive call is not.
    pub fn consuming(&self) -> Vec<bool> {
        let is_call = |id: NodeId| matches!(self.nodes[id].kind, Kind::Call(_));
        let is_recursive: Vec<bool> =
            (0..self.nodes.len()).map(|id| is_call(id) && self.comes_back(id, |id| self.successors(id))).collect();
        self.solve(|id, consumes| {
            let mut parts = self.successors(id).iter().map(|part| consumes[*part]);
            match &self.nodes[id].kind {
                Kind::Atom(..) => self.nodes[id].width != Some(0),
                Kind::Alternation(_) => parts.all(|consumes| consumes),
                Kind::Group(GroupKind::Look(_) | GroupKind::NegatedLook(_) | GroupKind::Absence, _) => false,
                Kind::Repetition(quantifier, _) if quantifier.fewest == 0 => false,
                Kind::Conditional(_, body) if self.successors(*body).len() < 2 => false,
                Kind::BackReference(reference) => {
                    reference.groups.iter().all(|group| self.captures.get(*group).is_some_and(|id| consumes[*id]))
                }
                _ => !is_recursive[id] && parts.any(|consumes| consumes),
            }
        })
    }

    /// Whether some group can call itself without taking a character, or cannot end without calling itself.
    pub fn has_endless_recursion(&self) -> bool {
        let consumes = self.consuming();
        let leading = |id: NodeId| {
            let parts = self.successors(id);
            match (&self.nodes[id].kind, parts.iter().position(|part| consumes[*part])) {
                (Kind::Sequence(_), Some(first_consuming)) => &parts[..=first_consuming],
                _ => parts,
            }
        };
        let mut recursive = self.captures.iter().filter(|group| self.comes_back(**group, |id| self.successors(id)));
        recursive.any(|group| self.comes_back(*group, leading) || self.always_recurs(*group))
    }

    fn always_recurs(&self, group: NodeId) -> bool {
        let recurs = self.solve(|id, recurs| {
            let mut parts = self.successors(id).iter().map(|part| *part == group || recurs[*part]);
            match &self.nodes[id].kind {
                Kind::Alternation(_) => parts.all(|recurs| recurs),
                Kind::Repetition(quantifier, _) if quantifier.fewest == 0 => false,
                Kind::Conditional(_, body) if self.successors(*body).len() < 2 => false,
                _ => parts.any(|recurs| recurs),
            }
        });
        recurs[group]
    }
}
