//! Keeping an embedded interpreter from changing what belongs to the whole process, until its host allows that.
//!
//! This guards against accidents, and not against a program that means harm.

use std::rc::Rc;

use crate::runtime::perl::errors;
use crate::runtime::stream::Descriptor;
use crate::runtime::{Flow, Host, Runtime};

#[derive(Default)]
pub struct Confinement {
    is_in_force: bool,
    /// Held so that no handle is the last to let go of one, which would close it.
    standard_streams: Vec<Rc<Descriptor>>,
}

impl Confinement {
    pub fn of(runtime: &Runtime) -> Confinement {
        Confinement {
            is_in_force: true,
            standard_streams: (0..=2).filter_map(|number| runtime.io.find_descriptor(number)).collect(),
        }
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.standard_streams.drain(..).for_each(Descriptor::release);
    }
}

pub fn is_confined(runtime: &mut Runtime) -> bool {
    runtime.extension::<Confinement>().is_in_force
}

pub fn release_confinement(runtime: &mut Runtime) {
    *runtime.extension() = Confinement::default();
}

/// Why the program may not do `deed`, if it may not.
pub fn denial_reason(runtime: &mut Runtime, deed: &str) -> Option<String> {
    let reason = "affects the whole process, and the program that embeds perlite has not allowed that";
    is_confined(runtime).then(|| format!("{deed} {reason}"))
}

pub fn claim_process(host: &mut dyn Host, deed: &str) -> Flow<()> {
    denial_reason(host, deed).map_or(Ok(()), |objection| Err(errors::error(host, objection)))
}
