//! How the types in a function's signature turn it into a sub.

use std::ops::Deref;

use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::{convert, deref, scalars};
use crate::runtime::{Flow, Host, ListFunction, Native, ScalarFunction, Want};
use crate::value::{Array, Code, Hash, Scalar, Str, Value};

/// A parameter that takes one argument. In an `Option`, the argument may be undefined or left out.
pub trait FromValue: Sized {
    fn from_value(host: &mut dyn Host, value: &Value) -> Flow<Self>;
}

/// A string with no character above 255.
pub struct Bytes(pub Str);

/// A string, encoded as UTF-8.
pub struct Utf8(pub Str);

/// The caller's variable itself, which the function may assign to.
pub struct Lvalue(pub Scalar);

/// All the remaining arguments, as the caller's variables.
pub struct Lvalues(pub Vec<Scalar>);

/// All the remaining arguments.
pub struct Rest(pub Vec<Value>);

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Deref for Utf8 {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.bytes()
    }
}

macro_rules! from_value {
    ($($kind:ty => |$host:pat_param, $value:ident| $conversion:expr;)*) => {$(
        impl FromValue for $kind {
            #[inline]
            fn from_value($host: &mut dyn Host, $value: &Value) -> Flow<Self> {
                $conversion
            }
        }
    )*};
}

from_value! {
    Value => |_, value| Ok(value.clone());
    bool => |host, value| convert::truth(host, value);
    i64 => |host, value| convert::integer(host, value);
    i32 => |host, value| convert::integer(host, value).map(|number| number as i32);
    usize => |host, value| convert::integer(host, value).map(|number| usize::try_from(number).unwrap_or(0));
    f64 => |host, value| convert::float(host, value);
    Str => |host, value| convert::text(host, value);
    String => |host, value| convert::text(host, value).map(|text| text.to_string());
    Code => |host, value| deref::code(host, value);
    Utf8 => |host, value| convert::text(host, value).map(|text| Utf8(if text.is_ascii() { text } else {
        text.widened() }));
    Bytes => |host, value| {
        convert::text(host, value)?.narrowed().map(Bytes).ok_or_else(|| errors::error(host, "Wide character in \
         subroutine entry"))
    };
    Array => |host, value| match value {
        Value::ArrayRef(array) => Ok(array.clone()),
        _ => fail!(host, "Not an ARRAY reference"),
    };
    Hash => |host, value| match value {
        Value::HashRef(hash) => Ok(hash.clone()),
        _ => fail!(host, "Not a HASH reference"),
    };
}

/// The arguments that no parameter has taken yet.
pub struct Call<'a> {
    given: std::slice::Iter<'a, Value>,
    want: Want,
}

impl Call<'_> {
    #[inline]
    fn next<T>(&mut self, host: &mut dyn Host, take: impl FnOnce(&mut dyn Host, &Value) -> Flow<T>) -> Flow<T> {
        let (given, fetched) = (self.given.next().unwrap_or(Value::UNDEF), Value::Undef);
        let fetched = if given.is_direct() { fetched } else { scalars::fetch(host, given)? };
        take(host, if given.is_direct() { given } else { &fetched })
    }
}

pub trait Parameter: Sized {
    const REQUIRED: usize = 0;
    const IS_PLACE: bool = false;
    const IS_CONTEXT: bool = false;

    fn take(host: &mut dyn Host, call: &mut Call) -> Flow<Self>;
}

impl<T: FromValue> Parameter for T {
    const REQUIRED: usize = 1;

    #[inline]
    fn take(host: &mut dyn Host, call: &mut Call) -> Flow<T> {
        call.next(host, T::from_value)
    }
}

impl<T: FromValue> Parameter for Option<T> {
    #[inline]
    fn take(host: &mut dyn Host, call: &mut Call) -> Flow<Option<T>> {
        call.next(host, |host, value| value.is_defined().then(|| T::from_value(host, value)).transpose())
    }
}

impl Parameter for Lvalue {
    const REQUIRED: usize = 1;
    const IS_PLACE: bool = true;

    fn take(_: &mut dyn Host, call: &mut Call) -> Flow<Lvalue> {
        Ok(Lvalue(scalars::cell_of(call.given.next().unwrap_or(Value::UNDEF))))
    }
}

impl Parameter for Lvalues {
    const IS_PLACE: bool = true;

    fn take(_: &mut dyn Host, call: &mut Call) -> Flow<Lvalues> {
        Ok(Lvalues(call.given.by_ref().map(scalars::cell_of).collect()))
    }
}

impl Parameter for Rest {
    fn take(host: &mut dyn Host, call: &mut Call) -> Flow<Rest> {
        call.given.by_ref().map(|place| scalars::fetch(host, place)).collect::<Flow<_>>().map(Rest)
    }
}

impl Parameter for Want {
    const IS_CONTEXT: bool = true;

    fn take(_: &mut dyn Host, call: &mut Call) -> Flow<Want> {
        Ok(call.want)
    }
}

/// What a function gives: one value, a `Vec` of them, or `()` for none.
pub trait Results: Sized {
    const IS_LIST: bool = true;

    fn into_list(self) -> Vec<Value>;

    fn into_scalar(self) -> Value {
        self.into_list().pop().into()
    }
}

impl<T> Results for T
where
    Value: From<T>,
{
    const IS_LIST: bool = false;

    fn into_list(self) -> Vec<Value> {
        vec![self.into()]
    }

    #[inline]
    fn into_scalar(self) -> Value {
        self.into()
    }
}

impl Results for Vec<Value> {
    fn into_list(self) -> Vec<Value> {
        self
    }
}

impl Results for () {
    fn into_list(self) -> Vec<Value> {
        Vec::new()
    }
}

/// A function that Perl can call. `Signature` only tells the implementations apart.
pub trait Sub<Signature> {
    const REQUIRED: usize;
    const TAKES_PLACES: bool;
    const IS_LIST: bool;

    fn scalar(&self, host: &mut dyn Host, given: &[Value]) -> Flow<Value>;

    fn list(&self, host: &mut dyn Host, given: &[Value], want: Want) -> Flow<Vec<Value>>;
}

macro_rules! sub_with {
    ($($parameter:ident)*) => {
        #[allow(unused_variables, unused_mut, reason = "a function may have no parameters")]
        impl<Function, R: Results, $($parameter: Parameter),*> Sub<(R, $($parameter),*)> for Function
        where
            Function: Fn(&mut dyn Host, $($parameter),*) -> Flow<R>,
        {
            const REQUIRED: usize = 0 $(+ $parameter::REQUIRED)*;
            const TAKES_PLACES: bool = false $(|| $parameter::IS_PLACE)*;
            const IS_LIST: bool = R::IS_LIST $(|| $parameter::IS_CONTEXT)*;

            #[inline]
            fn scalar(&self, host: &mut dyn Host, given: &[Value]) -> Flow<Value> {
                let mut call = Call { given: given.iter(), want: Want::Scalar };
                sub_with!(@call self host call $($parameter)*).map(R::into_scalar)
            }

            #[inline]
            fn list(&self, host: &mut dyn Host, given: &[Value], want: Want) -> Flow<Vec<Value>> {
                let mut call = Call { given: given.iter(), want };
                sub_with!(@call self host call $($parameter)*).map(R::into_list)
            }
        }
    };
    (@call $function:ident $host:ident $call:ident $($parameter:ident)*) => {{
        $(#[allow(non_snake_case)] let $parameter = $parameter::take($host, &mut $call)?;)*
        $function($host, $($parameter),*)
    }};
}

sub_with!();
sub_with!(A);
sub_with!(A B);
sub_with!(A B C);
sub_with!(A B C D);
sub_with!(A B C D E);
sub_with!(A B C D E F);

/// The row for a function, under the last part of `path`. It takes the cheapest convention that the signature allows.
pub const fn row<S, F: Sub<S>>(path: &'static str, _: &F, scalar: ScalarFunction, list: ListFunction) -> Native {
    let mut start = path.len();
    while start > 0 && !matches!(path.as_bytes()[start - 1], b':' | b' ') {
        start -= 1;
    }
    let name = path.split_at(start).1;
    match (F::TAKES_PLACES, F::IS_LIST) {
        (true, _) => Native::aliasing(name, F::REQUIRED, list),
        (_, true) => Native::list(name, F::REQUIRED, list),
        _ => Native::scalar(name, F::REQUIRED, scalar),
    }
}
