//! A test kit for SerDes and containers.
//!
//! ```no_run
//! # let registry = hivelet_serde::Registry::new();
//! hivelet_serde::testing::Kit::for_serde(&registry, "logfmt", "level STRING, took DOUBLE").check();
//! ```

mod files;
mod generate;
mod lines;

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
pub use files::{read_file, write_file};
pub use generate::Generator;

use crate::{Block, Error, ErrorKind, ReadRequest, Registry, Result, RowFilter, ScanOptions, Table, TableDef, Wanted};
use crate::{WriteOptions, guard};

/// How many places of a file are damaged.
const DAMAGED_PLACES: usize = 100;

/// Checks that a format keeps the promises that hivelet makes for it:
///
/// - ordinary values are written and read back;
/// - NULLs and awkward values read back too, or are refused with [`Error::unrepresentable`];
/// - reading some columns or some rows gives the same values as reading all;
/// - rows do not depend on the sizes of splits and blocks, or on the number of threads;
/// - a cut or changed file causes no panic.
pub struct Kit {
    registry: Registry,
    table: TableDef,
    options: WriteOptions,
    samples: Vec<Vec<u8>>,
    seed: u64,
    nulls: bool,
}

/// What a successful check did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many generated rows read back.
    pub rows: usize,
    /// Why each of the others was refused.
    pub refusals: Vec<Error>,
    /// How many damaged files were read.
    pub damaged_files: usize,
}

impl Kit {
    /// A kit for the SerDe registered as `name`, in text files with `columns` such as `"id INT, tags ARRAY<STRING>"`.
    ///
    /// # Panics
    /// If `columns` does not parse.
    #[track_caller]
    pub fn for_serde(registry: &Registry, name: &str, columns: &str) -> Self {
        let mut registry = registry.clone();
        registry.add_input_format(&[lines::NAME], lines::Lines);
        registry.add_output_format(&[lines::NAME], lines::Lines);
        let schema = columns.parse().expect("a list of columns");
        let (serde, input_format, output_format) = (name.into(), lines::NAME.into(), lines::NAME.into());
        Self::for_table(&registry, TableDef { schema, serde, input_format, output_format, ..TableDef::default() })
    }

    /// A kit for any table, such as one from [`Registry::stored_as`].
    pub fn for_table(registry: &Registry, table: TableDef) -> Self {
        Self {
            registry: registry.clone(),
            table,
            options: WriteOptions::default(),
            samples: Vec::new(),
            seed: 0,
            nulls: true,
        }
    }

    /// Sets a property of the table.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.table.properties.set(key, value);
        self
    }

    /// Sets how files are written.
    pub fn write_options(self, options: WriteOptions) -> Self {
        Self { options, ..self }
    }

    /// Adds a file to read. A format that only reads needs at least one.
    pub fn sample(mut self, file: impl Into<Vec<u8>>) -> Self {
        self.samples.push(file.into());
        self
    }

    /// Generates no NULLs, for a format that by its definition reads them back as something else.
    pub fn without_nulls(self) -> Self {
        Self { nulls: false, ..self }
    }

    /// Generates other values.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs the checks.
    ///
    /// # Panics
    /// At the first broken promise, with the row or the file that shows it.
    #[track_caller]
    pub fn check(&self) -> Report {
        match self.try_check() {
            Ok(report) => report,
            Err(error) => panic!("{error}"),
        }
    }

    /// Runs the checks, and returns the first broken promise as an error.
    pub fn try_check(&self) -> Result<Report> {
        let (table, mut report) = (self.registry.resolve(&self.table)?, Report::default());
        let mut generator = Generator::new(self.seed);
        generator.nulls = self.nulls;
        let ordinary = generator.block(table.schema(), 8, |_| false);
        let mut files = self.samples.clone();
        match self.round_trip(&table, std::slice::from_ref(&ordinary)) {
            Err(error) if error.kind() == ErrorKind::Unsupported && !files.is_empty() => {}
            Err(error) => return Err(error.context("with ordinary values")),
            Ok(_) => {
                let mut accepted = vec![ordinary];
                // One awkward column at a time, so that the refusal of one value does not hide the fate of another.
                for column in 0..table.schema().len() {
                    let awkward = generator.block(table.schema(), 40, |index| index == column);
                    self.sift(&table, awkward, &mut accepted, &mut report)?;
                }
                self.sift(&table, generator.block(table.schema(), 20, |_| true), &mut accepted, &mut report)?;
                report.rows = accepted.iter().map(Block::len).sum();
                files.push(self.round_trip(&table, &accepted)?);
            }
        }
        for file in &files {
            check_ways_of_reading(&table, file)?;
            report.damaged_files += check_damage(&table, file, self.seed)?;
        }
        Ok(report)
    }

    /// Sorts `rows` into those that read back and those that are refused.
    fn sift(&self, table: &Table, rows: Block, accepted: &mut Vec<Block>, report: &mut Report) -> Result<()> {
        match self.round_trip(table, std::slice::from_ref(&rows)) {
            Ok(_) => accepted.push(rows),
            Err(_) if rows.len() > 1 => {
                let half = rows.len() / 2;
                self.sift(table, rows.slice(0, half), accepted, report)?;
                self.sift(table, rows.slice(half, rows.len() - half), accepted, report)?;
            }
            Err(error) if error.kind() == ErrorKind::Unrepresentable => report.refusals.push(error),
            Err(error) => return Err(error.context(format!("with the row {}", lines_of(&[rows]).concat()))),
        }
        Ok(())
    }

    fn round_trip(&self, table: &Table, rows: &[Block]) -> Result<Vec<u8>> {
        let file = write_file(table, &self.options, rows)?;
        let read = read_file(&file, ReadRequest::new(table.clone()), 1);
        let shown = || format!("the file \"{:.400}\"", file.escape_ascii().to_string());
        let read = read.map_err(|error| Error::invalid(format!("{} cannot be read: {error}", shown())))?;
        expect_same(rows, &read).map_err(|error| error.context(shown()))?;
        Ok(file)
    }
}

fn check_ways_of_reading(table: &Table, file: &[u8]) -> Result<()> {
    let request = ReadRequest::new(table.clone());
    let all = Block::concat(&read_file(file, request.clone(), 1)?)?;
    if all.is_empty() {
        return Err(Error::invalid("a sample has no rows"));
    }
    let compare = |what: String, expected: Block, request, threads| {
        read_file(file, request, threads)
            .and_then(|read| expect_same(&[expected], &read))
            .map_err(|error| error.context(what))
    };
    for (split_bytes, block_rows, threads) in [(1 + file.len() / 4000, 1000, 1), (7, 1, 2), (61, 3, 3), (1000, 7, 2)] {
        let options = ScanOptions { split_bytes, block_rows };
        compare(
            format!("with {options:?} on {threads} threads"),
            all.clone(),
            request.clone().with_options(options),
            threads,
        )?;
    }
    compare("reading no columns".into(), Block::new(Vec::new(), all.len()), request.clone().select([]), 1)?;
    for (index, name) in table.schema().names().enumerate() {
        let column = Block::new(vec![all.columns()[index].clone()], all.len());
        compare(format!("reading only {name}"), column.clone(), request.clone().select([Wanted::whole(index)]), 1)?;
        let filter = Arc::new(SomeRows([Wanted::whole(index)]));
        compare(
            format!("filtering on {name}"),
            all.filter(&filter.select(&column)?)?,
            request.clone().filter(filter),
            1,
        )?;
    }
    Ok(())
}

/// Returns how many files were tried.
fn check_damage(table: &Table, file: &[u8], seed: u64) -> Result<usize> {
    let mut random = fastrand::Rng::with_seed(seed);
    let places = random.choose_multiple(0..file.len(), DAMAGED_PLACES);
    for &place in &places {
        let mut changed = file.to_vec();
        changed[place] = [0, 0xff, changed[place] ^ 1, file[random.usize(..file.len())]][random.usize(..4)];
        for (damage, bytes) in [("cut", &file[..place]), ("changed", &changed)] {
            if let Err(error) = read_file(bytes, ReadRequest::new(table.clone()), 1)
                && guard::was_panic(&error)
            {
                return Err(error.context(format!("with the file {damage} at byte {place}")));
            }
        }
    }
    Ok(2 * places.len())
}

/// Keeps about half of the rows, by their value in one column.
struct SomeRows([Wanted; 1]);

impl RowFilter for SomeRows {
    fn columns(&self) -> &[Wanted] {
        &self.0
    }

    fn select(&self, block: &Block) -> Result<BooleanBuffer> {
        Ok(block.rows().map(|row| row.get(0).to_string().bytes().fold(0, u8::wrapping_add) % 2 == 0).collect())
    }
}

/// Each row in a form that tells all values apart, but in which NaN equals NaN.
fn lines_of(blocks: &[Block]) -> Vec<String> {
    blocks.iter().flat_map(Block::rows).map(|row| format!("{row:?}")).collect()
}

/// Fails unless the two hold the same rows, however those are cut into blocks.
pub fn expect_same(expected: &[Block], found: &[Block]) -> Result<()> {
    let (expected, found) = (lines_of(expected), lines_of(found));
    match expected.iter().zip(&found).position(|(expected, found)| expected != found) {
        Some(row) => {
            Err(Error::invalid(format!("row {} should be\n  {}\nbut is\n  {}", row + 1, expected[row], found[row])))
        }
        None if expected.len() == found.len() => Ok(()),
        None => Err(Error::invalid(format!("there should be {} rows, but there are {}", expected.len(), found.len()))),
    }
}
