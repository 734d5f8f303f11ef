//! Random numbers. None is fit for secrets.

use std::sync::Mutex;

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{Column, DataType, Result, Values};

use super::bases::write_hex;

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("rand([seed])", "A random DOUBLE from 0 up to 1. A seed gives Java's sequence.", |call| {
        if call.arity(0..=1)? == 0 { call.map(fastrand::f64) } else { seeded(call) }.map(Scalar::volatile)
    });
    functions.scalar("uuid()", "A random UUID, as text.", |call| {
        let uuid = |out: &mut Vec<u8>| {
            // Hash keys are seeded by the system, so two processes do not repeat each other.
            let random = || u128::from(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
            let mut bytes = (random() << 64 | random()).to_le_bytes();
            (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
            write_hex(&bytes, out);
            [8, 13, 18, 23].into_iter().for_each(|place| out.insert(place, b'-'));
        };
        call.text(uuid).map(Scalar::volatile)
    });
}

/// The sequence of `java.util.Random`, from the first row's seed.
fn seeded(_: &Call) -> Result<Scalar> {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    let state = Mutex::new(None);
    let bound = Scalar::blocks([DataType::BigInt], DataType::Double, move |arguments, rows| {
        let mut state = state.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let mut next = |bits: u32| {
            let state = state.get_or_insert_with(|| arguments[0].value(0).as_i64().unwrap_or(0) as u64 ^ MULTIPLIER);
            *state = state.wrapping_mul(MULTIPLIER).wrapping_add(11) % (1 << 48);
            *state >> (48 - bits)
        };
        let numbers = (0..rows).map(|_| (next(26) << 27 | next(27)) as f64 / (1u64 << 53) as f64).collect();
        Ok(Column::from_values(DataType::Double, rows, Values::F64(numbers), None))
    });
    Ok(bound.in_order())
}
