//! Hive's hash codes, which decide a row's bucket.

use hivelet_serde::function::{Functions, Scalar, value_at};
use hivelet_serde::java::writable::write_timestamp;
use hivelet_serde::scalar::NANOS_PER_SECOND;
use hivelet_serde::{Column, DataType, Decimal, Value, Values};

pub(crate) fn register(functions: &mut Functions) {
    for (usage, description, version) in [
        ("hash(x, ...)", "Java's hash code, as for tables of `bucketing_version` 1.", 1),
        ("murmur_hash(x, ...)", "The Murmur3 hash, as for tables of `bucketing_version` 2.", 2),
    ] {
        functions.scalar(usage, description, move |call| {
            Ok(Scalar::blocks(Vec::from_iter(call.types().cloned()), DataType::Int, move |arguments, rows| {
                let hashes = Values::I32(bucket_hash(arguments, rows, version).into());
                Ok(Column::from_values(DataType::Int, rows, hashes, None))
            }))
        });
    }
}

/// The hash of each row's keys under a `bucketing_version`. Its bucket is `(hash & i32::MAX) % buckets`.
pub fn bucket_hash(keys: &[Column], rows: usize, version: u8) -> Vec<i32> {
    let mut hashes = vec![0; rows];
    for key in keys {
        for (row, all) in hashes.iter_mut().enumerate() {
            *all = chain(*all, hash(value_at(key, row), key.data_type(), version == 2));
        }
    }
    hashes
}

fn chain(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

fn hash(value: Value, data_type: &DataType, murmur: bool) -> i32 {
    let part_by = |murmur, value, index: usize| {
        let part_type = match data_type {
            DataType::Map(_, part) if index == 1 => part,
            DataType::Array(part) | DataType::Map(part, _) => part,
            DataType::Struct(fields) => &fields[index].data_type,
            DataType::Union(alternatives) => &alternatives[index],
            primitive => primitive,
        };
        hash(value, part_type, murmur)
    };
    let part = |value, index| part_by(murmur, value, index);
    let int = |code: i32| if murmur { murmur3(&code.to_be_bytes()) } else { code };
    let long = |bits: i64| if murmur { murmur3(&bits.to_be_bytes()) } else { fold(bits) };
    match value {
        Value::Null => 0,
        Value::Boolean(value) => value.into(),
        Value::TinyInt(value) => value.into(),
        Value::SmallInt(value) if murmur => murmur3(&value.to_be_bytes()),
        Value::SmallInt(value) => value.into(),
        Value::Int(value) => int(value),
        Value::BigInt(value) => long(value),
        // Hive's Murmur3 takes the bits of a float for a number, and hashes that as a float again.
        Value::Float(value) => match if value.is_nan() { f32::NAN } else { value }.to_bits() as i32 {
            bits if murmur => int((bits as f32).to_bits() as i32),
            bits => bits,
        },
        Value::Double(value) => match if value.is_nan() { f64::NAN } else { value }.to_bits() as i64 {
            bits if murmur => long((bits as f64).to_bits() as i64),
            bits => fold(bits),
        },
        Value::Decimal(value) if murmur => {
            let digits = value.normalize().unscaled;
            let sign_bits = (digits ^ digits >> 127).leading_zeros() as usize;
            murmur3(&digits.to_be_bytes()[(sign_bits - 1) / 8..])
        }
        Value::Decimal(value) => big_decimal_hash(value.normalize()),
        Value::Date(date) => int(date.0),
        Value::Timestamp(time) if murmur => {
            let mut bytes = Vec::new();
            write_timestamp(time, &mut bytes);
            murmur3(&bytes)
        }
        Value::Timestamp(time) => fold(time.seconds() << 30 | i64::from(time.nanos())),
        Value::IntervalYearMonth(months) => int(months.0),
        Value::IntervalDayTime(nanos) => {
            let second = i128::from(NANOS_PER_SECOND);
            int(fold((nanos.0 / second) as i64)
                .wrapping_add(17 * 37)
                .wrapping_mul(37)
                .wrapping_add((nanos.0 % second) as i32))
        }
        Value::Array(items) => items.iter().map(|item| part(item, 0)).fold(0, chain),
        // A map's values have Java's hash in both versions.
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| part(key, 0) ^ part_by(false, value, 1)).fold(0, i32::wrapping_add)
        }
        Value::Struct(fields) => fields.iter().zip(0..).map(|(field, index)| part(field, index)).fold(0, chain),
        Value::Union(union) => part(union.value(), union.tag()),
        Value::String(_) | Value::Char(_) | Value::Binary(_) => {
            let (bytes, start) = (value.as_bytes().unwrap_or_default(), i32::from(*data_type != DataType::String));
            if murmur { murmur3(bytes) } else { bytes.iter().map(|&byte| i32::from(byte as i8)).fold(start, chain) }
        }
    }
}

fn fold(bits: i64) -> i32 {
    (bits ^ (bits >> 32)) as i32
}

fn big_decimal_hash(number: Decimal) -> i32 {
    let words = [96, 64, 32, 0].map(|shift| (number.unscaled.unsigned_abs() >> shift) as i32);
    chain(words.into_iter().fold(0, chain).wrapping_mul(number.unscaled.signum() as i32), number.scale.into())
}

/// Murmur3 in 32 bits as Hive has it: with its own seed, and the last bytes taken as signed.
fn murmur3(bytes: &[u8]) -> i32 {
    const SEED: u32 = 104_729;
    let mix = |word: u32| word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
    let (words, tail) = bytes.as_chunks::<4>();
    let mut hash = words.iter().fold(SEED, |hash, &word| {
        (hash ^ mix(u32::from_le_bytes(word))).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    });
    hash ^= mix(tail.iter().zip(0..).fold(0, |word, (&byte, place)| word ^ (byte as i8 as u32) << (8 * place)));
    hash ^= bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    (hash ^ hash >> 16) as i32
}
