//! Ops that match, format and pack text.

use crate::machine::Pp;
use crate::optree::OpRef;

pub fn function_for(_: OpRef) -> Option<Pp> {
    None
}
