//! Values of any type as bytes that sort as Hive sorts the values, and the way back.

use std::cmp::Ordering;

use hivelet_serde::{DataType, Date, Decimal, IntervalDayTime, IntervalYearMonth, Slot, Timestamp, Value};

/// The bits of a double as an integer in Java's order: -0.0 before 0.0, and NaN last.
#[inline(always)]
pub(crate) fn double_order(value: f64) -> i64 {
    flip_negative(if value.is_nan() { f64::NAN } else { value }.to_bits() as i64)
}

/// The inverse of [`double_order`].
#[inline(always)]
pub(crate) fn ordered_double(order: i64) -> f64 {
    f64::from_bits(flip_negative(order) as u64)
}

#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

/// Orders two values of one type. NULL comes first, NaN last, and the two zeros are equal.
pub(crate) fn compare(a: Value, b: Value) -> Ordering {
    fn in_turn<'a>(mut a: impl Iterator<Item = Value<'a>>, mut b: impl Iterator<Item = Value<'a>>) -> Ordering {
        loop {
            match (a.next(), b.next()) {
                (Some(a), Some(b)) => match compare(a, b) {
                    Ordering::Equal => {}
                    order => return order,
                },
                (a, b) => return a.is_some().cmp(&b.is_some()),
            }
        }
    }
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => b.is_null().cmp(&a.is_null()),
        (Value::Float(a), Value::Float(b)) => compare(Value::Double(a.into()), Value::Double(b.into())),
        (Value::Double(a), Value::Double(b)) => double_order(a + 0.0).cmp(&double_order(b + 0.0)),
        (Value::Array(a), Value::Array(b)) => in_turn(a.iter(), b.iter()),
        (Value::Struct(a), Value::Struct(b)) => in_turn(a.iter(), b.iter()),
        (Value::Map(a), Value::Map(b)) => in_turn(a.iter().flat_map(<[_; 2]>::from), b.iter().flat_map(<[_; 2]>::from)),
        (Value::Union(a), Value::Union(b)) => a.tag().cmp(&b.tag()).then_with(|| compare(a.value(), b.value())),
        _ => a.as_bytes().map_or_else(|| whole_number(a).cmp(&whole_number(b)), |a| Some(a).cmp(&b.as_bytes())),
    }
}

/// The number that a value of an exact type is stored as.
fn whole_number(value: Value) -> i128 {
    match value {
        Value::Boolean(value) => value.into(),
        Value::Date(Date(count)) | Value::IntervalYearMonth(IntervalYearMonth(count)) => count.into(),
        Value::Timestamp(Timestamp(count)) | Value::IntervalDayTime(IntervalDayTime(count)) => count,
        Value::Decimal(decimal) => decimal.unscaled,
        _ => value.as_i64().unwrap_or(0).into(),
    }
}

/// Writes the value that the slot's type stores as `number`. A float's is its [`double_order`].
pub(crate) fn write_stored(number: i128, out: Slot) {
    match *out.data_type() {
        DataType::Boolean => out.boolean(number != 0),
        DataType::Float | DataType::Double => out.double(ordered_double(number as i64)),
        DataType::Decimal { scale, .. } => out.decimal(Decimal { unscaled: number, scale }),
        DataType::Date => out.date(Date(number as i32)),
        DataType::Timestamp => out.timestamp(Timestamp(number)),
        DataType::IntervalYearMonth => out.value(IntervalYearMonth(number as i32).into()),
        DataType::IntervalDayTime => out.value(IntervalDayTime(number).into()),
        _ => out.integer(number as i64),
    }
}

/// What stands for NULL, if that is to sort first or last.
pub(crate) const NULL_FIRST: u8 = 0;
pub(crate) const NULL_LAST: u8 = 2;
const PRESENT: u8 = 1;
/// Ends a string, an array or a map.
const END: u8 = 0;
/// Stands before each item of an array or a map, and before a string's bytes 0 and 1.
const MORE: u8 = 1;
/// A number starts with this, plus or minus the count of its bytes.
const ZERO: u8 = 0x80;

/// Appends the key of `value`. No key is the start of another of the same type.
pub(crate) fn encode(value: Value, out: &mut Vec<u8>) {
    encode_with(value, NULL_FIRST, out);
}

/// Like [`encode`], with `null` for every NULL in the value.
pub(crate) fn encode_with(value: Value, null: u8, out: &mut Vec<u8>) {
    out.push(if value.is_null() { null } else { PRESENT });
    match value {
        Value::Null => {}
        Value::Float(value) => encode_number(double_order(value.into()).into(), out),
        Value::Double(value) => encode_number(double_order(value).into(), out),
        Value::Array(items) => encode_items(items.iter().map(|item| [item]), null, out),
        Value::Map(entries) => encode_items(entries.iter().map(<[_; 2]>::from), null, out),
        Value::Struct(fields) => fields.iter().for_each(|field| encode_with(field, null, out)),
        Value::Union(union) => {
            out.push(union.tag() as u8);
            encode_with(union.value(), null, out);
        }
        _ => {
            let Some(mut bytes) = value.as_bytes() else { return encode_number(whole_number(value), out) };
            while let Some(at) = memchr::memchr2(END, MORE, bytes) {
                out.extend_from_slice(&bytes[..at]);
                out.extend_from_slice(&[MORE, bytes[at]]);
                bytes = &bytes[at + 1..];
            }
            out.extend_from_slice(bytes);
            out.push(END);
        }
    }
}

fn encode_items<'a, const N: usize>(items: impl Iterator<Item = [Value<'a>; N]>, null: u8, out: &mut Vec<u8>) {
    for parts in items {
        out.push(MORE);
        parts.into_iter().for_each(|part| encode_with(part, null, out));
    }
    out.push(END);
}

fn encode_number(number: i128, out: &mut Vec<u8>) {
    let len = 16 - (if number < 0 { !number } else { number }).leading_zeros() as u8 / 8;
    out.push(if number < 0 { ZERO - 1 - len } else { ZERO + len });
    out.extend_from_slice(&number.to_be_bytes()[16 - usize::from(len)..]);
}

/// Takes a key from the front of `key`, and writes its value to a slot of the type that it was made from.
pub(crate) fn decode(key: &mut &[u8], out: Slot) {
    fn take(key: &mut &[u8]) -> u8 {
        key.split_off_first().map_or(END, |byte| *byte)
    }
    if take(key) != PRESENT {
        return;
    }
    match out.data_type() {
        DataType::Array(_) => {
            let mut items = out.array();
            while take(key) == MORE {
                decode(key, items.push());
            }
        }
        DataType::Map(..) => {
            let mut entries = out.map();
            while take(key) == MORE {
                <[_; 2]>::from(entries.push()).into_iter().for_each(|part| decode(key, part));
            }
        }
        DataType::Struct(_) => {
            let mut fields = out.fields();
            (0..fields.schema().len()).for_each(|index| fields.field(index).map_or((), |field| decode(key, field)));
        }
        DataType::Union(_) => {
            let tag = take(key);
            decode(key, out.alternative(tag.into()));
        }
        text if text.is_text() || *text == DataType::Binary => out.text_with(|text| {
            while let Some(at) = memchr::memchr2(END, MORE, key) {
                text.extend_from_slice(key.split_off(..at).unwrap_or_default());
                if take(key) == END {
                    break;
                }
                text.push(take(key));
            }
        }),
        _ => {
            let mark = take(key);
            let (start, len) = if mark < ZERO { (-1, ZERO - 1 - mark) } else { (0, mark - ZERO) };
            write_stored((0..len).fold(start, |number, _| number << 8 | i128::from(take(key))), out);
        }
    }
}
