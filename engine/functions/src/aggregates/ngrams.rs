//! The most frequent runs of words.

use std::cmp::Reverse;

use hivelet_serde::function::{Aggregate, Call, Functions, Optional};
use hivelet_serde::{DataType, Error, Field, Result, Slot, Value};

use super::collect::KeySet;
use crate::arguments::constant_count;
use crate::key;

pub(super) fn register(functions: &mut Functions) {
    let description = "The `k` most frequent runs of `n` words in an array of words or of sentences, counted exactly.";
    functions.aggregate("ngrams(words, n, k[, precision])", description, |call| {
        call.arity(3..=4)?;
        bind(call, constant_count(call, 1)?, Vec::new())
    });
    let description = "Like `ngrams`, for the words that fill the NULLs of a constant array of words.";
    functions.aggregate("context_ngrams(words, context, k[, precision])", description, |call| {
        call.arity(3..=4)?;
        let Some(Value::Array(context)) = call.constant(1) else {
            return Err(Error::invalid("the context must be a constant array"));
        };
        let fixed = context.iter().enumerate().filter_map(|(place, word)| Some((place, word.as_bytes()?.to_vec())));
        bind(call, context.len(), fixed.collect())
    });
}

/// Each run as the keys of its words, and its count.
type Counts = (KeySet, Vec<u64>);

fn add((runs, counts): &mut Counts, count: u64, write: impl FnOnce(&mut Vec<u8>)) {
    match runs.insert(write) {
        (_, true) => counts.push(count),
        (number, false) => counts[number] += count,
    }
}

/// Counts the runs of `len` words that have the `fixed` words in their places.
fn bind(call: &Call, len: usize, fixed: Vec<(usize, Vec<u8>)>) -> Result<Aggregate> {
    let (most, words) = (constant_count(call, 2)?, DataType::array(DataType::String));
    let given = match &call.arguments[0].data_type {
        DataType::Array(item) if item.is_nested() => DataType::array(words.clone()),
        _ => words.clone(),
    };
    let fold = move |counts: &mut Counts, text: Value, _: Value, _: Value, _: Optional<Value>| {
        let Value::Array(outer) = text else { return };
        let sentences = outer.iter().filter_map(|item| if let Value::Array(words) = item { Some(words) } else { None });
        for words in sentences.chain(Some(outer).filter(|outer| !outer.item_type().is_nested())) {
            for start in 0..(words.len() + 1).saturating_sub(len) {
                if fixed.iter().all(|(place, word)| words.get(start + place).as_bytes() == Some(word)) {
                    let open = (0..len).filter(|place| fixed.iter().all(|(fixed, _)| fixed != place));
                    add(counts, 1, |run| open.for_each(|place| key::encode(words.get(start + place), run)));
                }
            }
        }
    };
    let merge = |counts: &mut Counts, (runs, later): &Counts| {
        runs.iter().zip(later).for_each(|(run, &count)| add(counts, count, |keys| keys.extend_from_slice(run)));
    };
    let entry = DataType::Struct(vec![Field::new("ngram", words), Field::new("estfrequency", DataType::Double)].into());
    let signature = call.taking([given].into_iter().chain(call.types().skip(1).cloned()));
    signature.giving(DataType::array(entry)).fold(fold, merge, move |counts, out| write(counts, most, out))
}

fn write((runs, counts): &Counts, most: usize, out: Slot) -> Option<()> {
    let mut ranked: Vec<_> = counts.iter().map(Reverse).zip(runs.iter()).collect();
    ranked.sort_unstable();
    let mut items = ranked.first().map(|_| out.array())?;
    for (Reverse(&count), run) in ranked.into_iter().take(most) {
        let mut entry = items.push().fields();
        super::collect::write_array(run, entry.field(0)?);
        entry.field(1)?.double(count as f64);
    }
    Some(())
}
