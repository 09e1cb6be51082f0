//! Counts iterations for quantifiers whose bounds are above PCRE2's limit.
//!
//! Invariant: every step adds one state to the history, even a step that fails, and backtracking takes it off again.
//! The last state is that of the innermost loop in progress.

/// One of a loop's two counts, and which loop of the pattern that is.
#[derive(Clone, Copy)]
pub struct Bound {
    pub number: usize,
    pub count: usize,
}

impl From<Bound> for usize {
    fn from(bound: Bound) -> usize {
        bound.number << 32 | bound.count
    }
}

impl From<usize> for Bound {
    fn from(index: usize) -> Bound {
        Bound { number: index >> 32, count: index as u32 as usize }
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    passes: usize,
    /// Where the last pass started.
    start: Option<usize>,
    /// How long the history was when the loop was entered.
    outer: usize,
}

/// Each state, with the number of the loop whose step added it.
#[derive(Default)]
pub struct Counters(Vec<(usize, State)>);

impl Counters {
    fn state_after(&self, steps: usize) -> State {
        self.0[..steps].last().map_or_else(State::default, |(_, state)| *state)
    }

    pub fn enter(&mut self, bound: Bound) {
        self.0.push((bound.number, State { outer: self.0.len(), ..State::default() }));
    }

    /// Returns whether another pass is allowed.
    pub fn pass(&mut self, most: Bound, position: usize) -> bool {
        let state = self.state_after(self.0.len());
        self.0.push((most.number, State { passes: state.passes + 1, start: Some(position), ..state }));
        state.passes < most.count
    }

    /// Returns whether there have been enough passes. One that matched nothing stands for any number.
    pub fn leave(&mut self, least: Bound, position: usize) -> bool {
        let state = self.state_after(self.0.len());
        self.0.push((least.number, self.state_after(state.outer)));
        state.passes >= least.count || state.start == Some(position)
    }

    /// The engine does not backtrack into an atomic group, so the states of a loop in one may lie on top.
    pub fn undo(&mut self, bound: Bound) {
        self.0.truncate(self.0.iter().rposition(|(number, _)| *number == bound.number).unwrap_or(0));
    }
}
