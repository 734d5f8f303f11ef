//! Looking at the records of any container, through a scan whose SerDe only looks.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::Survey;
use crate::{
    Block, BlockWriter, Control, DataFile, DataType, Error, Field, Framing, ReadRequest, Records, Result, guard,
};
use crate::{RowWriter, Scan, SerDe, Table, TableDef, parallel};

/// About how much memory waits with each result.
const RESULT_BYTES: usize = 64 << 10;

type Look<T> = Arc<dyn Fn(&TableDef, Records<'_>) -> Result<T> + Send + Sync>;

/// A scan carries only rows. So each result waits here, and its number travels as a row.
struct Tickets<T> {
    issued: AtomicI64,
    waiting: Mutex<HashMap<i64, T>>,
}

struct Looker<T> {
    table: Table,
    framing: Option<Arc<dyn Framing>>,
    look: Look<T>,
    tickets: Arc<Tickets<T>>,
}

impl<T> Clone for Looker<T> {
    fn clone(&self) -> Self {
        let Self { table, framing, look, tickets } = self;
        Self { table: table.clone(), framing: framing.clone(), look: look.clone(), tickets: tickets.clone() }
    }
}

impl<T: Send> SerDe for Looker<T> {
    fn deserialize(&mut self, _: &[u8], _: &mut RowWriter<'_>) -> Result<()> {
        Err(Error::unsupported("this container's columns cannot be inferred; give them with --schema"))
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let result = (self.look)(self.table.definition(), records)?;
        let ticket = self.tickets.issued.fetch_add(1, Relaxed);
        guard::lock(&self.tickets.waiting).insert(ticket, result);
        output.by_column(1, records.origin, |_, _, column| {
            column.push().integer(ticket);
            Ok(())
        })
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        self.framing.clone()
    }
}

/// Has `look` see the records of `files`, and `consume` its results in file order.
fn look_at<T: Send + 'static>(
    files: Vec<(Table, Vec<DataFile>)>,
    (threads, control): (usize, &Control),
    look: Look<T>,
    consume: impl FnMut(T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let tickets = Arc::new(Tickets { issued: AtomicI64::new(0), waiting: Mutex::default() });
    let mut scan = Scan::default();
    scan.count_progress(control.bytes_read.clone());
    for (table, files) in files {
        let (framing, schema) = (table.serde()?.framing(), vec![Field::new("ticket", DataType::BigInt)].into());
        let looker = Looker { table: table.clone(), framing, look: look.clone(), tickets: tickets.clone() };
        control.expect(files.iter().map(DataFile::size).sum());
        scan.add(files, ReadRequest::new(table.altered(schema, Some(Box::new(looker)), None)));
    }
    let redeem = |(): &mut (), block: Block, _, offer: &mut dyn FnMut(T, usize) -> Result<()>| {
        control.check()?;
        let ticket = block.row(0).get(0).as_i64().unwrap_or_default();
        let result = guard::lock(&tickets.waiting).remove(&ticket);
        result.map_or(Ok(()), |result| offer(result, RESULT_BYTES))
    };
    parallel::ordered(&scan, threads, || (), redeem, consume)
}

/// The first records of `file` as lines, about `bytes` of them, and whether those are all.
pub(crate) fn first_lines(table: Table, file: &DataFile, bytes: usize) -> Result<(Vec<u8>, bool)> {
    let lines = |_: &TableDef, records: Records<'_>| {
        Ok((0..records.len()).flat_map(|index| [records.get(index), b"\n"]).collect::<Vec<_>>().concat())
    };
    let mut text = Vec::new();
    look_at(vec![(table, vec![file.clone()])], (1, &Control::default()), Arc::new(lines), |more: Vec<u8>| {
        text.extend(more);
        Ok(if text.len() < bytes { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    let is_whole = text.len() < bytes;
    Ok((text, is_whole))
}

/// What `inference` sees in `files`, or in their first `limit` rows.
pub(crate) fn survey(
    inference: Arc<dyn super::Inference>,
    files: Vec<(Table, Vec<DataFile>)>,
    limit: Option<u64>,
    (threads, control): (usize, &Control),
) -> Result<Survey> {
    let (mut all, seen) = (Survey::default(), AtomicU64::new(0));
    let look = move |table: &TableDef, records: Records<'_>| {
        let (mut survey, mut from) = (Survey::default(), 0);
        let wanted = limit.map_or(u64::MAX, |limit| limit.saturating_sub(seen.load(Relaxed)));
        while from < records.len() && survey.rows < wanted {
            let count = (wanted - survey.rows).min((records.len() - from) as u64) as usize;
            inference.survey(table, records.slice(from..from + count), &mut survey)?;
            from += count;
        }
        seen.fetch_add(survey.rows, Relaxed);
        Ok(survey)
    };
    // Rows are counted as they come, so one thread must see them in order.
    let threads = if limit.is_some() { 1 } else { threads };
    look_at(files, (threads, control), Arc::new(look), |part| {
        all.merge(part);
        Ok(if limit.is_some_and(|limit| all.rows >= limit) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(all)
}
