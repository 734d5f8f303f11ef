//! The footer, and what it tells of the file's writer.

use hivelet_serde::interop::{Clock, WRITER_TIME_ZONE};
use hivelet_serde::{Error, MAX_NESTING, OpenFile, Result, TableDef, limits};
use parquet::file::metadata::ParquetStatisticsPolicy::{KeepAll, SkipAll};
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};

use crate::cursor::Cursor;
use crate::thrift::{BINARY, I32, LIST, STRUCT};
use crate::{MAGIC, WRITER_DATE_PROLEPTIC, damaged, library_error};

pub const ENCRYPTED_MAGIC: &[u8; 4] = b"PARE";

pub fn read(file: &OpenFile, with_statistics: bool) -> Result<ParquetMetaData> {
    let tail_start = file.size().saturating_sub(8);
    let tail = file.read(tail_start, 8)?;
    if tail.ends_with(ENCRYPTED_MAGIC) {
        return Err(Error::unsupported("encrypted Parquet files are not read"));
    } else if !tail.ends_with(MAGIC) {
        return Err(Error::malformed("the file is cut short: it has no Parquet footer"));
    }
    let len = u32::from_le_bytes(tail[..4].try_into().expect("four bytes")).into();
    let start = tail_start.checked_sub(len).ok_or_else(|| damaged("its footer is longer than it is"))?;
    let footer = file.read(start, len)?;
    check_counts(&footer)?;
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(if with_statistics { KeepAll } else { SkipAll })
        .with_size_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll);
    let decode = |footer: &[u8]| {
        let metadata = ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options));
        metadata.map_err(|error| library_error(error, damaged))
    };
    decode(&footer).or_else(|error| decode(&without_private_fields(&footer).map_err(|_| error)?))
}

/// Dremio put a list of its own in a column's description, under an id that the format later gave to a number.
/// Thrift skips a field of the wrong kind, but the library does not, so this moves it to an id that is not in use.
fn without_private_fields(footer: &[u8]) -> Result<Vec<u8>> {
    const ROW_GROUPS_COLUMNS_DESCRIPTION: [i64; 3] = [4, 1, 3];
    fn visit(input: &mut Cursor<'_>, path: &[i64], footer: &mut [u8]) -> Result<()> {
        input.fields(|input, id, kind| match (path.split_first(), kind) {
            (Some((&next, rest)), LIST) if id == next => input.list(|input| visit(input, rest, footer)).map(drop),
            (Some((&next, rest)), STRUCT) if id == next => visit(input, rest, footer),
            (None, LIST) if id == 15 => {
                footer[footer.len() - input.0.len() - 1] |= 0xF0;
                input.skip(kind)
            }
            _ => input.skip(kind),
        })
    }
    let mut changed = footer.to_vec();
    visit(&mut Cursor(footer), &ROW_GROUPS_COLUMNS_DESCRIPTION, &mut changed).map(|()| changed)
}

/// The library allocates by the counts of row groups and of children, and recurses into the schema, with no check.
fn check_counts(footer: &[u8]) -> Result<()> {
    let mut has_groups = false;
    Cursor(footer).fields(|input, id, kind| match (id, kind) {
        (2, LIST) => check_schema(input),
        (4, LIST) if !std::mem::replace(&mut has_groups, true) => input.skip(kind),
        (2 | 4, _) => Err(damaged("its footer cannot be parsed")),
        _ => input.skip(kind),
    })
}

fn check_schema(input: &mut Cursor<'_>) -> Result<()> {
    let (len, _) = input.list_head()?;
    limits::COLUMNS.check(len.saturating_sub(1))?;
    // For each open group, how many of its children are still to come.
    let mut open = vec![1];
    for _ in 0..len {
        let mut children = 0;
        input.fields(|input, id, kind| match (id, kind) {
            (5, I32) => input.size().map(|count| children = count),
            (1..=3 | 6..=9, I32) | (4, BINARY) | (10, STRUCT) | (11.., _) => input.skip(kind),
            _ => Err(damaged("its schema cannot be parsed")),
        })?;
        while open.pop_if(|left| *left == 0).is_some() {}
        *open.last_mut().filter(|_| children < len).ok_or_else(|| damaged("its schema is not a tree"))? -= 1;
        open.push(children);
        // A list or a map takes two levels.
        if open.len() > 2 * MAX_NESTING + 3 {
            return Err(limits::type_too_deep());
        }
    }
    Ok(())
}

/// How a file's dates and times were stored.
#[derive(Clone, Copy, Default)]
pub struct Clocks {
    /// For DATE and for 64-bit timestamps.
    pub standard: Clock,
    pub int96: Clock,
}

impl Clocks {
    pub fn of(file: &FileMetaData, table: &TableDef) -> Result<Self> {
        let mark = |key: &str| {
            let pair = file.key_value_metadata()?.iter().find(|pair| pair.key == key)?;
            Some(pair.value.as_deref().unwrap_or_default())
        };
        let zone = Clock::writer_zone(mark(WRITER_TIME_ZONE), table)?;
        let by_java = file.created_by().is_some_and(|writer| writer.starts_with("parquet-mr"));
        let by_hive_or_spark = by_java && matches!(file.schema().name(), "hive_schema" | "spark_schema");
        let asked = table.flag("hive.parquet.date.proleptic.gregorian.default").map(|proleptic| !proleptic);
        let clock = |int96| Clock {
            zone,
            hybrid: Clock::marked_hybrid(mark, WRITER_DATE_PROLEPTIC, int96).or(asked).unwrap_or(by_hive_or_spark),
        };
        Ok(Self { standard: clock(false), int96: clock(true) })
    }
}
