//! `%{^HOOK}`: the subs that run before and after each `require` of a file that is not loaded yet.

use super::errors::fail;
use super::magic::{self, HashMagic};
use super::{convert, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Code, Hash, Scalar, Str, Value};

const NAMES: [&str; 2] = ["require__before", "require__after"];

/// In the order of [`NAMES`].
#[derive(Default)]
struct Installed([Option<Code>; 2]);

struct Table;

pub fn install(hash: &Hash) {
    magic::attach_to_hash(hash, Table);
}

fn position(key: &Value) -> Option<usize> {
    NAMES.iter().position(|name| convert::plain_text(key) == **name)
}

impl HashMagic for Table {
    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(position(key).and_then(|index| host.extension::<Installed>().0[index].clone()).into())
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        self.fetch(host, key).map(|hook| hook.is_defined())
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let mut later = previous.and_then(position).map_or(0, |index| index + 1)..NAMES.len();
        Ok(later.find(|index| host.extension::<Installed>().0[*index].is_some()).map(|index| NAMES[index].into()))
    }

    fn store(&self, host: &mut dyn Host, key: &Value, value: Value) -> Flow<()> {
        let name = convert::text(host, key)?;
        let Some(index) = position(key) else { fail!(host, "Attempt to set unknown hook '{name}' in %{{^HOOK}}") };
        host.extension::<Installed>().0[index] = match value {
            Value::CodeRef(code) => Some(code),
            Value::Undef => None,
            _ => fail!(host, "${{^HOOK}}{{{name}}} may only be a CODE reference or undef"),
        };
        Ok(())
    }

    fn delete(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(position(key).and_then(|index| host.extension::<Installed>().0[index].take()).into())
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        *host.extension() = Installed::default();
        Ok(())
    }
}

/// A `require` that has been announced.
pub struct Announced {
    /// The first hook may have changed it.
    pub file: Str,
    afterwards: Vec<Code>,
}

pub fn announce(host: &mut dyn Host, file: &Str) -> Flow<Announced> {
    let [before, after] = host.extension::<Installed>().0.clone();
    let mut announced = Announced { file: file.clone(), afterwards: Vec::from_iter(after) };
    if let Some(before) = before {
        let argument = Scalar::holding(file.into());
        if let Value::CodeRef(last) = host.call_scalar(&before, &[Value::Alias(argument.clone())])? {
            announced.afterwards.push(last);
        }
        announced.file = convert::plain_text(&scalars::get(host, &argument)?);
        if announced.file.is_empty() {
            fail!(host, "Missing or undefined argument to require via %{{^HOOK}}{{require__before}}");
        }
    }
    Ok(announced)
}

impl Announced {
    /// Runs the later hooks, whether or not the file could be loaded.
    pub fn finish(self, host: &mut dyn Host) -> Flow<()> {
        self.afterwards.iter().try_for_each(|hook| host.call(hook, &[(&self.file).into()], Want::Void).map(drop))
    }
}
