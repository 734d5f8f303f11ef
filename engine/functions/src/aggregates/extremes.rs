//! The least and the greatest value.

use arrow_buffer::BooleanBuffer;
use hivelet_serde::bits::test_each;
use hivelet_serde::function::{Aggregate, Call, FoldFn, Functions, Input, Inputs, Signature, State};
use hivelet_serde::{Column, DataType, Result, Value, Values};

use crate::key::{self, double_order, write_stored};
use crate::operators::decimal::NARROW_PRECISION;
use crate::view::{INLINE, View, prefix};

pub(super) fn register(functions: &mut Functions) {
    functions.aggregate("min(x)", "The least value.", extreme::<false>);
    functions.aggregate("max(x)", "The greatest value.", extreme::<true>);
    functions.aggregate("min_by(x, key)", "`x` from the first row with the least key.", extreme_by::<false>);
    functions.aggregate("max_by(x, key)", "`x` from the first row with the greatest key.", extreme_by::<true>);
}

#[inline(always)]
fn beats<const MAX: bool, T: Ord>(challenger: T, best: T) -> bool {
    if MAX { challenger > best } else { challenger < best }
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
        Decimal { precision: ..=NARROW_PRECISION, .. } => number::<MAX, i128, _>(signature, |digits| digits as i64),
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
    R: Rank,
{
    // A state that starts at the worst rank needs no branch, so the loop vectorizes.
    signature.fold::<_, (T,), _>(
        move |best: &mut Best<MAX, R>, value: T| best.offer(rank(value), true),
        |best, later| best.offer(later.rank, later.found),
        |best, out| best.found.then(|| write_stored(best.rank.into(), out)),
    )
}

/// A number that stands for a value in its order.
trait Rank: State + Ord + Copy + Into<i128> {
    const RANGE: [Self; 2];
}

macro_rules! ranks {
    ($($number:ty),*) => {$(
        impl Rank for $number {
            const RANGE: [Self; 2] = [Self::MIN, Self::MAX];
        }
    )*};
}
ranks!(i32, i64, i128);

#[derive(Clone)]
struct Best<const MAX: bool, R> {
    rank: R,
    found: bool,
}

impl<const MAX: bool, R: Rank> Best<MAX, R> {
    #[inline(always)]
    fn offer(&mut self, rank: R, found: bool) {
        (self.rank, self.found) = (if MAX { self.rank.max(rank) } else { self.rank.min(rank) }, self.found | found);
    }
}

impl<const MAX: bool, R: Rank> Default for Best<MAX, R> {
    fn default() -> Self {
        Self { rank: R::RANGE[usize::from(!MAX)], found: false }
    }
}

impl<const MAX: bool, R: Rank> State for Best<MAX, R> {
    fn save(&self, out: &mut Vec<u8>) {
        self.found.then_some(self.rank).save(out);
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        Some(Option::load(bytes)?.map_or_else(Self::default, |rank| Self { rank, found: true }))
    }
}

/// The best string's view and bytes.
type BestText = Option<(u128, Vec<u8>)>;

fn text<const MAX: bool>(signature: Signature) -> Result<Aggregate> {
    signature.fold(
        Texts::<MAX>,
        |best, later| later.iter().for_each(|(view, bytes)| Texts::<MAX>::offer(best, *view, bytes)),
        |best, out| best.as_ref().map(|(_, bytes)| out.text(bytes)),
    )
}

struct Texts<const MAX: bool>;

impl<const MAX: bool> Texts<MAX> {
    /// Whether the views alone leave it open that a string beats the best.
    #[inline(always)]
    fn may_beat(view: u128, best: u128) -> bool {
        let is_same = (view as u64 ^ best as u64) | ((view >> 64) as u64 ^ (best >> 64) as u64) == 0;
        !(beats::<MAX, _>(prefix(best), prefix(view)) | (is_same & (best as u32 <= INLINE)))
    }

    #[inline]
    fn offer(best: &mut BestText, view: u128, bytes: &[u8]) {
        if best.as_ref().is_none_or(|(_, best)| beats::<MAX, _>(bytes, best)) {
            let (best_view, best_bytes) = best.get_or_insert_default();
            *best_view = view;
            bytes.clone_into(best_bytes);
        }
    }
}

impl<const MAX: bool> FoldFn<BestText, (View<'static>,)> for Texts<MAX> {
    #[inline(always)]
    fn apply(&self, best: &mut BestText, (text,): <(View<'static>,) as Inputs>::Items<'_>) {
        if best.as_ref().is_none_or(|&(best, _)| Self::may_beat(text.bits, best)) {
            Self::offer(best, text.bits, text.bytes());
        }
    }

    fn candidates(&self, best: &BestText, arguments: &[Column]) -> Option<BooleanBuffer> {
        let (&Some((best, _)), Values::Bytes(texts)) = (best, arguments[0].values()) else { return None };
        Some(test_each(texts.views(), move |view| Self::may_beat(view, best)))
    }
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
