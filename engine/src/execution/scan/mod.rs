//! Turns a plan's scan into requests to the formats.

mod predicate;

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::parallel::{Lane, Source, Task};
use hivelet_serde::{Block, Column, DataFile, DataType, Predicate, ReadRequest, Result, RowFilter, Value, Wanted};

use super::demand::Hint;
use super::expression::matches;
use super::projection::Projection;
use super::remembered::remember;
use super::stream::{Sink, Stream};
use super::{Context, Demand, lock};
use crate::plan::{Expr, FileGroup, Named, Op, Scan, ScanField};

/// Below this many bytes, starting threads costs more than it saves.
const PARALLEL_BYTES: u64 = 16 << 10;

pub fn execute(context: &Context, scan: &Scan, demand: &Demand, sink: Sink) -> Result<()> {
    let tests = tests(scan, &demand.hints);
    let output: Vec<_> = demand.columns.iter().enumerate().map(|(index, &used)| used.then_some(index)).collect();
    let by_file = scan.columns.iter().any(|column| column.source == ScanField::FileName);
    let (mut source, mut bytes) = (Files::default(), 0);
    for group in &scan.groups {
        for files in group.files.chunks(if by_file { 1 } else { usize::MAX }) {
            let origin = Origin { scan, group, file: &files[0] };
            let reader = origin.reader(&output)?;
            let request =
                ReadRequest::new(group.table.clone()).with_options(context.options.scan).select(reader.wanted);
            let Some(request) = origin.restrict(request, &tests)? else { continue };
            source.scan.add(files.iter().cloned(), request);
            source.projections.extend(std::iter::repeat_n(Arc::new(reader.projection), files.len()));
            bytes += files.iter().map(DataFile::size).sum::<u64>();
        }
    }
    source.scan.count_progress(context.options.progress.clone());
    let small = bytes < PARALLEL_BYTES.min(context.options.scan.split_bytes as u64);
    let result = sink(Stream::new(context, &source, if small { 1 } else { context.options.threads }));
    let found = source.scan.bad_values();
    let mut report = lock(&context.bad_values);
    let new: Vec<_> = found.into_iter().filter(|bad| !report.contains(bad)).collect();
    report.extend(new);
    result
}

/// The core's scan, with each file's blocks made into the table's columns.
#[derive(Default)]
struct Files {
    scan: hivelet_serde::Scan,
    projections: Vec<Arc<Projection>>,
}

impl Source for Files {
    fn lanes(&self) -> usize {
        self.scan.lanes()
    }

    fn is_streaming(&self) -> bool {
        self.scan.is_streaming()
    }

    fn open(&self, lane: usize) -> Result<Lane<'_>> {
        Ok(Box::new(self.scan.open(lane)?.map(move |task| -> Result<Task<'_>> {
            let task = task?;
            Ok(Box::new(move |scratch, emit| task(scratch, &mut |block| emit(self.projections[lane].apply(block)?))))
        })))
    }
}

/// Says which rows of a block pass.
type Select = Box<dyn Fn(&Block) -> Result<BooleanBuffer> + Send + Sync>;

/// A part of the scan's filter, or a hint.
struct Test {
    /// The scan's columns that it reads, in the order of its blocks.
    columns: Vec<usize>,
    select: Select,
    volatile: bool,
    /// What it implies for statistics.
    predicates: Vec<Predicate>,
}

/// The tests in the order that they run: plain comparisons, which cannot fail, go before hints and all else.
fn tests(scan: &Scan, hints: &[Hint]) -> Vec<Arc<Test>> {
    let conjuncts = scan.filter.iter().flat_map(Expr::conjuncts);
    let (mut plain, other): (Vec<_>, Vec<_>) = conjuncts.partition(|conjunct| predicate::is_plain(conjunct));
    plain.sort_by_key(|conjunct| conjunct.contains(&|expr| expr.data_type.is_text()));
    let of_conjuncts = |conjuncts: &[&Expr]| {
        let mut condition = Expr::all(conjuncts.iter().copied().cloned())?;
        let (columns, volatile) = (condition.columns(), condition.is_volatile());
        let predicates = conjuncts.iter().filter_map(|conjunct| predicate::implied(conjunct, scan)).collect();
        condition.renumber(&|column| columns.partition_point(|&other| other < column));
        remember(&mut condition);
        Some(Test { columns, select: Box::new(move |block| matches(&condition, block)), volatile, predicates })
    };
    let of_hint = |Hint { column, filter }: &Hint| {
        let (predicates, filter) = (predicate::within(scan, *column, filter.bounds()), filter.clone());
        Test {
            columns: vec![*column],
            select: Box::new(move |block| filter.select(&block.columns()[0])),
            volatile: false,
            predicates,
        }
    };
    // Each test costs the scan a step, so past a few they are run as one.
    const MOST_TESTS: usize = 32;
    let same_columns = |a: &&Expr, b: &&Expr| a.columns() == b.columns();
    let [plain, other] = [&plain, &other].map(|conjuncts| {
        let (first, rest) = conjuncts.split_at(conjuncts.len().min(MOST_TESTS));
        first.chunk_by(same_columns).chain([rest]).filter_map(of_conjuncts)
    });
    plain.chain(hints.iter().map(of_hint)).chain(other).map(Arc::new).collect()
}

/// Where some rows come from.
struct Origin<'a> {
    scan: &'a Scan,
    group: &'a FileGroup,
    file: &'a DataFile,
}

/// Columns of a file, and how some of the scan's columns are made of them.
struct Reader {
    wanted: Vec<Wanted>,
    projection: Projection,
}

impl Origin<'_> {
    /// A reader of the scan's `columns`, with a stand-in for each `None`.
    fn reader(&self, columns: &[Option<usize>]) -> Result<Reader> {
        let mut wanted = Vec::new();
        let mut make = |column: &Option<usize>| {
            column.map_or(Ok(Expr::null(DataType::Void)), |column| self.column(column, &mut wanted))
        };
        let exprs = columns.iter().map(&mut make).collect::<Result<_>>()?;
        Ok(Reader { projection: Projection::new(exprs, wanted.len()), wanted })
    }

    fn column(&self, column: usize, wanted: &mut Vec<Wanted>) -> Result<Expr> {
        let column = &self.scan.columns[column];
        let data_type = column.field.data_type.clone();
        let (index, paths) = match &column.source {
            ScanField::Data { index, paths } => (*index, paths),
            ScanField::Partition(index) => return Ok(Expr::constant(self.group.partition_values[*index].clone())),
            ScanField::FileName => {
                let name = self.file.name();
                let uri = if name.starts_with('/') { format!("file:{name}") } else { name.to_owned() };
                return Ok(Expr::constant(Column::constant(Value::from(uri.as_str()), &data_type)));
            }
        };
        let Some(stored) = self.group.table.schema().get(index) else { return Ok(Expr::null(data_type)) };
        let read = Expr::column(wanted.len(), stored.data_type.clone());
        if stored.data_type == data_type {
            let fields = paths.iter().map(|path| wanted_path(path)).collect::<Option<Vec<_>>>();
            wanted.push(Wanted { index, fields: fields.filter(|fields| !fields.is_empty()).map(Wanted::union) });
            return Ok(read);
        }
        wanted.push(Wanted::whole(index));
        let cast = hivelet_functions::cast(&stored.data_type, &data_type);
        let cast = cast.map_err(|error| error.in_column(&column.field.name).in_file(self.file.name()))?;
        Ok(Expr { op: Op::Call(Named::new("cast", cast)), args: vec![read], data_type })
    }

    /// Adds the tests to `request`, or finds that no row can pass them.
    fn restrict(&self, mut request: ReadRequest, tests: &[Arc<Test>]) -> Result<Option<ReadRequest>> {
        let mut predicates = Vec::new();
        for test in tests {
            let columns: Vec<_> = test.columns.iter().copied().map(Some).collect();
            let filter = Filter { reader: self.reader(&columns)?, test: test.clone() };
            if filter.columns().is_empty() && !test.volatile {
                if filter.select(&Block::new(Vec::new(), 1))?.value(0) {
                    continue;
                }
                return Ok(None);
            }
            if test.columns.iter().all(|&column| self.is_stored_as_declared(column)) {
                predicates.extend(test.predicates.iter().cloned());
            }
            request = request.filter(Arc::new(filter));
        }
        Ok(Some(if predicates.is_empty() { request } else { request.hint(Predicate::And(predicates)) }))
    }

    fn is_stored_as_declared(&self, column: usize) -> bool {
        let column = &self.scan.columns[column];
        let ScanField::Data { index, .. } = column.source else { return true };
        self.group.table.schema().get(index).is_some_and(|stored| stored.data_type == column.field.data_type)
    }
}

/// The field at the end of `path`, or `None` for the empty path, which wants all.
fn wanted_path(path: &[usize]) -> Option<Wanted> {
    let (&index, rest) = path.split_first()?;
    Some(Wanted { index, fields: wanted_path(rest).map(|inner| vec![inner]) })
}

struct Filter {
    reader: Reader,
    test: Arc<Test>,
}

impl RowFilter for Filter {
    fn columns(&self) -> &[Wanted] {
        &self.reader.wanted
    }

    fn select(&self, block: &Block) -> Result<BooleanBuffer> {
        (self.test.select)(&self.reader.projection.apply(block.clone())?)
    }
}
