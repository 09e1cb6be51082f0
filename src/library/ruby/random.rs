//! `Random`: the Mersenne Twister, drawn from as CRuby does, so that a seed gives the same numbers in both.

use std::cell::RefCell;
use std::hash::BuildHasher;

use super::mersenne_twister::{Twister, WORDS};
use num_bigint::{BigInt, BigUint};

use crate::runtime::Flow;
use crate::runtime::ruby::{Bounds, Ruby, arithmetic, methods, raise};
use crate::value::ruby::{Object, sym};
use crate::value::{Array, Str, Value};

#[derive(Clone)]
struct Generator {
    seed: BigInt,
    twister: Twister,
}

impl Generator {
    fn new(seed: BigInt) -> Generator {
        let twister = match seed.magnitude().to_u32_digits()[..] {
            [] => Twister::new(0),
            [word] => Twister::new(word),
            ref key => Twister::with_key(key),
        };
        Generator { seed, twister }
    }

    fn fraction(&mut self) -> f64 {
        let (high, low) = (self.twister.next_u32() >> 5, self.twister.next_u32() >> 6);
        (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    /// As `fraction`, but 1.0 is possible too.
    fn closed_fraction(&mut self) -> f64 {
        let bits = u128::from(self.twister.next_u32()) << 32 | u128::from(self.twister.next_u32());
        ((bits * (1 << 53 | 1)) >> 64) as f64 / (1u64 << 53) as f64
    }

    /// Draws the words of a number up to `limit`, highest first, and starts again as soon as it is too large.
    fn fill_up_to(&mut self, limit: &[u32], words: &mut [u32]) {
        let mut done = 0;
        while done < limit.len() {
            let at = limit.len() - 1 - done;
            let mask = if done == 0 { u32::MAX >> limit[at].leading_zeros() } else { u32::MAX };
            words[at] = self.twister.next_u32() & mask;
            done = if words[at..].iter().rev().gt(limit[at..].iter().rev()) { 0 } else { done + 1 };
        }
    }

    fn below(&mut self, count: &Value) -> Value {
        if let Value::Int(count @ 2..0x1_0000_0000) = count {
            let mut word = [0];
            self.fill_up_to(&[(count - 1) as u32], &mut word);
            return word[0].into();
        }
        let limit = (arithmetic::as_big(count).unwrap_or_default() - 1u8).magnitude().to_u32_digits();
        let mut words = vec![0; limit.len()];
        self.fill_up_to(&limit, &mut words);
        BigInt::from(BigUint::new(words)).into()
    }
}

impl Default for Generator {
    fn default() -> Generator {
        Generator::new(std::hash::RandomState::new().hash_one(0).into())
    }
}

methods! { FUNCTIONS = |ruby, caller: &Value, call|
    "rand" (limit: Option<&Value>) => match limit {
        None | Some(Value::Undef | Value::False) => ruby.extension::<Generator>().fraction().into(),
        Some(Value::Int(1..)) => draw(ruby, Value::UNDEF, limit)?,
        Some(range) if Bounds::of(range).is_some() => draw(ruby, Value::UNDEF, limit)?,
        Some(limit) => {
            let count = ruby
                .convert(limit, ruby.core.integer, sym!("to_int"))
                .and_then(|count| ruby.send(&count, sym!("abs"), &[]))?;
            draw(ruby, Value::UNDEF, Some(&count).filter(|count| !matches!(count, Value::Int(0))))?
        }
    };
    "srand" (seed: Option<&Value>) => {
        let generator = seeded(ruby, seed)?;
        std::mem::replace(ruby.extension(), generator).seed
    };
}

methods! { RANDOM = |ruby, random: &Object, call|
    "initialize" (seed: Option<&Value>) => drop(random.clone().carrying(RefCell::new(seeded(ruby, seed)?)));
    "seed" () => using(ruby, call.receiver, |generator| generator.seed.clone());
    // The state as one number, one more than the count of its words that are left, and the seed.
    "__state" () => using(ruby, call.receiver, |Generator { seed, twister }| {
        vec![BigUint::from_slice(&twister.state).into(), BigInt::from(WORDS + 1 - twister.drawn), seed.clone()]
    });
    "__restore" (parts: Array) => {
        ruby.check_frozen(call.receiver)?;
        let generator = restored(ruby, &parts.to_vec())?;
        random.clone().carrying(RefCell::new(generator.clone()));
        using(ruby, call.receiver, |own| *own = generator);
        call.receiver
    };
    // A copy would otherwise share the generator of its original.
    "dup clone" () => {
        let generator = using(ruby, call.receiver, |generator| generator.clone());
        ruby.new_object(ruby.class_of(call.receiver).real()).carrying(RefCell::new(generator))
    };
    "rand" (limit: Option<&Value>) => match draw(ruby, call.receiver, limit)? {
        Value::Undef => raise!(ruby, Argument, "invalid argument - {}", ruby.inspected(&call.arguments[0])?),
        number => number,
    };
    "bytes" (count: i64) => {
        let mut bytes = vec![0; ruby.check_size(count as usize, 1)?];
        using(ruby, call.receiver, |generator| {
            for chunk in bytes.chunks_mut(4) {
                chunk.copy_from_slice(&generator.twister.next_u32().to_le_bytes()[..chunk.len()]);
            }
        });
        Str::from_bytes(&bytes)
    };
}

fn seeded(ruby: &mut Ruby, seed: Option<&Value>) -> Flow<Generator> {
    let seed = seed.map(|seed| ruby.convert(seed, ruby.core.integer, sym!("to_int"))).transpose()?;
    Ok(seed.as_ref().and_then(arithmetic::as_big).map_or_else(Generator::default, Generator::new))
}

fn restored(ruby: &mut Ruby, parts: &[Value]) -> Flow<Generator> {
    match parts {
        // perlite once wrote the seed, and how many words had been drawn.
        [seed, drawn] => {
            let mut generator = seeded(ruby, Some(seed))?;
            (0..ruby.integer(drawn)?).for_each(|_| _ = generator.twister.next_u32());
            Ok(generator)
        }
        [state, left, seed] => {
            let (mut generator, state) = (seeded(ruby, Some(seed))?, ruby.whole_number(state)?);
            let mut words = arithmetic::as_big(&state).unwrap_or_default().magnitude().to_u32_digits();
            let Ok(left @ 1..=WORDS) = usize::try_from(ruby.integer(left)?) else {
                raise!(ruby, Argument, "wrong value")
            };
            words.resize(WORDS, 0);
            generator.twister.state.copy_from_slice(&words);
            generator.twister.drawn = WORDS + 1 - left;
            Ok(generator)
        }
        _ => raise!(ruby, Argument, "wrong dump data"),
    }
}

/// What has no generator of its own draws from the interpreter's.
fn using<R>(ruby: &mut Ruby, random: &Value, action: impl FnOnce(&mut Generator) -> R) -> R {
    match random.payload::<RefCell<Generator>>() {
        Some(generator) => action(&mut generator.borrow_mut()),
        None => action(ruby.extension()),
    }
}

/// A number below `limit`, or in it if it is a range. Gives `nil` if there is none.
fn draw(ruby: &mut Ruby, random: &Value, limit: Option<&Value>) -> Flow<Value> {
    let Some(limit) = limit else { return Ok(using(ruby, random, Generator::fraction).into()) };
    if let Some(Bounds { first, last, is_exclusive }) = Bounds::of(limit) {
        if [&first, &last]
            .iter()
            .any(|end| end.is_nil() || arithmetic::as_float(end).is_some_and(|end| !end.is_finite()))
        {
            return Err(ruby.system_error(&std::io::Error::from_raw_os_error(libc::EDOM), ""));
        }
        if !ruby.has_method(&last, sym!("-"))? {
            return Ok(Value::Undef);
        }
        let span = match ruby.send(&last, sym!("-"), std::slice::from_ref(&first))? {
            span @ (Value::Int(_) | Value::Big(_)) if !is_exclusive => ruby.send(&span, sym!("+"), &[1.into()])?,
            Value::Float(span) if span.get() >= 0.0 && !is_exclusive => {
                let offset = span.get() * using(ruby, random, Generator::closed_fraction);
                return ruby.send(&first, sym!("+"), &[offset.into()]);
            }
            span => span,
        };
        let offset = ruby.descend(|ruby| draw(ruby, random, Some(&span)))?;
        return if offset.is_nil() { Ok(offset) } else { ruby.send(&first, sym!("+"), &[offset]) };
    }
    let limit = &if matches!(limit, Value::Object(_)) { ruby.whole_number(limit)? } else { limit.clone() };
    Ok(match limit {
        _ if !arithmetic::as_float(limit).is_some_and(|limit| limit > 0.0) => Value::Undef,
        Value::Float(limit) => (limit.get() * using(ruby, random, Generator::fraction)).into(),
        _ => using(ruby, random, |generator| generator.below(limit)),
    })
}
