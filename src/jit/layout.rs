//! Where native code finds things in the machine and in values.
//!
//! Rust fixes the layout of neither `Vec` nor `RefCell`, so the offsets are measured on samples, once.

use crate::runtime::perl::classes::Instance;
use crate::value::Opaque;
use std::cell::RefCell;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::rc::Rc;

use super::executable::{Words, words_of};
use crate::machine::ruby::Activation;
use crate::machine::{Frame, Machine};
use crate::optree::Body;
use crate::runtime::ScopeKey;
use crate::runtime::process::signals;
use crate::value::ruby::{EnvironmentBody, ModuleData, ObjectBody};
use crate::value::{
    Array, Code, Definition, Erased, Glob, GlobSlots, Hash, Header, Label, Package, Scalar, Str, Value, released,
};

pub const VALUE: i32 = size_of::<Value>() as i32;
pub const PAYLOAD: i32 = 8;

/// The fields of a [`Header`], which has C's layout.
pub mod header {
    pub const COUNT: i32 = 0;
    /// Its lowest byte is the marks.
    pub const STATE: i32 = 4;
    pub const CLASS: i32 = 8;
}

/// The fields of a [`Frame`].
pub mod frame {
    use super::*;

    pub const SIZE: i32 = size_of::<Frame>() as i32;
    pub const CODE: i32 = offset_of!(Frame, code) as i32;
    pub const CALL: i32 = offset_of!(Frame, call) as i32;
    pub const BOTTOM: i32 = offset_of!(Frame, bottom) as i32;
    pub const FIRST_ARGUMENT: i32 = offset_of!(Frame, first_argument) as i32;
    pub const BASE: i32 = offset_of!(Frame, base) as i32;
    pub const MARKS: i32 = offset_of!(Frame, marks) as i32;
    pub const RELEASE_FLOOR: i32 = offset_of!(Frame, release_floor) as i32;
    pub const WANT: i32 = offset_of!(Frame, want) as i32;
    pub const KIND: i32 = offset_of!(Frame, kind) as i32;
    pub const ARGUMENTS: i32 = offset_of!(Frame, arguments) as i32;
    pub const ROLE: i32 = (offset_of!(Frame, activation) + offset_of!(Activation, role)) as i32;

    // An option that adds no room has the layout of what it holds.
    const _: () = assert!(size_of::<Option<Activation>>() == size_of::<Activation>());
}

pub const NATIVE_START: i32 = offset_of!(Body, native_start) as i32;
pub const INLINED_AS: i32 = offset_of!(Body, inlined_as) as i32;
pub const SERIAL: i32 = offset_of!(ModuleData, serial) as i32;

/// A `Vec`, within whatever holds it.
#[derive(Clone, Copy)]
pub struct List {
    pub items: i32,
    pub length: i32,
    pub capacity: i32,
    pub item_size: i32,
}

/// A slice, or a boxed one, within whatever holds it.
#[derive(Clone, Copy)]
pub struct Slice {
    pub items: i32,
    pub length: i32,
}

/// A list of things that are filed by scope, and where the key is in each.
#[derive(Clone, Copy)]
pub struct ScopedList {
    pub list: List,
    pub key: i32,
}

pub struct Layout {
    // In the machine
    pub stack_top: i32,
    pub stack_base: i32,
    pub stack_start: i32,
    pub stack_end: i32,
    pub current: i32,
    pub marks: List,
    pub frames: List,
    pub saves: ScopedList,
    pub matches: ScopedList,

    // At fixed addresses
    pub signals_pending: usize,
    pub released_length: usize,
    pub epoch: usize,

    // Behind a handle
    pub cell_content: i32,
    pub array: List,
    pub array_start: i32,
    pub table: List,
    pub entry_key: i32,
    pub entry_value: i32,
    pub glob_slots: i32,
    pub code_depth: i32,
    pub code_definition: i32,
    pub compiled_tag: u64,
    pub code_body: i32,
    pub code_captures: Slice,
    pub object_class: i32,
    pub object_shape: i32,
    pub fields: Fields,
    pub environment_slots: i32,

    // Behind an `Rc`
    pub slots_scalar: i32,
    pub slots_array: i32,
    pub slots_hash: i32,
    pub slots_code: i32,
    pub class_plain_dereference_at: i32,
    pub class_not_overloaded_at: i32,

    pub frame_captures: Slice,
    pub instance: InstanceLayout,
}

/// The way from the magic in an object of a Perl `class` to its fields.
pub struct InstanceLayout {
    /// Each word that says what the magic is, and where it is behind the handle.
    pub kind: Vec<(i32, usize)>,
    pub content: i32,
    // In that content
    pub fields: List,
    pub class: i32,
    /// Behind that.
    pub lineage: List,
}

impl InstanceLayout {
    fn new() -> InstanceLayout {
        let (magic, instance) = (Opaque::wrapping(Instance::default()), Instance::default());
        let (kind, content) = magic.storage();
        let in_rc = (address_of(&*instance.layout) - words_of(&instance.layout)[0]) as i32;
        let List { items, length, capacity, item_size } = list(&*instance.layout, &instance.layout.lineage);
        InstanceLayout {
            kind: (offset(magic.header(), kind)..).step_by(8).zip(words_of(kind).iter().copied()).collect(),
            content: offset(magic.header(), content) + word_offset(content, std::ptr::from_ref(&**content).addr()),
            fields: list(&instance, &instance.fields),
            class: offset(&instance, &instance.layout),
            lineage: List { items: in_rc + items, length: in_rc + length, capacity: in_rc + capacity, item_size },
        }
    }
}

/// The `SmallVec` of an object. Its capacity tells whether the values are inside it.
pub struct Fields {
    pub capacity: i32,
    pub inline_capacity: i64,
    pub inline: i32,
    pub spilled: i32,
}

pub fn address_of<T>(thing: &T) -> usize {
    std::ptr::from_ref(thing).expose_provenance()
}

/// For native code to write to.
pub fn address_of_place(place: &mut Value) -> usize {
    std::ptr::from_mut(place).expose_provenance()
}

fn offset<Whole, Part>(whole: &Whole, part: &Part) -> i32 {
    (address_of(part) - address_of(whole)) as i32
}

fn word_offset(sample: &impl Words, wanted: usize) -> i32 {
    let position = words_of(sample).iter().position(|word| *word == wanted);
    8 * position.expect("a pointer, a length and a capacity are each one word") as i32
}

fn list<Whole, T>(whole: &Whole, list: &Vec<T>) -> List {
    let (sample, at) = (Vec::<T>::with_capacity(3), offset(whole, list));
    let [items, length, capacity] =
        [sample.as_ptr().addr(), 0, sample.capacity()].map(|word| at + word_offset(&sample, word));
    List { items, length, capacity, item_size: size_of::<T>() as i32 }
}

fn scoped_list<T>(vm: &Machine, entries: &Vec<(ScopeKey, T)>) -> ScopedList {
    ScopedList { list: list(vm, entries), key: offset_of!((ScopeKey, T), 0) as i32 }
}

/// `sample` has no items.
fn slice(at: i32, sample: &impl Words) -> Slice {
    let length = word_offset(sample, 0);
    Slice { items: at + 8 - length, length: at + length }
}

/// Where the content of a cell is, given one.
fn inside<T>(cell: &RefCell<T>) -> i32 {
    (cell.as_ptr().addr() - address_of(cell)) as i32
}

impl Layout {
    pub fn of(vm: &Machine) -> Layout {
        let [stack_top, stack_base, stack_end, stack_start] = vm.stack.pointers().map(|pointer| offset(vm, pointer));
        let (cell, array, hash) = (Scalar::default(), Array::default(), Hash::default());
        let (elements, table) = (array.elements(), hash.table());
        let (glob, slots) = (Glob::named(Str::default(), Str::default()), Rc::<GlobSlots>::default());
        let in_rc = (address_of(&*slots) - words_of(&slots)[0]) as i32;
        let in_slots = |content: usize| in_rc + (content - address_of(&*slots)) as i32;
        let compiled = Definition::Compiled { body: Erased::new(&(), None), captures: Box::default() };
        let code = Code::with(Label::new(Str::default(), Str::default()), compiled);
        let definition = code.definition.borrow();
        let Definition::Compiled { body, captures } = &*definition else { unreachable!("it has just been made so") };
        let in_handle = size_of::<Header>() as i32;
        let mut cell_content = 0;
        cell.update(|content| cell_content = offset(cell.header(), content));
        let no_slots = RefCell::new(Box::<[Value]>::default());
        let environment = in_handle + offset_of!(EnvironmentBody, slots) as i32 + inside(&no_slots);
        Layout {
            stack_top,
            stack_base,
            stack_start,
            stack_end,
            current: offset(vm, &vm.current),
            marks: list(vm, &vm.marks),
            frames: list(vm, vm.frame_storage()),
            saves: scoped_list(vm, vm.save_storage()),
            matches: scoped_list(vm, vm.matches.storage()),
            signals_pending: address_of(signals::pending_flag()),
            released_length: released::address_of_length(),
            epoch: address_of(vm.symbols.epoch.counter()),
            cell_content,
            array: list(array.header(), elements.storage().0),
            array_start: offset(array.header(), elements.storage().1),
            table: list(hash.header(), table.storage()),
            entry_key: offset_of!((Str, Value), 0) as i32,
            entry_value: offset_of!((Str, Value), 1) as i32,
            glob_slots: offset(glob.header(), glob.slots_cell()) + inside(glob.slots_cell()),
            code_depth: offset(code.header(), &code.depth),
            code_definition: offset(code.header(), &*definition),
            compiled_tag: Definition::COMPILED_TAG,
            code_body: offset(code.header(), body) + Erased::TARGET_OFFSET as i32,
            code_captures: slice(offset(code.header(), captures), captures),
            object_class: in_handle + offset_of!(ObjectBody, class) as i32,
            object_shape: in_handle + offset_of!(ObjectBody, shape) as i32,
            fields: Fields::at(in_handle + offset_of!(ObjectBody, fields) as i32),
            environment_slots: slice(environment, &*no_slots.borrow()).items,
            slots_scalar: in_slots(slots.scalar.as_ptr().addr()),
            slots_array: in_slots(slots.array.as_ptr().addr()),
            slots_hash: in_slots(slots.hash.as_ptr().addr()),
            slots_code: in_slots(slots.code.as_ptr().addr()),
            class_plain_dereference_at: in_rc + offset_of!(Package, plain_dereference_at) as i32,
            class_not_overloaded_at: in_rc + offset_of!(Package, not_overloaded_at) as i32,
            frame_captures: slice(offset_of!(Frame, captures) as i32, &<&[Value]>::default()),
            instance: InstanceLayout::new(),
        }
    }
}

impl Fields {
    /// The list is one word of capacity beside a union, of the values or of a pointer and a length.
    fn at(cell: i32) -> Fields {
        let sample = RefCell::<crate::value::ruby::FieldList>::default();
        let (values, at) = (sample.borrow(), cell + inside(&sample));
        let inline = (values.as_ptr().addr() - address_of(&*values)) as i32;
        Fields {
            capacity: at + if inline == 0 { size_of_val(&*values) as i32 - 8 } else { 0 },
            inline_capacity: values.inline_size() as i64,
            inline: at + inline,
            spilled: at + inline + offset_of!((NonNull<Value>, usize), 0) as i32,
        }
    }
}
