//! Calls between Perl and Ruby: the module `Ruby` of the one, and the module `Perl` of the other.
//!
//! Both languages run on one machine, so a call is only a nested run loop. This folder translates what goes in
//! and what comes out.
//!
//! Invariant: neither language ever holds a value of the other's. Plain data is [copied](values), and anything
//! else, an exception included, travels inside a [proxy](proxies).

mod crossing;
mod perl_module;
mod proxies;
mod ruby_module;
mod values;

pub use perl_module::load as load_perl_module;
pub use ruby_module::install as install_ruby_module;

use crate::machine::Machine;
use crate::runtime::Host;

/// Native functions are given only their own language's door to the machine.
pub fn machine(host: &mut dyn Host) -> &mut Machine {
    host.as_any().downcast_mut().expect("the machine is the only host")
}
