//! The SerDe: from a record's bytes to a row, and back.

use std::sync::Arc;

use dyn_clone::DynClone;

use crate::{Block, BlockWriter, Error, Framing, Properties, RecordBuffer, Records, Result, Row, RowWriter, Schema};

/// What a SerDe is made from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SerDeSetup<'a> {
    /// The table's columns, as declared.
    pub schema: &'a Schema,
    /// Its SERDEPROPERTIES and TBLPROPERTIES.
    pub properties: &'a Properties,
    /// The session's settings.
    pub settings: &'a Properties,
    /// Whether the container ends each record with a line end, so that a written record may hold one only where the
    /// SerDe's [`Framing`] expects it.
    pub line_separated: bool,
}

/// Turns a record into a row and, optionally, a row into a record.
///
/// Only [`deserialize`](Self::deserialize) is required. Each thread works on its own clone, so `self` may hold
/// buffers, but a row must not depend on the records before it.
pub trait SerDe: DynClone + Send + Sync {
    /// Writes the fields of `record` into `row`. Fields that are not written are NULL.
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()>;

    /// Appends the record for `row` to `output`, which may hold earlier records.
    ///
    /// A value that would not read back whole is an [`Error::unrepresentable`] that names its column.
    fn serialize(&mut self, _row: Row<'_>, _output: &mut Vec<u8>) -> Result<()> {
        Err(Error::unsupported("this table's SerDe only reads"))
    }

    /// The columns that the table really has, if they are not the declared ones.
    fn schema(&self) -> Option<Schema> {
        None
    }

    /// How records are found in a text file, if they are not its lines.
    fn framing(&self) -> Option<Arc<dyn Framing>> {
        None
    }

    /// Appends a record that names the columns, for a table that skips header lines.
    fn header(&mut self, _output: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// Deserializes a block's worth of records. Override it to work a column at a time.
    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        output.by_row(records.len(), records.origin, |index, row| self.deserialize(records.get(index), row))
    }

    /// Serializes the rows of `block`.
    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        block.rows().try_for_each(|row| output.push(|record| self.serialize(row, record)))
    }
}

dyn_clone::clone_trait_object!(SerDe);
