//! Small operations on columns and blocks that several operators share.

use arrow_array::UInt32Array;
use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Block, Column, DataType, Result, Values};

/// A BOOLEAN column. It is NULL where `known` is given and not set.
pub fn booleans(values: BooleanBuffer, known: Option<BooleanBuffer>) -> Column {
    Column::from_values(DataType::Boolean, values.len(), Values::Boolean(values), known.map(Into::into))
}

/// A stand-in for a column that nothing reads.
pub fn unused(len: usize) -> Column {
    Column::all_null(DataType::Void, len)
}

/// Replaces the columns that are not `used` with stand-ins, so that they are neither copied nor kept.
pub fn keep_used(block: &Block, used: &[bool]) -> Block {
    let stand_in = unused(block.len());
    let columns = block.columns().iter().zip(used).map(|(column, &used)| if used { column } else { &stand_in });
    Block::new(columns.cloned().collect(), block.len())
}

/// The columns at `indices`.
pub fn select(block: &Block, indices: impl IntoIterator<Item = usize>) -> Block {
    Block::new(indices.into_iter().map(|index| block.columns()[index].clone()).collect(), block.len())
}

/// `block` with `more` columns at its end.
pub fn extend(block: Block, more: impl IntoIterator<Item = Column>) -> Block {
    let len = block.len();
    Block::new(block.into_columns().into_iter().chain(more).collect(), len)
}

/// The given rows of `block`, in that order.
pub fn take(block: &Block, rows: impl Into<Vec<u32>>) -> Result<Block> {
    block.take(&UInt32Array::from(rows.into()))
}

/// Those of `rows` that pass `test`, found with no branch, since none could be predicted.
#[inline(always)]
pub fn rows_where(rows: impl ExactSizeIterator<Item = u32>, mut test: impl FnMut(usize) -> bool) -> Vec<u32> {
    let (mut passed, mut count) = (vec![0; rows.len()], 0);
    for row in rows {
        passed[count] = row;
        count += usize::from(test(row as usize));
    }
    passed.truncate(count);
    passed
}

/// Rebuilds `column` with what `change` makes of each primitive column inside it.
fn map_leaves(column: &Column, change: &impl Fn(&Values) -> Option<Values>) -> Column {
    let inner = |child: &Column| map_leaves(child, change);
    let values = match column.values() {
        Values::Array { offsets, items } => Values::Array { offsets: offsets.clone(), items: inner(items) },
        Values::Map { offsets, entries } => {
            Values::Map { offsets: offsets.clone(), entries: entries.each_ref().map(inner) }
        }
        Values::Struct(fields) => Values::Struct(fields.iter().map(inner).collect()),
        Values::Union { tags, alternatives } => {
            Values::Union { tags: tags.clone(), alternatives: alternatives.iter().map(inner).collect() }
        }
        leaf => match change(leaf) {
            Some(values) => values,
            None => return column.clone(),
        },
    };
    Column::from_values(column.data_type().clone(), column.len(), values, column.nulls().cloned())
}

/// Whether -0.0 and 0.0 are one key. In Hive they are for grouping, but not for sorting or joining.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zeros {
    Equal,
    Differ,
}

/// Whether there is a FLOAT or a DOUBLE in this type.
pub fn has_floats(data_type: &DataType) -> bool {
    data_type.contains(&|inner| matches!(inner, DataType::Float | DataType::Double))
}

/// Gives equal floating-point keys equal bits, and makes every NaN the one that sorts last.
pub fn canonical(column: &Column, zeros: Zeros) -> Column {
    if !has_floats(column.data_type()) {
        return column.clone();
    }
    // Adding 0.0 turns -0.0 into 0.0, and adding -0.0 changes nothing.
    let zero: f32 = if zeros == Zeros::Equal { 0.0 } else { -0.0 };
    map_leaves(column, &|leaf| match leaf {
        Values::F32(values) => {
            Some(Values::F32(values.iter().map(|x| if x.is_nan() { f32::NAN } else { x + zero }).collect()))
        }
        Values::F64(values) => {
            Some(Values::F64(values.iter().map(|x| if x.is_nan() { f64::NAN } else { x + f64::from(zero) }).collect()))
        }
        _ => None,
    })
}

/// The rows of `parts` end to end, with few string buffers, since each later `take` copies the list of them.
pub fn concat(parts: Vec<Column>) -> Result<Column> {
    let whole = Column::concat(&parts)?;
    drop(parts);
    Ok(map_leaves(&whole, &|leaf| match leaf {
        Values::Bytes(bytes) if bytes.data_buffers().len() > 8 => Some(Values::Bytes(bytes.gc())),
        _ => None,
    }))
}

/// About how many bytes `block` holds once it is compact.
pub fn size_of(block: &Block) -> usize {
    /// A column's bookkeeping, which outweighs the values of a tiny block.
    const OVERHEAD: usize = 400;
    block.data_size() + OVERHEAD * block.columns().len()
}
