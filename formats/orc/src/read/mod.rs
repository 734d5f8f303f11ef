//! Reading ORC files.
//!
//! The row index cuts each stripe into splits, so that a file of one stripe still keeps all cores busy.

mod column;
mod decimals;
mod input;
mod picks;
mod plan;
mod runs;
mod splits;
mod statistics;
mod strings;
mod stripe;
mod tail;

use std::ops::Range;
use std::sync::Arc;

use hivelet_serde::{
    Cutting, Description, Error, InputFormat, OpenFile, ReadRequest, Registry, Result, Split, Splits, Table,
};
use plan::Plan;
use prost::Message;
use splits::StripeSplits;
use stripe::Stripe;
use tail::Tail;

use crate::compression::Codec;
use crate::proto::{ColumnStatistics, Metadata, StripeInformation, StripeStatistics};
use crate::{Orc, SERDE};

/// About how many bytes of wide rows make a block.
const BLOCK_BYTES: usize = 4 << 20;

impl InputFormat for Orc {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        self.splits_within(file, request, 0..u64::MAX)
    }

    fn splits_within(&self, file: OpenFile, request: &Arc<ReadRequest>, part: Range<u64>) -> Result<Splits> {
        let tail = Tail::read(file)?;
        // A file with no rows may have no columns either.
        if tail.footer.stripes.is_empty() {
            return Ok(Box::new(std::iter::empty()));
        }
        let footer_of = |place: &StripeInformation| {
            let start = place.offset() + place.index_length() + place.data_length();
            start..start + place.footer_length()
        };
        let own = Cutting::pieces(&tail.source.file, tail.footer.stripes.len(), part);
        tail.source.file.will_read(tail.footer.stripes[own.clone()].iter().map(footer_of));
        let scan = Arc::new(FileScan::new(tail, request.clone())?);
        let metadata = if request.predicate().is_some() { scan.tail.metadata()? } else { Metadata::default() };
        let statistics = Some(metadata.stripes).filter(|all| all.len() == scan.tail.footer.stripes.len());
        let (mut statistics, stripes) = (statistics.into_iter().flatten().skip(own.start), &scan.tail.footer.stripes);
        let mut rows: u64 = stripes[..own.start].iter().map(StripeInformation::number_of_rows).sum();
        Ok(Box::new(Vec::from(&stripes[own]).into_iter().flat_map(move |place| {
            rows += place.number_of_rows();
            let splits = scan.splits(&place, rows - place.number_of_rows(), &statistics.next().unwrap_or_default());
            splits.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        })))
    }

    fn names_columns(&self) -> bool {
        true
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        Ok(cutting.evenly(file))
    }

    fn own_serdes(&self) -> &[&str] {
        &[SERDE]
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        Some(tail::postscript(file).is_ok_and(|found| found.is_some()))
    }

    fn describe(&self, file: &OpenFile, registry: &Registry) -> Result<Option<Description>> {
        let tail = Tail::read(file.clone())?;
        Ok(Some(Description {
            table: registry.stored_as("orc", tail.root.columns().0)?,
            codec: (tail.source.codec != Codec::None).then(|| tail.source.codec.name().to_owned()),
            rows: Some(tail.footer.stripes.iter().map(StripeInformation::number_of_rows).sum()),
            by_name: true,
            notes: Vec::new(),
        }))
    }
}

/// What all splits of a file have in common.
struct FileScan {
    tail: Tail,
    request: Arc<ReadRequest>,
    plan: Plan,
    /// The mean size of what is decoded of a row, by the file's statistics.
    row_bytes: usize,
}

impl FileScan {
    fn new(tail: Tail, request: Arc<ReadRequest>) -> Result<Self> {
        let plan = Plan::new(&tail.root, &request)?;
        if plan.nodes().any(|node| tail.is_encrypted(node.id)) {
            return Err(Error::unsupported("the query needs a column that is encrypted in this file"));
        }
        let size = |known: ColumnStatistics| {
            let text = known.strings.as_ref().and_then(|of| of.sum).or(known.binaries.as_ref().and_then(|of| of.sum));
            known.number_of_values().saturating_mul(16).saturating_add(text.unwrap_or(0).unsigned_abs())
        };
        let sizes = plan.nodes().filter_map(|node| column_statistics(&tail.footer.statistics, node.id)).map(size);
        let row_bytes = (sizes.fold(0, u64::saturating_add) / tail.footer.number_of_rows().max(1)) as usize;
        let row_bytes = row_bytes.max(16 * plan.nodes().count());
        Ok(Self { tail, request, plan, row_bytes })
    }

    /// How many rows make a block, in a stripe that has `stored_bytes` for each.
    fn block_rows(&self, stored_bytes: usize) -> usize {
        (BLOCK_BYTES / self.row_bytes.max(stored_bytes)).clamp(1, self.request.options().block_rows)
    }

    fn splits(self: &Arc<Self>, place: &StripeInformation, first_row: u64, statistics: &[u8]) -> Result<Splits> {
        let bytes = place.index_length() + place.data_length() + place.footer_length();
        let known = StripeStatistics::decode(statistics).unwrap_or_default();
        let may_match = |in_utc| self.may_match(in_utc, |id| column_statistics(&known.columns, id));
        if place.number_of_rows() > 0 && may_match(false) {
            let stripe = Stripe::open(self.clone(), place, first_row)?;
            if may_match(stripe.is_in_utc()) {
                return Ok(Box::new(StripeSplits::new(stripe, bytes)?.map(Ok)));
            }
        }
        Ok(Box::new(std::iter::once(Ok(Split::new(bytes, |_| Ok(()))))))
    }
}

fn column_statistics(encoded: &[Vec<u8>], id: usize) -> Option<ColumnStatistics> {
    ColumnStatistics::decode(&encoded.get(id)?[..]).ok()
}
