//! Where a split puts what it reads: records, rows or columns.

use std::mem::take;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::bad_values::{Tally, TallyEntry};
use super::{ReadRequest, Wanted};
use crate::parallel::Emit;
use crate::{
    Block, Column, ColumnBuilder, Error, ErrorKind, Location, Origin, Records, Result, SerDe, Span, StructWriter, guard,
};

/// Buffers that a thread reuses from split to split. They hold whatever the last split left.
#[derive(Default)]
pub struct Buffers {
    /// For the bytes of a file.
    pub input: Vec<u8>,
    /// For what those decompress to.
    pub decoded: Vec<u8>,
    /// For the places of records.
    pub spans: Vec<Span>,
}

/// What a thread keeps between splits.
#[derive(Default)]
pub(crate) struct Workspace {
    /// What `builders` and `serde` were made for.
    request: Option<Arc<ReadRequest>>,
    builders: Vec<ColumnBuilder>,
    serde: Option<Box<dyn SerDe>>,
    buffers: Buffers,
    rows: Vec<u32>,
}

/// Takes what a split reads, and makes blocks of the wanted columns and rows.
///
/// A container hands over [`records`](Self::records). A SerDe, or a container that decodes rows itself, works
/// [`by_row`](Self::by_row) or, to be faster, [`by_column`](Self::by_column).
pub struct BlockWriter<'a> {
    request: &'a ReadRequest,
    workspace: &'a mut Workspace,
    lane: usize,
    emit: Emit<'a>,
    tally: Tally,
    downstream_error: Option<Error>,
}

/// Sets the fields of a row, as a [`StructWriter`] does.
pub struct RowWriter<'a> {
    fields: StructWriter<'a>,
    verdict: Verdict,
}

enum Verdict {
    Keep,
    Skip,
    Reject(Vec<u8>),
}

impl RowWriter<'_> {
    /// Makes no row of this record, as for a comment.
    pub fn skip(&mut self) {
        self.verdict = Verdict::Skip;
    }

    /// Makes a row of NULLs, whatever was written, and counts `record` as malformed.
    pub fn reject(&mut self, record: &[u8]) {
        self.verdict = Verdict::Reject(crate::build::sample(record));
    }
}

impl<'a> Deref for RowWriter<'a> {
    type Target = StructWriter<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.fields
    }
}

impl DerefMut for RowWriter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.fields
    }
}

/// How the reading of a split ended.
pub(crate) struct Outcome {
    pub result: Result<()>,
    /// An error of the query, which is not the file's fault.
    pub downstream_error: Option<Error>,
    pub bad_values: Vec<TallyEntry>,
}

impl Workspace {
    /// Has `read` write a split of the file of `lane`.
    pub fn read(
        &mut self,
        request: &Arc<ReadRequest>,
        lane: usize,
        emit: Emit<'_>,
        read: impl FnOnce(&mut BlockWriter<'_>) -> Result<()>,
    ) -> Outcome {
        if !self.request.as_ref().is_some_and(|last| Arc::ptr_eq(last, request)) {
            self.builders = ColumnBuilder::for_fields(request.table().schema(), Some(request.columns()));
            self.serde = None;
            self.request = Some(request.clone());
        }
        let mut output =
            BlockWriter { request, workspace: self, lane, emit, tally: Tally::default(), downstream_error: None };
        let result = guard::decoding(|| read(&mut output));
        let outcome = Outcome { result, downstream_error: output.downstream_error, bad_values: output.tally.0 };
        if outcome.result.is_err() {
            // The builders may hold half a block.
            *self = Self::default();
        }
        outcome
    }
}

impl<'a> BlockWriter<'a> {
    /// Emits a finished block: this writer's, or one that a plugin has made for the same request.
    pub(crate) fn pass_on(&mut self, block: Block) -> Result<()> {
        self.downstream(|emit| emit(block))
    }

    /// Takes over how a plugin's reading ended, with its places restated.
    pub(crate) fn absorb(&mut self, outcome: Outcome, restate: impl Fn(Location) -> Location) -> Result<()> {
        for entry in outcome.bad_values {
            self.tally.add(TallyEntry { lane: self.lane, location: restate(entry.location), ..entry });
        }
        self.downstream_error = self.downstream_error.take().or(outcome.downstream_error);
        outcome.result.map_err(|error| error.relocate(restate))
    }

    /// What is being read.
    pub fn request(&self) -> &'a ReadRequest {
        self.request
    }

    /// Lends this thread's buffers to `work`.
    pub fn with_buffers<R>(&mut self, work: impl FnOnce(&mut Self, &mut Buffers) -> R) -> R {
        let mut buffers = take(&mut self.workspace.buffers);
        let result = work(self, &mut buffers);
        self.workspace.buffers = buffers;
        result
    }

    /// Has the table's SerDe decode `records`.
    pub fn records(&mut self, records: Records<'_>) -> Result<()> {
        let mut serde = self.workspace.serde.take().map_or_else(|| self.request.table().serde(), Ok)?;
        for range in self.blocks(records.len()) {
            serde.deserialize_block(records.slice(range), self)?;
        }
        self.workspace.serde = Some(serde);
        Ok(())
    }

    /// Calls `decode` for each of `count` rows, in order.
    #[inline]
    pub fn by_row(
        &mut self,
        count: usize,
        origin: Origin<'_>,
        mut decode: impl FnMut(usize, &mut RowWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        let (schema, columns) = (self.request.table().schema(), self.request.columns());
        for range in self.blocks(count) {
            let (origin, mut sources) = (origin.skip(range.start), take(&mut self.workspace.rows));
            sources.clear();
            columns.iter().for_each(|column| self.workspace.builders[column.index].reserve(range.len()));
            for (source, index) in range.enumerate() {
                let fields = StructWriter { schema, fields: &mut self.workspace.builders, row: sources.len() };
                let mut row = RowWriter { fields, verdict: Verdict::Keep };
                decode(index, &mut row).map_err(|error| error.at(origin.locate(source)))?;
                let verdict = row.verdict;
                if matches!(verdict, Verdict::Keep) || self.roll_back(sources.len(), verdict, origin, source) {
                    sources.push(source as u32);
                }
            }
            let mut finished = vec![None; schema.len()];
            for column in columns {
                finished[column.index] = Some(self.finish_column(column.index, &sources, origin));
            }
            self.filter_and_emit(finished, sources, origin, &mut |_, _, _| Ok(()))?;
        }
        Ok(())
    }

    /// Makes a block of `count` rows, which should be at most [`block_rows`](crate::ScanOptions::block_rows).
    ///
    /// `decode` is called once for each of the request's [`columns`](ReadRequest::columns), those of its filters
    /// first. It appends the values of the given rows, which are in rising order, and may be none. A column that it
    /// leaves short ends in NULLs.
    pub fn by_column(
        &mut self,
        count: usize,
        origin: Origin<'_>,
        mut decode: impl FnMut(&Wanted, &[u32], &mut ColumnBuilder) -> Result<()>,
    ) -> Result<()> {
        let mut rows = take(&mut self.workspace.rows);
        rows.clear();
        rows.extend(0..count as u32);
        self.filter_and_emit(vec![None; self.workspace.builders.len()], rows, origin, &mut decode)
    }

    /// Counts `record` as malformed, for a row that [`by_column`](Self::by_column) leaves NULL.
    pub fn reject(&mut self, location: Location, record: &[u8]) {
        self.tally.add(TallyEntry {
            column: None,
            count: 1,
            lane: self.lane,
            location,
            sample: crate::build::sample(record),
        });
    }

    /// Cuts `count` rows into blocks of about equal size, each small enough for [`by_column`](Self::by_column).
    pub fn blocks(&self, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let size = count.div_ceil(count.div_ceil(self.request.options().block_rows).max(1)).max(1);
        (0..count).step_by(size).map(move |start| start..count.min(start.saturating_add(size)))
    }

    /// Forgets what was written into `row`, and says whether it is still a row.
    #[cold]
    fn roll_back(&mut self, row: usize, verdict: Verdict, origin: Origin<'_>, source: usize) -> bool {
        self.request.columns().iter().for_each(|column| self.workspace.builders[column.index].resize(row));
        let Verdict::Reject(sample) = verdict else { return false };
        self.tally.add(TallyEntry { column: None, count: 1, lane: self.lane, location: origin.locate(source), sample });
        true
    }

    fn finish_column(&mut self, index: usize, rows: &[u32], origin: Origin<'_>) -> Column {
        let builder = &mut self.workspace.builders[index];
        if builder.len() != rows.len() {
            builder.resize(rows.len());
        }
        if let Some(rejects) = builder.rejects() {
            let column = Some((index, self.request.table().schema()[index].clone()));
            let (count, location) = (rejects.count as u64, origin.locate(rows[rejects.row] as usize));
            self.tally.add(TallyEntry { column, count, lane: self.lane, location, sample: rejects.sample });
        }
        builder.finish()
    }

    /// Runs the filters in turn, decoding each column when it is first needed, for the rows that are left by then.
    fn filter_and_emit(
        &mut self,
        mut decoded: Vec<Option<Column>>,
        mut rows: Vec<u32>,
        origin: Origin<'_>,
        decode: &mut Decode<'_>,
    ) -> Result<()> {
        let request = self.request;
        for (stage, filter) in request.filters.iter().enumerate() {
            let input = self.gather(filter.columns(), &mut decoded, &rows, origin, decode)?;
            if rows.is_empty() {
                continue;
            }
            let keep = self.downstream(|_| filter.select(&input))?;
            let kept = keep.count_set_bits();
            if kept == rows.len() {
                continue;
            }
            let mut places = crate::bits::set_rows(&keep);
            // Rising rows that end at their count are their own places.
            if rows.last() != Some(&(rows.len() as u32 - 1)) {
                places.iter_mut().for_each(|place| *place = rows[*place as usize]);
            }
            rows = places;
            let later = request.filters[stage + 1..].iter().flat_map(|filter| filter.columns()).chain(&request.output);
            let (indexes, columns): (Vec<_>, Vec<_>) =
                later.filter_map(|column| Some((column.index, decoded[column.index].take()?))).unzip();
            let filtered = Block::new(columns, keep.len()).filter(&keep)?.into_columns();
            indexes.into_iter().zip(filtered).for_each(|(index, column)| decoded[index] = Some(column));
        }
        let block = self.gather(&request.output, &mut decoded, &rows, origin, decode)?;
        drop(decoded);
        self.workspace.rows = rows;
        if block.is_empty() { Ok(()) } else { self.pass_on(block) }
    }

    fn gather(
        &mut self,
        columns: &[Wanted],
        decoded: &mut [Option<Column>],
        rows: &[u32],
        origin: Origin<'_>,
        decode: &mut Decode<'_>,
    ) -> Result<Block> {
        let mut gathered = Vec::with_capacity(columns.len());
        for &Wanted { index, .. } in columns {
            if decoded[index].is_none() {
                let all = self.request.columns();
                let wanted = &all[all.partition_point(|column| column.index < index)];
                let name = &self.request.table().schema()[index].name;
                decode(wanted, rows, &mut self.workspace.builders[index]).map_err(|error| error.in_column(name))?;
                decoded[index] = Some(self.finish_column(index, rows, origin));
            }
            gathered.extend(decoded[index].clone());
        }
        Ok(Block::new(gathered, rows.len()))
    }

    /// Runs the query's own code. Its error is put aside, so that no format wraps it or blames it on the file.
    fn downstream<R>(&mut self, work: impl FnOnce(Emit<'_>) -> Result<R>) -> Result<R> {
        guard::working(|| work(self.emit)).map_err(|error| {
            self.downstream_error.get_or_insert(error);
            Error::new(ErrorKind::Cancelled, "the scan was stopped")
        })
    }
}

type Decode<'a> = dyn FnMut(&Wanted, &[u32], &mut ColumnBuilder) -> Result<()> + 'a;
