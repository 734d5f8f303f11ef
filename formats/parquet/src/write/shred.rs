//! Taking a block apart into one leaf's values and the levels that place them.

use arrow_array::{BooleanArray, UInt32Array};
use hivelet_serde::interop::exact_count;
use hivelet_serde::{Block, Column, DataType, Error, Location, Result, Values};

use super::schema::{Leaf, TIMESTAMP_UNIT};

/// What a leaf holds for one block.
pub struct Piece {
    pub entries: usize,
    /// Empty if every entry holds a value.
    pub definitions: Vec<u8>,
    /// Empty unless the leaf is inside a list.
    pub repetitions: Vec<u8>,
    /// The values that are not NULL.
    pub values: Column,
}

/// The place of an entry that has ended at a NULL or an empty list.
const ENDED: u32 = u32::MAX;

/// The entries of a leaf, part of the way down to it.
#[derive(Default)]
struct Descent {
    /// Each entry's position in the column that has been reached.
    places: Vec<u32>,
    definitions: Vec<u8>,
    repetitions: Vec<u8>,
    lists: u8,
}

/// An error's row counts from 1 in `block`.
pub fn shred(block: &Block, leaf: &Leaf) -> Result<Piece> {
    let column = &block.columns()[leaf.path[0]];
    let mut piece = if leaf.path.len() == 1 { flat(column)? } else { nested(column, &leaf.path[1..])? };
    if let (Some(unit), Values::I128(times)) = (leaf.time_unit, piece.values.values()) {
        let count = |(index, &time): (usize, &i128)| exact_count(time, unit).ok_or_else(|| piece.unfit_time(index));
        let counts = times.iter().enumerate().map(count).collect::<Result<Vec<_>>>()?;
        piece.values = Column::from_values(DataType::BigInt, counts.len(), Values::I64(counts.into()), None);
    }
    Ok(piece)
}

fn flat(column: &Column) -> Result<Piece> {
    let (entries, repetitions) = (column.len(), Vec::new());
    let Some(nulls) = column.nulls() else {
        return Ok(Piece { entries, definitions: Vec::new(), repetitions, values: column.clone() });
    };
    let mut definitions = vec![0; entries];
    nulls.valid_indices().for_each(|row| definitions[row] = 1);
    let values = arrow_select::filter::filter(column.array(), &BooleanArray::new(nulls.inner().clone(), None))?;
    Ok(Piece { entries, definitions, repetitions, values: column.with_array(values) })
}

fn nested(mut column: &Column, path: &[usize]) -> Result<Piece> {
    let len = column.len();
    let mut descent =
        Descent { places: (0..len as u32).collect(), definitions: vec![0; len], repetitions: Vec::new(), lists: 0 };
    descent.enter(column);
    for &child in path {
        if let Values::Array { offsets, .. } | Values::Map { offsets, .. } = column.values() {
            descent = descent.expand(offsets);
        }
        let is_key = child == 0 && matches!(column.values(), Values::Map { .. });
        column = &column.children()[child];
        if !is_key {
            descent.enter(column);
        } else if let Some(nulls) = column.nulls()
            && let Some(entry) =
                descent.places.iter().position(|&place| place != ENDED && nulls.is_null(place as usize))
        {
            let error = Error::unrepresentable("a map has a NULL key, which Parquet does not allow");
            return Err(error.at(row_of(&descent.repetitions, entry)));
        }
    }
    let Descent { mut places, definitions, repetitions, .. } = descent;
    places.retain(|&place| place != ENDED);
    let values = match places[..] {
        [first, .., last] if (last - first) as usize == places.len() - 1 => column.slice(first as usize, places.len()),
        _ => column.take(&UInt32Array::from(places))?,
    };
    Ok(Piece { entries: definitions.len(), definitions, repetitions, values })
}

impl Descent {
    /// Goes one level into the values of `column` that are not NULL.
    fn enter(&mut self, column: &Column) {
        if let Some(nulls) = column.nulls() {
            for place in self.places.iter_mut().filter(|place| **place != ENDED) {
                *place = if nulls.is_valid(*place as usize) { *place } else { ENDED };
            }
        }
        self.definitions.iter_mut().zip(&self.places).for_each(|(level, &place)| *level += u8::from(place != ENDED));
    }

    /// Makes an entry of each item of the lists that were reached.
    fn expand(self, offsets: &[i32]) -> Self {
        let room = self.places.len() + (offsets[offsets.len() - 1] - offsets[0]) as usize;
        let lists = self.lists + 1;
        let mut inner =
            Self { places: vec![ENDED; room], definitions: vec![0; room], repetitions: vec![lists; room], lists };
        let mut len = 0;
        for (entry, (&place, &definition)) in self.places.iter().zip(&self.definitions).enumerate() {
            inner.repetitions[len] = self.repetitions.get(entry).copied().unwrap_or(0);
            inner.definitions[len] = definition;
            let items = if place == ENDED { 0..0 } else { offsets[place as usize]..offsets[place as usize + 1] };
            for (at, item) in (len..).zip(items.clone()) {
                (inner.places[at], inner.definitions[at]) = (item as u32, definition + 1);
            }
            len += items.len().max(1);
        }
        inner.places.truncate(len);
        inner.definitions.truncate(len);
        inner.repetitions.truncate(len);
        inner
    }
}

impl Piece {
    #[cold]
    fn unfit_time(&self, index: usize) -> Error {
        let deepest = self.definitions.iter().max();
        let mut holding = (0..self.entries).filter(|&entry| self.definitions.get(entry) == deepest);
        let cause = format!(
            "{} does not fit the file's time unit; set {TIMESTAMP_UNIT} to nanos, which span 1677 to 2262, \
             or hive.parquet.write.int64.timestamp to false, which holds every timestamp",
            self.values.value(index)
        );
        Error::unrepresentable(cause).at(row_of(&self.repetitions, holding.nth(index).unwrap_or(0)))
    }
}

fn row_of(repetitions: &[u8], entry: usize) -> Location {
    let rows = repetitions.get(..=entry).map_or(entry + 1, |levels| levels.iter().filter(|&&level| level == 0).count());
    Location::Row(rows as u64)
}
