//! The general way to read an op's own operands, and to follow a path of subscripts.

use super::uninitialized::StepPosition;
use crate::optree::Home;
use crate::runtime::peek;
use smallvec::SmallVec;

use crate::machine::Machine;
use crate::optree::path::{Aggregate, Base, Step};
use crate::optree::{OpRef, Operand};
use crate::runtime::perl::numify::{self, WholeFloat};
use crate::runtime::perl::{arrays, convert, deref, hashes};
use crate::runtime::{Flow, Host, Referent};
use crate::value::{Array, Hash, Marks, Scalar, Value};

/// Something with elements.
pub enum Container {
    Array(Array),
    Hash(Hash),
}

impl Container {
    /// Dereferences a direct value.
    pub fn behind(host: &mut dyn Host, reference: &Value, aggregate: Aggregate) -> Flow<Container> {
        match aggregate {
            Aggregate::Array => deref::array(host, reference).map(Container::Array),
            Aggregate::Hash => deref::hash(host, reference).map(Container::Hash),
        }
    }

    /// The container that an op has pushed whole.
    pub fn pushed(container: Value) -> Container {
        match container {
            Value::HashRef(hash) => Container::Hash(hash),
            Value::ArrayRef(array) => Container::Array(array),
            _ => Container::Array(Array::default()),
        }
    }

    fn either<R>(
        &self,
        host: &mut dyn Host,
        subscript: &Value,
        on_array: impl FnOnce(&mut dyn Host, &Array, i64) -> Flow<R>,
        on_hash: impl FnOnce(&mut dyn Host, &Hash, &Value) -> Flow<R>,
    ) -> Flow<R> {
        match self {
            Container::Array(array) => arrays::index(host, subscript).and_then(|index| on_array(host, array, index)),
            Container::Hash(hash) => on_hash(host, hash, subscript),
        }
    }

    /// The value of an element, if it exists and all is plain.
    #[inline(always)]
    pub fn plain_element(&self, vm: &Machine, subscript: &Value) -> Option<Value> {
        let element = match (self, subscript) {
            (Container::Array(array), Value::Int(index)) => peek::elements(vm, array)?.at((*index).try_into().ok()?),
            (Container::Hash(hash), Value::Str(key)) => {
                peek::table(vm, hash).and_then(|table| table.at(table.position_of_text(key)?))
            }
            _ => None,
        };
        element.map(|place| peek::content(vm, place)).filter(|value| value.is_direct()).cloned()
    }

    /// Applies `change` to an element as it is stored, if it exists and all is plain.
    fn with_stored<R>(&self, subscript: &Value, change: impl FnOnce(&mut Value) -> R) -> Option<R> {
        let exists = |element: &&mut Value| !matches!(element, Value::Missing);
        match self {
            Container::Array(array) if array.header().is_plain() => {
                let (index, mut elements) = (convert::quiet_number(subscript)?.clamped(), array.elements_mut());
                let position = usize::try_from(if index < 0 { index + elements.count() as i64 } else { index }).ok()?;
                elements.at_mut(position).filter(exists).map(change)
            }
            Container::Hash(hash)
                if hash.header().is_plain() && subscript.is_defined() && !subscript.is_reference() =>
            {
                let mut table = hash.table_mut();
                let position = table.position_of_text(&convert::plain_text(subscript))?;
                table.at_mut(position).map(change)
            }
            _ => None,
        }
    }

    /// The element itself if it exists, for an op that reads it later.
    pub fn fetch_late(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Value> {
        match self.with_stored(subscript, Value::promote) {
            Some(cell) => Ok(Value::Alias(cell)),
            None => self.fetch(host, subscript),
        }
    }

    /// An element that is about to be used as a number.
    pub fn fetch_number(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Value> {
        let value = self.fetch(host, subscript)?;
        match value {
            // What becomes of a whole float depends on the other operand, so the operator must get the element.
            Value::Float(_) if numify::is_pending(&value) => return self.fetch_late(host, subscript),
            Value::Str(_) => _ = self.with_stored(subscript, |element| numify::place(element, WholeFloat::Stays)),
            _ => {}
        }
        Ok(value)
    }

    pub fn fetch(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Value> {
        self.either(host, subscript, arrays::fetch, hashes::fetch)
    }

    pub fn store(&self, host: &mut dyn Host, subscript: &Value, value: Value) -> Flow<()> {
        match self {
            Container::Array(array) => {
                arrays::index(host, subscript).and_then(|index| arrays::store(host, array, index, value))
            }
            Container::Hash(hash) => hashes::store(host, hash, subscript, value),
        }
    }

    pub fn place(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Scalar> {
        self.either(host, subscript, arrays::place, hashes::place)
    }

    pub fn argument(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Scalar> {
        self.either(host, subscript, arrays::anchored_argument, hashes::argument)
    }

    pub fn exists(&self, host: &mut dyn Host, subscript: &Value) -> Flow<bool> {
        self.either(host, subscript, arrays::exists, hashes::exists)
    }

    pub fn delete(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Value> {
        self.either(host, subscript, arrays::delete, hashes::delete)
    }

    /// Deletes an element, and gives the variable that it is, if anything else can tell.
    pub fn delete_itself(&self, host: &mut dyn Host, subscript: &Value) -> Flow<Value> {
        let subscript = &match self {
            Container::Array(_) => arrays::index(host, subscript)?.into(),
            Container::Hash(_) => subscript.clone(),
        };
        let is_cell = |element: &Value| matches!(element, Value::Alias(_));
        let cell = self.with_stored(subscript, |element| is_cell(element).then(|| element.clone())).flatten();
        self.delete(host, subscript).map(|value| cell.unwrap_or(value))
    }

    fn is_magic(&self) -> bool {
        match self {
            Container::Array(array) => array.header().has(Marks::MAGIC),
            Container::Hash(hash) => hash.header().has(Marks::MAGIC),
        }
    }

    /// The element, after making it a new reference if it was undefined.
    pub fn vivify(&self, host: &mut dyn Host, subscript: &Value, kind: Referent) -> Flow<Value> {
        // The subscript is converted once, so that it warns once.
        let subscript = match self {
            Container::Array(_) => convert::integer(host, subscript)?.into(),
            Container::Hash(_) if self.is_magic() => subscript.clone(),
            Container::Hash(_) => convert::text(host, subscript)?.into(),
        };
        let element = self.fetch(host, &subscript)?;
        if element.is_defined() {
            return Ok(element);
        }
        self.store(host, &subscript, kind.create())?;
        self.fetch(host, &subscript)
    }
}

impl Machine {
    /// What `reader`, the op that `operand` stands for, would have pushed.
    pub fn place_read_by(&mut self, reader: OpRef, operand: &Operand) -> Value {
        let place = self.operand_place(operand);
        self.numify_ahead(reader, &place);
        place
    }

    /// A variable as itself, or any other operand's value. A stack operand is popped.
    pub fn operand_place(&mut self, operand: &Operand) -> Value {
        match *operand {
            Operand::Stack => self.stack.pop(),
            Operand::Constant(value) => value.clone(),
            Operand::Local { slot, .. } => self.scalar_place(Home::Local(slot)),
            Operand::Captured { index, .. } => self.scalar_place(Home::Captured(index)),
            Operand::Global(glob) => Value::Alias(glob.scalar()),
            Operand::Argument(index) => match self.window().and_then(|window| window.get(index as usize)) {
                Some(argument) if argument.is_defined() => argument.clone(),
                _ => {
                    self.expose_arguments();
                    let arguments = self.globals.topic.array();
                    arrays::argument(self, &arguments, index.into()).map_or(Value::Undef, Value::Alias)
                }
            },
            // Perl has none of these.
            Operand::Outer { .. } | Operand::Field(_) | Operand::Literal(_) => Value::Undef,
        }
    }

    /// The array or hash variable that `operand` stands for.
    pub fn operand_container(&mut self, operand: &Operand, aggregate: Aggregate) -> Flow<Container> {
        Ok(match (operand.glob(), operand.home(), aggregate) {
            (Some(glob), ..) => Container::behind(self, &Value::Glob(glob.clone()), aggregate)?,
            (_, Some(home), Aggregate::Array) => Container::Array(self.lexical_array(home)),
            (_, Some(home), Aggregate::Hash) => Container::Hash(self.lexical_hash(home)),
            _ => Container::pushed(self.stack.pop()),
        })
    }

    /// Follows a path up to its last step, and returns the container and the subscript of that step.
    pub fn follow_path(&mut self, base: &Base, steps: &[Step]) -> Flow<(Container, Value)> {
        let mut subscripts: SmallVec<[Value; 4]> =
            steps.iter().rev().map(|step| self.place_read_by(step.origin, &step.subscript)).collect();
        let aggregate = steps[0].aggregate;
        let mut container = if base.is_container {
            self.operand_container(&base.operand, aggregate)?
        } else {
            let start = self.operand_place(&base.operand);
            let reference = self.vivify(&start, aggregate.referent())?;
            Container::behind(self, &reference, aggregate)?
        };
        for (step, following) in steps.iter().zip(&steps[1..]) {
            let subscript = self.fetch_subscript(&container, step, subscripts.pop().into(), StepPosition::Inner)?;
            let reference = container.vivify(self, &subscript, following.aggregate.referent())?;
            container = Container::behind(self, &reference, following.aggregate)?;
        }
        let last = &steps[steps.len() - 1];
        self.fetch_subscript(&container, last, subscripts.pop().into(), StepPosition::Last)
            .map(|subscript| (container, subscript))
    }

    /// An undefined subscript is reported here, where its step is known. A tied hash gets it as it is.
    #[inline]
    fn fetch_subscript(
        &mut self,
        container: &Container,
        step: &Step,
        place: Value,
        position: StepPosition,
    ) -> Flow<Value> {
        let subscript = self.fetch(place)?;
        if subscript.is_defined() || !step.is_on_array() && container.is_magic() {
            return Ok(subscript);
        }
        super::uninitialized::warn_of_subscript(self, step, position).map(|()| Value::False)
    }
}
