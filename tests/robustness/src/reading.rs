//! Reads any bytes as a file, and checks what holds whatever they are.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::testing::Generator;
use hivelet_serde::{Block, Comparison, DataFile, Dataset, Listing, OpenOptions, Predicate, ReadRequest, Result};
use hivelet_serde::{RowFilter, Scan, ScanOptions, Wanted, parallel};

use crate::Case;
use crate::cases::registry;

/// A few bytes may rightly stand for billions of rows, so reading stops here.
const MOST_ROWS: usize = 5000;

/// A hash of each row.
pub type Rows = Vec<u64>;

/// Reads `file` as the table of `case`, in one of four ways.
pub fn check(case: &Case, way: u8, file: &[u8]) {
    let request = ReadRequest::new(case.table.clone());
    match way {
        0 => drop(read(&case.file_name, file, request)),
        1 => {
            let small = request.clone().with_options(ScanOptions { split_bytes: 1 + file.len() / 8, block_rows: 3 });
            if let [Ok(usual), Ok(small)] = [request, small].map(|request| read(&case.file_name, file, request)) {
                assert!(usual == small, "the rows depend on the sizes of splits and blocks");
            }
        }
        2 => drop(read(&case.file_name, file, selective(request))),
        _ => drop(read_with_no_ddl(&case.file_name, file)),
    }
}

/// The rows of a file.
///
/// # Panics
/// If a column is not a valid array, or an error is a caught panic or does not name the file.
pub fn read(name: &str, file: &[u8], request: ReadRequest) -> Result<Rows> {
    clean(name, rows_of(&Scan::new([DataFile::memory(name, file.to_vec())], request)))
}

/// The same where the format and the columns are found from the file. Types that were inferred must hold every value.
pub fn read_with_no_ddl(name: &str, file: &[u8]) -> Result<Rows> {
    let mut options = OpenOptions::default();
    options.threads = Some(1);
    let listing = Listing::of_file(DataFile::memory(name, file.to_vec()));
    let dataset = clean(name, Dataset::open(registry(), &listing, &options))?;
    let Some(group) = dataset.groups.first() else { return Ok(Rows::new()) };
    let scan = Scan::new(group.files.clone(), ReadRequest::new(group.table.clone()));
    let rows = clean(name, rows_of(&scan))?;
    if let Some(lost) = scan.bad_values().first().filter(|_| dataset.is_inferred) {
        panic!("the inferred types lose a value: {lost}");
    }
    Ok(rows)
}

fn clean<T>(name: &str, result: Result<T>) -> Result<T> {
    if let Err(error) = &result {
        assert!(
            !["the reader panicked", "internal error"].iter().any(|words| error.message().starts_with(words)),
            "{error}"
        );
        assert_eq!(error.file(), Some(name), "the file is not named: {error}");
    }
    result
}

fn rows_of(scan: &Scan) -> Result<Rows> {
    let mut rows = Rows::new();
    let consume = |block: Block| {
        // Some arrays are built unchecked, and this finds what a sanitizer would.
        block.columns().iter().try_for_each(|column| column.array().to_data().validate_full()).expect("valid arrays");
        for row in block.rows().take(MOST_ROWS - rows.len()) {
            let mut hash = Hashed::default();
            row.values().try_for_each(|value| write!(hash, "{}{value}|", u8::from(value.is_null()))).expect("a hash");
            rows.push(hash.0.finish());
        }
        Ok(if rows.len() < MOST_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    };
    parallel::ordered(scan, 1, || (), |(), block, _, offer| offer(block, 0), consume)?;
    Ok(rows)
}

#[derive(Default)]
struct Hashed(DefaultHasher);

impl Write for Hashed {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

/// `request` with a filter, so that rows are skipped, and a hint on every column, so that statistics are read.
fn selective(request: ReadRequest) -> ReadRequest {
    let constants = Generator::new(0).block(request.table().schema(), 1, |_| false).into_columns();
    let compared = constants.into_iter().enumerate().filter(|(_, constant)| !constant.data_type().is_nested());
    let conditions = compared.map(|(index, constant)| Predicate::Compare(index, Comparison::NotEqual, constant));
    request.hint(Predicate::And(conditions.collect())).filter(Arc::new(EveryThird([Wanted::whole(0)])))
}

struct EveryThird([Wanted; 1]);

impl RowFilter for EveryThird {
    fn columns(&self) -> &[Wanted] {
        &self.0
    }

    fn select(&self, block: &Block) -> Result<BooleanBuffer> {
        Ok((0..block.len()).map(|row| row % 3 == 1).collect())
    }
}
