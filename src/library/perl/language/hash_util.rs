//! The native part of `Hash::Util`.

use crate::runtime::perl::errors::fail;
use crate::runtime::perl::{convert, deref, hashes, scalars};
use crate::runtime::{Flow, Host, Native, Want};
use crate::value::Value;

pub static HASH_UTIL: &[Native] = &[
    Native::list("hidden_ref_keys", 1, spare_keys),
    Native::scalar("num_buckets", 1, |host, given| Ok(occupancy(host, &given[0])?.1.into())).prototyped("\\%"),
    Native::scalar("used_buckets", 1, |host, given| Ok(occupancy(host, &given[0])?.0.into())).prototyped("\\%"),
    Native::scalar("bucket_ratio", 1, bucket_ratio).prototyped("\\%"),
    Native::scalar("hash_value", 1, |host, given| Ok(convert::text(host, &given[0])?.hash_code().into()))
        .prototyped("$;$"),
    Native::aliasing("hv_store", 3, store_alias).prototyped("\\%$$"),
];

fn spare_keys(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let Value::HashRef(hash) = &arguments[0] else { fail!(host, "Not a HASH reference") };
    Ok(hashes::spare_keys(host, hash).iter().filter(|key| hash.table().get(key).is_none()).map(Value::from).collect())
}

/// The places in use in a hash's table, and all its places. Each key has one to itself.
fn occupancy(host: &mut dyn Host, reference: &Value) -> Flow<(usize, usize)> {
    let hash = deref::hash(host, reference)?;
    Ok((hash.table().len(), hash.table().capacity().next_power_of_two().max(8)))
}

fn bucket_ratio(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let (used, all) = occupancy(host, &arguments[0])?;
    Ok(if used == 0 { 0.into() } else { format!("{used}/{all}").into() })
}

fn store_alias(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let reference = scalars::fetch(host, &arguments[0])?;
    let (hash, key) = (deref::hash(host, &reference)?, convert::text(host, &arguments[1])?);
    hash.table_mut().insert(&key, Value::Alias(scalars::cell_of(&arguments[2])));
    Ok(vec![Value::True])
}
