//! Native code for Perl's instructions. Each mirrors the fast path in `pp/perl/instructions`, and `None` means that the
//! instruction is left to that.

mod arguments;
mod arithmetic;
mod calls;
mod elements;
mod iteration;
mod lists;
mod methods;
mod observe;
mod regions;
mod scalars;
mod text;

pub use observe::observe;

use super::emit::Emitter;
use crate::optree::Instruction;

impl Emitter<'_> {
    pub(super) fn perl_instruction(&mut self) -> Option<()> {
        use Instruction::*;
        match self.op.instruction() {
            Constant(value) => self.constant(value),
            PushMark => self.push_mark(),
            Load(_) => self.load(),
            LoadPlace(variable) => self.load_place(*variable),
            Store(fields) => self.assign(fields.target),
            Binary(fields) => self.binary(fields),
            Increment(fields) => self.increment(fields),
            Function(fields) => self.function(fields),
            Reverse => self.reverse(),

            Container(fields) => self.container(fields),
            ElementRead(fields) => self.element_read(fields),
            ElementStore(fields) => self.element_store(fields),
            ElementUpdate(fields) => self.element_update(fields),
            ElementExtend(element) => self.element_extend(element),
            Push => self.push_one(),
            NewArray => self.new_array(),
            StoreList(list) => self.store_list(list),
            PushList | Splice | ReverseList | NewHash => self.work_on_stack(),

            TestCompare(fields) => self.test_compare(fields),
            TestValue(fields) => self.test_value(fields.condition),
            TestElement(fields) => self.test_element(fields),
            TestIter(fields) => self.iterate(fields),
            Logical(trigger) => self.logical(*trigger),
            LogicalAssign(trigger) => self.logical_assign(*trigger),

            Cleanup => self.cleanup(),
            EnterRegion(region) => self.enter_region(region),
            EnterRange(region) => self.enter_range(region),
            LeaveRegion(region) => self.leave_region(region),
            BackEdge(region) => self.back_edge(region),
            LoopControl(control) => self.loop_control(*control),
            MapStep(region) => self.map_step(region),
            GrepStep(region) => self.grep_step(region),

            Call(callee) | CallList(callee) => self.call(Some(*callee)),
            CallComputed => self.call(None),
            MethodStart(start) => self.start_method(start),
            CheckArguments(arity) => self.check_arguments(arity),
            BindArguments(list) => self.bind_arguments(list),
            ShiftArgument(target) => self.shift_argument(*target),
            Arguments => self.arguments(),
            Return(_) => self.return_one(),
            ReturnList => self.return_list(),

            // The rest spend their time in the runtime, where native code would save them little.
            _ => None,
        }
    }

    /// An instruction of a sub that has no frame. Those that deal in regions or lists need one.
    pub(super) fn inlined_perl_instruction(&mut self) -> Option<()> {
        use Instruction::*;
        match self.op.instruction() {
            Return(_) => self.return_inlined(),
            ReturnList if self.state.pushed() == 1 && !self.op.is(crate::optree::OpCode::Return) => {
                self.return_inlined()
            }
            Constant(_) | Load(_) | LoadPlace(_) | Store(_) | Binary(_) | Increment(_) | Function(_) | Cleanup => {
                self.perl_instruction()
            }
            Container(_) | ElementRead(_) | ElementStore(_) | ElementUpdate(_) => self.perl_instruction(),
            TestCompare(_) | TestValue(_) | TestElement(_) | Logical(_) => self.perl_instruction(),
            Call(_) | MethodStart(_) | CheckArguments(_) | BindArguments(_) | ShiftArgument(_) | Arguments => {
                self.perl_instruction()
            }
            _ => None,
        }
    }
}

/// The locals that the end of a region, or of a pass through it, makes undefined.
fn cleared_by(op: crate::optree::OpRef) -> Vec<u32> {
    use crate::optree::{Region, RegionKind};
    match op.instruction() {
        Instruction::BackEdge(region) => region.variables.clone(),
        // These go in the order in which the last are cleared first.
        Instruction::LeaveRegion(region) => region
            .iteration
            .iter()
            .flat_map(|iteration| &iteration.variables)
            .chain(&region.variables)
            .copied()
            .collect(),
        Instruction::LoopControl(_) => {
            let blocks = Region::outward(op.region.get()).take_while(|region| region.kind == RegionKind::Block);
            blocks.collect::<Vec<_>>().into_iter().rev().flat_map(|block| &block.variables).copied().collect()
        }
        _ => Vec::new(),
    }
}
