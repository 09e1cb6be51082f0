//! What the `class` keyword declares: the layout of a class, its instances, and the constructor.
//!
//! An instance is a blessed cell that holds its fields, each in the form in which a closure holds a variable. A method
//! copies the ones that it uses into its own slots, and so reads them as it reads any lexical.
//!
//! Invariant: a subclass's fields follow its parent's, so a field has one index in every instance.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::errors::fail;
use super::warnings::{self, Category};
use super::{arrays, convert, destruction, hashes, methods};
use crate::runtime::Runtime;
use crate::runtime::peek;
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::{Array, Class, Code, Hash, Marks, Opaque, Scalar, Str, Value};

/// When a parameter or a field takes its default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DefaultWhen {
    Missing,
    Undefined,
    False,
}

impl DefaultWhen {
    pub const OPERATORS: [(&str, DefaultWhen); 3] =
        [("=", DefaultWhen::Missing), ("//=", DefaultWhen::Undefined), ("||=", DefaultWhen::False)];

    pub fn of_operator(spelling: &str) -> Option<DefaultWhen> {
        Self::OPERATORS.into_iter().find(|(known, _)| *known == spelling).map(|(_, when)| when)
    }

    /// What was given, unless the default is to replace it.
    pub fn keep(self, host: &mut dyn Host, given: Option<Value>) -> Flow<Option<Value>> {
        Ok(match (self, given) {
            (DefaultWhen::Undefined, Some(value)) if !value.is_defined() => None,
            (DefaultWhen::False, Some(value)) if !convert::truth(host, &value)? => None,
            (_, given) => given,
        })
    }
}

pub enum Initializer {
    Constant(Value),
    /// A method that gives the value.
    Computed(Code),
}

pub struct Field {
    pub sigil: u8,
    /// The name under which the constructor takes it.
    pub parameter: Option<Str>,
    pub default: Option<(DefaultWhen, Initializer)>,
}

#[derive(Default)]
pub struct Layout {
    /// The class itself, and then its ancestors.
    pub lineage: Vec<Class>,
    pub fields: RefCell<Vec<Rc<Field>>>,
    /// The `ADJUST` blocks, the parent's first.
    pub adjusters: RefCell<Vec<Code>>,
    /// The compiler has reached the end of the class, so it can have instances and subclasses.
    pub is_complete: Cell<bool>,
}

pub fn layout_of(class: &Class) -> Option<Rc<Layout>> {
    class.layout.borrow().clone()?.downcast().ok()
}

/// Makes a package a class, with a constructor and an `@ISA` that cannot be changed.
pub fn declare(host: &mut dyn Host, class: &Class, parent: Option<&Layout>) {
    let root = Layout::default();
    let Layout { lineage, fields, adjusters, .. } = parent.unwrap_or(&root);
    let parents = host.symbols.entry(class, &"ISA".into()).array();
    parents.elements_mut().extend(lineage.first().map(|parent| Value::Alias(Scalar::constant((&parent.name).into()))));
    parents.header().mark(Marks::READ_ONLY);
    let lineage = std::iter::once(class).chain(lineage).cloned().collect();
    let layout =
        Layout { lineage, fields: fields.clone(), adjusters: adjusters.clone(), is_complete: Cell::new(false) };
    class.layout.replace(Some(Rc::new(layout)));
    host.symbols.define_natives_in(class, CONSTRUCTOR);
}

#[derive(Default)]
pub struct Instance {
    pub layout: Rc<Layout>,
    pub fields: Vec<Value>,
}

impl Instance {
    #[inline(always)]
    pub fn behind<'a>(runtime: &'a Runtime, reference: &'a Value) -> Option<&'a Instance> {
        let Value::ScalarRef(cell) = reference else { return None };
        if let Value::Magic(content) = peek::scalar(runtime, cell) { content.get() } else { None }
    }

    /// A handle to what [`behind`](Self::behind) finds, which can be kept while code runs.
    pub fn holder(reference: &Value) -> Option<Opaque> {
        let Value::ScalarRef(cell) = reference else { return None };
        cell.magic().filter(|content| content.get::<Instance>().is_some())
    }

    #[inline(always)]
    pub fn is_a(&self, class: &Class) -> bool {
        self.layout.lineage.iter().any(|own| Rc::ptr_eq(own, class))
    }

    pub fn class_name(&self) -> &Str {
        &self.layout.lineage[0].name
    }
}

impl Drop for Instance {
    /// Fields are dropped last to first. The order of destructors shows it.
    fn drop(&mut self) {
        while let Some(field) = self.fields.pop() {
            field.discard();
        }
    }
}

static CONSTRUCTOR: &[Native] = &[Native::scalar("new", 1, construct)];

/// The constructor's arguments that no field has taken yet.
type Parameters<'a> = smallvec::SmallVec<[(Str, &'a Value); 8]>;

fn construct(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let layout = layout_for(host, &arguments[0])?;
    let name = &layout.lineage[0].name;
    if !layout.is_complete.get() {
        fail!(host, "Cannot create an object of incomplete class \"{name}\"");
    }
    if arguments.len().is_multiple_of(2) {
        let message = format_args!("Odd number of arguments passed to \"{name}\" constructor");
        warnings::warn_by_default(host, Category::Misc, message)?;
    }
    let mut parameters = Parameters::new();
    for pair in arguments[1..].chunks(2) {
        parameters.push((convert::text(host, &pair[0])?, pair.get(1).unwrap_or(Value::UNDEF)));
    }
    let object = allocate(host, &layout);
    // A complete class gains no fields or blocks, so these borrows meet no writer.
    for (index, field) in layout.fields.borrow().iter().enumerate() {
        initialize(host, &object, index, field, &mut parameters)?;
    }
    for block in layout.adjusters.borrow().iter() {
        host.call(block, std::slice::from_ref(&object), Want::Void)?;
    }
    if !parameters.is_empty() {
        let mut unknown: Vec<String> = parameters.iter().map(|(name, _)| name.to_string()).collect();
        unknown.sort();
        unknown.dedup();
        fail!(host, "Unrecognized parameters for \"{name}\" constructor: {}", unknown.join(", "));
    }
    Ok(object)
}

/// A plain package that inherits the constructor makes instances of the class that it inherits it from.
fn layout_for(host: &mut dyn Host, invocant: &Value) -> Flow<Rc<Layout>> {
    let name = match invocant.class() {
        Some(class) => class.name.clone(),
        None => convert::text(host, invocant)?,
    };
    if let Some(class) = host.symbols.find_class(&name) {
        if let Some(layout) = layout_of(&class) {
            return Ok(layout);
        }
        let ancestors = methods::ancestors(host, &class)?;
        if let Some(layout) = ancestors.iter().find_map(|name| layout_of(&host.symbols.find_class(name)?)) {
            return Ok(layout);
        }
    }
    fail!(host, "Cannot create an object of \"{name}\", which is not a class")
}

fn allocate(host: &mut dyn Host, layout: &Rc<Layout>) -> Value {
    let empty = |field: &Rc<Field>| match field.sigil {
        b'@' => Array::default().into(),
        b'%' => Hash::default().into(),
        _ => Value::Alias(Scalar::default()),
    };
    let (cell, fields) = (Scalar::default(), layout.fields.borrow().iter().map(empty).collect());
    cell.set_magic(Opaque::wrapping(Instance { layout: layout.clone(), fields }));
    let object = Value::ScalarRef(cell);
    destruction::bless(host, &object, layout.lineage[0].clone());
    object
}

fn initialize(host: &mut dyn Host, object: &Value, index: usize, field: &Field, rest: &mut Parameters) -> Flow<()> {
    let holder = Instance::holder(object);
    let Some(instance) = holder.as_ref().and_then(|holder| holder.get::<Instance>()) else { return Ok(()) };
    let (variable, class) = (instance.fields[index].clone(), instance.class_name().clone());
    let given = field.parameter.as_ref().and_then(|name| take_parameter(rest, name));
    let value = match (&field.default, &field.parameter, given) {
        (None, None, _) => return Ok(()),
        (None, Some(name), None) => fail!(host, "Required parameter '{name}' is missing for \"{class}\" constructor"),
        (None, _, Some(value)) => value,
        (Some((when, initializer)), _, given) => match (when.keep(host, given)?, initializer) {
            (Some(value), _) => value,
            (None, Initializer::Constant(value)) => value.clone(),
            (None, Initializer::Computed(code)) if field.sigil == b'$' => {
                host.call_scalar(code, std::slice::from_ref(object))?
            }
            (None, Initializer::Computed(code)) => {
                let items = host.call(code, std::slice::from_ref(object), Want::List)?;
                return fill(host, &variable, items);
            }
        },
    };
    if let Value::Alias(cell) = variable {
        cell.replace(value).discard();
    }
    Ok(())
}

/// Of several arguments with one name, the last counts.
fn take_parameter(parameters: &mut Parameters, name: &Str) -> Option<Value> {
    let mut value = None;
    parameters.retain(|(key, given)| {
        if key == name {
            value = Some(*given);
        }
        key != name
    });
    value.cloned()
}

fn fill(host: &mut dyn Host, container: &Value, items: Vec<Value>) -> Flow<()> {
    match container {
        Value::ArrayRef(array) => arrays::assign(host, array, items),
        Value::HashRef(hash) => {
            if items.len() % 2 == 1 {
                warnings::warn(host, Category::Misc, "Odd number of elements in hash field initialization")?;
            }
            hashes::extend(host, hash, items.into_iter())
        }
        _ => Ok(()),
    }
}
