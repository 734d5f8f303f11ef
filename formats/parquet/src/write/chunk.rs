//! Encoding one leaf of a row group: with a dictionary where that pays, else plain, and with its bounds.

use arrow_buffer::{ArrowNativeType, BooleanBufferBuilder};
use hivelet_serde::scalar::NANOS_PER_DAY;
use hivelet_serde::{Block, Result, Timestamp, Values};
use parquet::basic::{CompressionCodec, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescPtr;

use super::dictionary::{self, spread};
use super::pages::Pages;
use super::schema::Leaf;
use super::shred::{Piece, shred};
use crate::EPOCH_JULIAN_DAY;

/// The least and the greatest value in plain form, with no length before them.
pub type Bounds = Option<[Vec<u8>; 2]>;

pub fn encode(
    blocks: &[Block],
    leaf: &Leaf,
    column: ColumnDescPtr,
    codec: CompressionCodec,
) -> Result<(Vec<u8>, ColumnChunkMetaData)> {
    let (mut pieces, mut before) = (Vec::with_capacity(blocks.len()), 0);
    for block in blocks {
        pieces.push(shred(block, leaf).map_err(|error| error.after_rows(before))?);
        before += block.len() as u64;
    }
    let physical = column.physical_type();
    let mut pages = Pages::new(&pieces, column, codec);
    let bounds = write_values(&mut pages)?;
    let nulls = pieces.iter().map(|piece| (piece.entries - piece.values.len()) as u64).sum();
    pages.finish(statistics(physical, bounds, nulls))
}

/// The storage of each piece, which is the same variant of [`Values`] in all.
macro_rules! parts {
    ($pages:expr, $variant:ident) => {{
        let part = |piece: &'_ Piece| match piece.values.values() {
            Values::$variant(values) => values.clone(),
            _ => unreachable!("the blocks of a file have one schema"),
        };
        $pages.pieces.iter().map(part).collect::<Vec<_>>()
    }};
}

fn write_values(pages: &mut Pages<'_>) -> Result<Bounds> {
    macro_rules! decimals {
        ($($width:literal)*) => {
            match pages.column.type_length() {
                $($width => integers(pages, &parts!(pages, I128), to_big_endian::<$width>),)*
                _ => unreachable!("38 digits fit in 16 bytes"),
            }
        };
    }
    match (pages.pieces[0].values.values(), pages.column.physical_type()) {
        (Values::Boolean(_), _) => booleans(pages),
        (Values::I8(_), _) => integers(pages, &parts!(pages, I8), |value| i32::from(value).to_le_bytes()),
        (Values::I16(_), _) => integers(pages, &parts!(pages, I16), |value| i32::from(value).to_le_bytes()),
        (Values::I32(_), _) => integers(pages, &parts!(pages, I32), i32::to_le_bytes),
        (Values::I64(_), _) => integers(pages, &parts!(pages, I64), i64::to_le_bytes),
        (Values::I128(_), Physical::INT32) => {
            integers(pages, &parts!(pages, I128), |value| (value as i32).to_le_bytes())
        }
        (Values::I128(_), Physical::INT64) => {
            integers(pages, &parts!(pages, I128), |value| (value as i64).to_le_bytes())
        }
        // The format gives INT96 no order.
        (Values::I128(_), Physical::INT96) => integers(pages, &parts!(pages, I128), to_int96).map(|_| None),
        (Values::I128(_), _) => decimals!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16),
        (Values::F32(_), _) => {
            let bits: Vec<_> = parts!(pages, F32).into_iter().map(|part| part.into_inner().into()).collect();
            // Flipping the other bits of negative numbers makes floats sort as integers do, with NaN at the ends.
            let order = |bits: i32| bits ^ (bits >> 31) & i32::MAX;
            let bounds = fixed(pages, &bits, order, i32::to_le_bytes)?
                .map(|bounds| bounds.map(|bound| f32::from_bits(order(bound) as u32).into()));
            Ok(float_bounds(bounds).map(|bounds| bounds.map(|bound| (bound as f32).to_le_bytes().into())))
        }
        (Values::F64(_), _) => {
            let bits: Vec<_> = parts!(pages, F64).into_iter().map(|part| part.into_inner().into()).collect();
            let order = |bits: i64| bits ^ (bits >> 63) & i64::MAX;
            let bounds = fixed(pages, &bits, order, i64::to_le_bytes)?
                .map(|bounds| bounds.map(|bound| f64::from_bits(order(bound) as u64)));
            Ok(float_bounds(bounds).map(|bounds| bounds.map(|bound| bound.to_le_bytes().into())))
        }
        (Values::Bytes(_), _) => super::strings::write(pages, &parts!(pages, Bytes)),
        _ => pages.plain(|_, _| ()).map(|()| None),
    }
}

type Parts<T> = [arrow_buffer::ScalarBuffer<T>];

fn integers<T: ArrowNativeType + Ord + Into<i128>, const WIDTH: usize>(
    pages: &mut Pages<'_>,
    parts: &Parts<T>,
    to_plain: impl Fn(T) -> [u8; WIDTH],
) -> Result<Bounds> {
    Ok(fixed(pages, parts, |value| value, &to_plain)?.map(|bounds| bounds.map(|bound| to_plain(bound).into())))
}

/// Writes values of one width, and returns the least and the greatest of what `order` makes of them.
fn fixed<T: ArrowNativeType + Ord + Into<i128>, const WIDTH: usize>(
    pages: &mut Pages<'_>,
    parts: &Parts<T>,
    order: impl Fn(T) -> T,
    to_plain: impl Fn(T) -> [u8; WIDTH],
) -> Result<Option<[T; 2]>> {
    let mut bounds = parts.iter().find_map(|part| part.first()).map(|&first| [order(first); 2]);
    let mut put = |values: &[T], page: &mut Vec<u8>| {
        let Some([low, high]) = &mut bounds else { return };
        let start = page.len();
        page.resize(start + values.len() * WIDTH, 0);
        page[start..].as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, &value)| *slot = to_plain(value));
        (*low, *high) =
            values.iter().fold((*low, *high), |(low, high), &value| (low.min(order(value)), high.max(order(value))));
    };
    match fixed_dictionary(parts) {
        Some(found) => pages.dictionary(found.entries.len(), |page| put(&found.entries, page), &found.indexes)?,
        None => pages.plain(|range, page| parts[range].iter().for_each(|part| put(part, page)))?,
    }
    Ok(bounds)
}

fn fixed_dictionary<T: ArrowNativeType + Into<i128>>(parts: &Parts<T>) -> Option<dictionary::Dictionary<T>> {
    let hash = |value: T| {
        let wide: i128 = value.into();
        spread(if size_of::<T>() > 8 { (wide as u64).wrapping_add((wide >> 64) as u64) } else { wide as u64 })
    };
    let count = parts.iter().map(|part| part.len()).sum();
    dictionary::build(parts.iter().flat_map(|part| part.chunks(1024)).map(|part| part.iter().copied()), count, hash)
}

/// The format wants no NaN in bounds, and a zero bound to cover both zeros.
fn float_bounds(bounds: Option<[f64; 2]>) -> Option<[f64; 2]> {
    let [low, high] = bounds.filter(|bounds| !bounds.iter().any(|bound| bound.is_nan()))?;
    Some([if low == 0.0 { -0.0 } else { low }, if high == 0.0 { 0.0 } else { high }])
}

fn booleans(pages: &mut Pages<'_>) -> Result<Bounds> {
    let parts = parts!(pages, Boolean);
    pages.plain(|range, page| {
        let mut bits = BooleanBufferBuilder::new(0);
        parts[range].iter().for_each(|part| bits.append_buffer(part));
        page.extend_from_slice(bits.as_slice());
    })?;
    let (count, trues) =
        parts.iter().fold((0, 0), |(count, trues), part| (count + part.len(), trues + part.count_set_bits()));
    Ok((count > 0).then(|| [trues == count, trues > 0].map(|bound| vec![bound.into()])))
}

#[inline]
fn to_big_endian<const WIDTH: usize>(value: i128) -> [u8; WIDTH] {
    *value.to_be_bytes().last_chunk().expect("at most 16 bytes")
}

#[inline]
fn to_int96(nanos: i128) -> [u8; 12] {
    let day = Timestamp(nanos).date().0;
    let time = (nanos as i64).wrapping_sub(i64::from(day).wrapping_mul(NANOS_PER_DAY));
    let both = u128::from(time as u64) | u128::from((day + EPOCH_JULIAN_DAY) as u32) << 64;
    *both.to_le_bytes().first_chunk().expect("12 of 16 bytes")
}

fn statistics(physical: Physical, bounds: Bounds, nulls: u64) -> Statistics {
    fn typed<T>(bounds: Bounds, nulls: u64, is_signed: bool, from_plain: impl Fn(Vec<u8>) -> T) -> ValueStatistics<T> {
        let (min, max) = bounds.map(|bounds| bounds.map(from_plain).into()).unzip();
        // Old readers see only the old fields, which hold bounds in signed order.
        ValueStatistics::new(min, max, None, Some(nulls), false).with_backwards_compatible_min_max(is_signed)
    }
    fn sized<const WIDTH: usize>(plain: Vec<u8>) -> [u8; WIDTH] {
        plain.try_into().expect("the width of the physical type")
    }
    match physical {
        Physical::BOOLEAN => Statistics::Boolean(typed(bounds, nulls, true, |plain| plain[0] != 0)),
        Physical::INT32 => Statistics::Int32(typed(bounds, nulls, true, |plain| i32::from_le_bytes(sized(plain)))),
        Physical::INT64 => Statistics::Int64(typed(bounds, nulls, true, |plain| i64::from_le_bytes(sized(plain)))),
        Physical::INT96 => Statistics::int96(None, None, None, Some(nulls), false),
        Physical::FLOAT => Statistics::Float(typed(bounds, nulls, true, |plain| f32::from_le_bytes(sized(plain)))),
        Physical::DOUBLE => Statistics::Double(typed(bounds, nulls, true, |plain| f64::from_le_bytes(sized(plain)))),
        Physical::BYTE_ARRAY => Statistics::ByteArray(typed(bounds, nulls, false, Into::into)),
        Physical::FIXED_LEN_BYTE_ARRAY => Statistics::FixedLenByteArray(typed(bounds, nulls, false, Into::into)),
    }
}
