//! One set of columns for files that each have their own.

use std::ops::Range;
use std::sync::Arc;

use super::Layout;
use crate::interop::Matching;
use crate::scan::Workspace;
use crate::types::widen::{merge_fields, sources};
use crate::{Block, Cutting, Field, InputFormat, Location, OpenFile, Origin, ReadRequest, Registry, Result};
use crate::{Schema, Split, Splits, Table, TableDef, Wanted};

/// The columns of all layouts, matched by name, each of a type that holds its values in every file.
pub(super) fn columns(layouts: &[Layout]) -> Result<Schema> {
    let mut all = Schema::default();
    for Layout { description, file, .. } in layouts {
        all = merge_fields(&all, &description.table.schema).map_err(|error| error.in_file(file))?;
    }
    Ok(all.iter().map(|field| Field::new(&field.name, field.data_type.without_void())).collect())
}

impl Layout {
    /// The table that reads `columns` from these files, and whether its definition alone would.
    pub(super) fn table_of(&self, columns: &Schema, are_given: bool, registry: &Registry) -> Result<(Table, bool)> {
        let (own, by_name) = (&self.description.table, self.description.by_name);
        let resolve = |schema: Schema| {
            registry.resolve(&TableDef { schema, ..own.clone() }).map_err(|error| error.in_file(&self.file))
        };
        let sources = sources(columns, &own.schema);
        let is_in_place = |(index, source): (usize, &Option<usize>)| source.is_none_or(|source| source == index);
        // Text can be read as any type, but binary cells only as their own.
        let is_text = self.inference.is_some();
        let lines_up = sources.iter().enumerate().all(is_in_place)
            && sources.iter().take(own.schema.len()).all(Option::is_some)
            && (is_text || own.schema.iter().zip(columns.iter()).all(|(a, b)| a.data_type == b.data_type));
        if by_name || lines_up || (are_given && sources.contains(&None)) {
            return Ok((resolve(columns.clone())?, true));
        }
        let mut fields = own.schema.to_vec();
        for (column, source) in columns.iter().zip(&sources).filter(|_| is_text) {
            source.iter().for_each(|&source| fields[source].data_type = column.data_type.clone());
        }
        Ok((resolve(fields.into())?.rearranged(columns), false))
    }
}

impl Table {
    /// A table of `columns`, which takes each from this table's column of the same name. The others are NULL.
    pub fn rearranged(&self, columns: &Schema) -> Self {
        let input = Rearranged { inner: self.clone(), sources: sources(columns, self.schema()) };
        self.altered(columns.clone(), None, Some(Arc::new(input)))
    }
}

/// Reads files whose columns are known by position, as a table that has them in another order.
struct Rearranged {
    inner: Table,
    sources: Vec<Option<usize>>,
}

impl Rearranged {
    fn around(&self, request: &ReadRequest, open: impl FnOnce(&Arc<ReadRequest>) -> Result<Splits>) -> Result<Splits> {
        let present = request.columns().iter().filter_map(|column| Some((column.index, self.sources[column.index]?)));
        let (outer, inner): (Vec<_>, Vec<_>) = present.map(|(outer, inner)| (outer, Wanted::whole(inner))).unzip();
        let inner = Arc::new(ReadRequest::new(self.inner.clone()).select(inner).with_options(request.options()));
        let (splits, outer) = (open(&inner)?, Arc::new(outer));
        Ok(Box::new(splits.map(move |split| {
            let (Split { bytes, memory, read }, inner, outer) = (split?, inner.clone(), outer.clone());
            Ok(Split::new(bytes, move |output| {
                let mut rearrange = |block: Block| {
                    output.by_column(block.len(), Origin::At(Location::Byte(0)), |column, rows, builder| {
                        let Ok(index) = outer.binary_search(&column.index) else { return Ok(()) };
                        Matching::ByName.append(&block.columns()[index].take(&rows.to_vec().into())?, builder)
                    })
                };
                let outcome = Workspace::default().read(&inner, 0, &mut rearrange, read);
                output.absorb(outcome, |place| place)
            })
            .holding(memory))
        })))
    }
}

impl InputFormat for Rearranged {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        self.around(request, |inner| self.inner.input()?.splits(file, inner))
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        self.inner.input()?.cuts(file, &self.inner, cutting)
    }

    fn splits_within(&self, file: OpenFile, request: &Arc<ReadRequest>, part: Range<u64>) -> Result<Splits> {
        self.around(request, |inner| self.inner.input()?.splits_within(file, inner, part))
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        self.inner.input().ok()?.recognizes(file)
    }

    fn locate(&self, file: &OpenFile, _: &Table, location: Location) -> Result<Location> {
        self.inner.input()?.locate(file, &self.inner, location)
    }
}
