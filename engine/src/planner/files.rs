//! Gives each scan its files: those of the partitions that its filter allows.

use hivelet_parser::ast::Sample;
use hivelet_serde::{Block, Error, Result, Value};

use super::optimize::implied;
use super::{Planner, Table};
use crate::execution::evaluate;
use crate::plan::{Expr, FileGroup, JoinKind, Plan, Scan};

/// What a scan reads.
pub(super) struct ScanSource<'a> {
    pub table: Table<'a>,
    pub sample: Option<Sample>,
}

impl Planner<'_> {
    /// Fills in the files of every scan, and makes the checks of strict mode that need filters to be in place.
    pub(super) fn list_files(&self, plan: &mut Plan) -> Result<()> {
        match plan {
            Plan::Scan(scan) => self.list(scan),
            Plan::Join(left, right, join)
                if join.kind == JoinKind::Inner
                    && join.condition.is_none()
                    && [&left, &right].iter().all(|side| !side.is_one_aggregate_row())
                    && self.is_strict(&["cartesian.product"]) =>
            {
                Err(Error::invalid("in strict mode, a join needs a condition: Cartesian products are disabled"))
            }
            _ => plan.inputs_mut().into_iter().try_for_each(|input| self.list_files(input)),
        }
    }

    fn list(&self, scan: &mut Scan) -> Result<()> {
        let ScanSource { table, sample } = &self.scans.borrow()[&scan.table];
        let keys = table.columns.len()..table.columns.len() + table.partition_columns.len();
        let mut wanted = None;
        if !keys.is_empty() {
            wanted = scan.filter.as_ref().and_then(|filter| implied(filter, &keys));
            if wanted.is_none() && self.is_strict(&["large.query", "no.partition.filter"]) {
                return Err(Error::invalid(format!(
                    "in strict mode, {} needs a filter on a partition column",
                    scan.table
                )));
            }
            let conditions = scan.filter.take().into_iter().flat_map(Expr::into_conjuncts);
            scan.filter = Expr::all(conditions.filter(|condition| !condition.reads_only(&keys)));
        }
        let wanted = wanted.map(|wanted| wanted.renumbered(|column| column - keys.start));
        scan.groups = (table.files)(&|partitions: &Block| {
            let verdicts = wanted.as_ref().map(|wanted| evaluate(wanted, partitions)).transpose()?;
            let is_wanted = |&row: &usize| verdicts.as_ref().is_none_or(|all| all.value(row) == Value::Boolean(true));
            Ok((0..partitions.len()).filter(is_wanted).collect())
        })?;
        let total = || scan.groups.iter().flat_map(|group| &group.files).map(|file| file.size()).sum::<u64>();
        match *sample {
            Some(Sample::Percent(percent)) => {
                let bytes = (total() as f64 * percent / 100.0).ceil() as u64;
                keep_first(&mut scan.groups, bytes);
            }
            Some(Sample::Bytes(bytes)) => keep_first(&mut scan.groups, bytes),
            _ => {}
        }
        Ok(())
    }
}

/// Keeps whole files until they hold at least `bytes`.
fn keep_first(groups: &mut [FileGroup], mut bytes: u64) {
    for group in groups {
        group.files.retain(|file| {
            let wanted = bytes > 0;
            bytes = bytes.saturating_sub(file.size());
            wanted
        });
    }
}
