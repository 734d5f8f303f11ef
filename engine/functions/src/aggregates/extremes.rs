//! The least and the greatest value.

use std::cmp::Ordering;

use hivelet_serde::function::{Aggregate, Call, Functions, Input, Signature, State};
use hivelet_serde::{DataType, Result, Value};

use crate::key::{self, double_order, write_stored};
use crate::view::{View, prefix};

pub(super) fn register(functions: &mut Functions) {
    functions.aggregate("min(x)", "The least value.", extreme::<false>);
    functions.aggregate("max(x)", "The greatest value.", extreme::<true>);
    functions.aggregate("min_by(x, key)", "`x` from the first row with the least key.", extreme_by::<false>);
    functions.aggregate("max_by(x, key)", "`x` from the first row with the greatest key.", extreme_by::<true>);
}

#[inline(always)]
fn beats<const MAX: bool, T: Ord>(challenger: T, best: T) -> bool {
    challenger.cmp(&best) == if MAX { Ordering::Greater } else { Ordering::Less }
}

fn extreme<const MAX: bool>(call: &Call) -> Result<Aggregate> {
    use DataType::*;
    let [given] = call.exactly()?;
    let signature = call.taking([given.clone()]).giving(given.clone());
    match given {
        Boolean => number::<MAX, bool, _>(signature, i64::from),
        TinyInt => number::<MAX, i8, _>(signature, i64::from),
        SmallInt => number::<MAX, i16, _>(signature, i64::from),
        Int | Date | IntervalYearMonth => number::<MAX, i32, _>(signature, |number| number),
        BigInt => number::<MAX, i64, _>(signature, |number| number),
        Decimal { .. } | Timestamp | IntervalDayTime => number::<MAX, i128, _>(signature, |number| number),
        Float => number::<MAX, f32, _>(signature, |number| double_order(number.into())),
        Double => number::<MAX, f64, _>(signature, double_order),
        String | Char(_) | Varchar(_) | Binary => text::<MAX>(signature),
        _ => by_key::<MAX>(signature),
    }
}

/// For a type whose values `rank` turns into the numbers that [`write_stored`] takes.
fn number<const MAX: bool, T, R>(
    signature: Signature,
    rank: impl Fn(T) -> R + Send + Sync + 'static,
) -> Result<Aggregate>
where
    T: for<'a> Input<Item<'a> = T>,
    R: State + Ord + Copy + Into<i128>,
{
    #[inline(always)]
    fn offer<const MAX: bool, R: Ord + Copy>(best: &mut Option<R>, challenger: R) {
        if best.is_none_or(|best| beats::<MAX, _>(challenger, best)) {
            // After the first few rows this is rare, and a branch leaves no chain from row to row.
            std::hint::cold_path();
            *best = Some(challenger);
        }
    }
    signature.fold::<_, (T,), _>(
        move |best: &mut Option<R>, value: T| offer::<MAX, R>(best, rank(value)),
        |best, later| later.iter().for_each(|&later| offer::<MAX, R>(best, later)),
        |best, out| best.map(|best| write_stored(best.into(), out)),
    )
}

/// The best string's view and bytes.
type BestText = Option<(u128, Vec<u8>)>;

fn text<const MAX: bool>(signature: Signature) -> Result<Aggregate> {
    fn offer<const MAX: bool>(best: &mut BestText, view: u128, bytes: &[u8]) {
        if best.as_ref().is_none_or(|(_, best)| beats::<MAX, _>(bytes, best)) {
            let (best_view, best_bytes) = best.get_or_insert_default();
            *best_view = view;
            bytes.clone_into(best_bytes);
        }
    }
    signature.fold(
        |best: &mut BestText, text: View| {
            let loses = |&(best, _): &(u128, _)| {
                beats::<MAX, _>(prefix(best), text.prefix()) | (text.is_inline() & (best == text.bits))
            };
            if !best.as_ref().is_some_and(loses) {
                offer::<MAX>(best, text.bits, text.bytes());
            }
        },
        |best, later| later.iter().for_each(|(view, bytes)| offer::<MAX>(best, *view, bytes)),
        |best, out| best.as_ref().map(|(_, bytes)| out.text(bytes)),
    )
}

fn extreme_by<const MAX: bool>(call: &Call) -> Result<Aggregate> {
    let signature = call.giving(call.exactly::<2>()?[0].clone());
    let fold = |best: &mut BestKey, value: Option<Value>, rank: Value| {
        offer_key::<MAX>(best, rank, value.unwrap_or(Value::Null))
    };
    signature.fold(fold, merge_keys::<MAX>, finish_key).map(Aggregate::in_order)
}

fn by_key<const MAX: bool>(signature: Signature) -> Result<Aggregate> {
    signature.fold(
        |best: &mut BestKey, value: Value| offer_key::<MAX>(best, value, value),
        merge_keys::<MAX>,
        finish_key,
    )
}

/// The key of the best rank, which is empty before the first row, and the key of its value.
type BestKey = (Vec<u8>, Vec<u8>);

fn offer_key<const MAX: bool>((ranks, best): &mut BestKey, rank: Value, value: Value) {
    let len = ranks.len();
    // A NULL inside a value never wins.
    key::encode_with(rank, if MAX { key::NULL_FIRST } else { key::NULL_LAST }, ranks);
    if len == 0 || beats::<MAX, _>(&ranks[len..], &ranks[..len]) {
        ranks.drain(..len);
        best.clear();
        key::encode(value, best);
    } else {
        ranks.truncate(len);
    }
}

fn merge_keys<const MAX: bool>(best: &mut BestKey, later: &BestKey) {
    if best.0.is_empty() || !later.0.is_empty() && beats::<MAX, _>(&later.0, &best.0) {
        best.clone_from(later);
    }
}

fn finish_key((_, best): &BestKey, out: hivelet_serde::Slot) {
    key::decode(&mut &best[..], out);
}
