//! Reading a part of a file, so that several processes can share a large one.

use std::ops::Range;
use std::sync::Arc;

use crate::{Cutting, DataFile, InputFormat, Location, OpenFile, ReadRequest, Result, Splits, Table, guard};

impl Table {
    /// The [parts](Self::part) of `file`, which between them hold each of its rows once, in order.
    pub fn parts_of(&self, file: &DataFile, cutting: Cutting) -> Result<Vec<Range<u64>>> {
        let mut edges = vec![0];
        if file.size() > cutting.bytes {
            let cuts = guard::decoding(|| self.input()?.cuts(&file.open()?, self, cutting));
            edges.extend(cuts.map_err(|error| error.in_file(file.name()))?);
        }
        edges.push(u64::MAX);
        Ok(edges.windows(2).map(|pair| pair[0]..pair[1]).collect())
    }

    /// This table, reading only one of the parts that [`parts_of`](Self::parts_of) gave for a file.
    pub fn part(&self, part: Range<u64>) -> Self {
        self.altered(self.schema().clone(), self.serde().ok(), Some(Arc::new(Part { whole: self.clone(), part })))
    }
}

struct Part {
    whole: Table,
    part: Range<u64>,
}

impl InputFormat for Part {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        self.whole.input()?.splits_within(file, request, self.part.clone())
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        self.whole.input().ok()?.recognizes(file)
    }

    fn locate(&self, file: &OpenFile, _: &Table, location: Location) -> Result<Location> {
        self.whole.input()?.locate(file, &self.whole, location)
    }
}
