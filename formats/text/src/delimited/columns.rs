//! Reading a column of fields at once. Nested values are cut a level at a time, so their parts make columns too.

use fearless_simd::{Level, Simd, dispatch};
use hivelet_serde::{ColumnBuilder, DataType, Slot, Span};

use super::FieldSyntax;
use super::splitters::{Escaped, Plain};
use crate::masks::{Escapes, Marker, Window};

/// Some nested values, cut at one separator.
struct Parts {
    /// How many parts each value has, or `None` for NULL.
    sizes: Vec<Option<u32>>,
    spans: Vec<Span>,
}

impl FieldSyntax {
    /// Appends the `rows` of a column whose texts lie at `cells` in `bytes`. A span that ends before it starts is NULL.
    pub fn read_column(&self, bytes: &[u8], cells: &[Span], rows: &[u32], builder: &mut ColumnBuilder) {
        self.read_rows(1, bytes, cells, rows, builder);
    }

    fn read_all(&self, level: usize, bytes: &[u8], cells: &[Span], builder: &mut ColumnBuilder) {
        self.read_rows(level, bytes, cells, &Vec::from_iter(0..cells.len() as u32), builder);
    }

    fn read_rows(&self, level: usize, bytes: &[u8], cells: &[Span], rows: &[u32], builder: &mut ColumnBuilder) {
        let cut = |is_list| self.cut(level, bytes, rows.iter().map(|&row| cells[row as usize]), is_list);
        match builder.data_type() {
            DataType::Array(_) => {
                let Parts { sizes, spans } = cut(true);
                return self.read_all(level + 1, bytes, &spans, &mut builder.extend_nested(&sizes)[0]);
            }
            DataType::Struct(_) => return self.read_structs(level, bytes, &cut(false), builder),
            _ => {}
        }
        if matches!(builder.data_type(), DataType::Map(..)) && self.read_maps(level, bytes, &cut(true), builder) {
            return;
        }
        let read = &mut |row: u32, slot: Slot<'_>| {
            if let Some(text) = bytes.get(cells[row as usize].range()) {
                self.read_at(level, text, slot);
            }
        };
        let (null, defers) = (Some(&self.null[..]), self.scalars.defers_to_core(builder.data_type()));
        if defers && self.escape.is_none() {
            return builder.extend_fields(bytes, null, rows, |row| Some(cells[row as usize]), read);
        }
        let has_escape =
            |cell: &Span| bytes.get(cell.range()).zip(self.escape).is_some_and(|(text, e)| text.contains(&e));
        let plain = |row: u32| Some(cells[row as usize]).filter(|cell| defers && !has_escape(cell));
        builder.extend_fields(bytes, null, rows, plain, read);
    }

    fn read_structs(&self, level: usize, bytes: &[u8], parts: &Parts, builder: &mut ColumnBuilder) {
        let fields = builder.extend_nested(&parts.sizes).iter_mut().enumerate();
        for (index, field) in fields.filter(|(_, field)| field.is_wanted()) {
            let mut rest = &parts.spans[..];
            let cell = |size: &Option<u32>| rest.split_off(..size.unwrap_or(0) as usize)?.get(index).copied();
            let cells: Vec<_> = parts.sizes.iter().map(cell).map(|cell| cell.unwrap_or(Span::NULL)).collect();
            self.read_all(level + 1, bytes, &cells, field);
        }
    }

    /// Appends nothing and gives false if some entry would have to be dropped.
    fn read_maps(&self, level: usize, bytes: &[u8], entries: &Parts, builder: &mut ColumnBuilder) -> bool {
        let halve = |&entry: &Span| {
            let at = self.find(&bytes[entry.range()], self.separators[level + 1]);
            let end = at.map_or(entry.end, |at| entry.start + at as u32);
            (Span { end, ..entry }, Span { start: end + 1, ..entry })
        };
        let (keys, values): (Vec<_>, Vec<_>) = entries.spans.iter().map(halve).unzip();
        let builder = builder.extend_maps(&entries.sizes, |builder| self.read_all(level + 2, bytes, &keys, builder));
        builder.map(|builder| self.read_all(level + 2, bytes, &values, builder)).is_some()
    }

    /// With `is_list`, empty text has no parts.
    fn cut(&self, level: usize, bytes: &[u8], cells: impl Iterator<Item = Span>, is_list: bool) -> Parts {
        let separator = self.separators[level];
        dispatch!(Level::new(), simd => match self.escape {
            None => self.cut_at(simd, Plain(separator), bytes, cells, is_list),
            Some(escape) => self.cut_at(simd, Escaped(separator, Escapes::new(escape)), bytes, cells, is_list),
        })
    }

    #[inline(always)]
    fn cut_at<S: Simd>(
        &self,
        simd: S,
        fresh: impl Marker,
        bytes: &[u8],
        cells: impl Iterator<Item = Span>,
        is_list: bool,
    ) -> Parts {
        let count = cells.size_hint().0;
        let (mut sizes, mut spans) = (Vec::with_capacity(count), Vec::with_capacity(4 * count));
        for cell in cells {
            if bytes.get(cell.range()).is_none_or(|text| self.is_null(text)) {
                sizes.push(None);
                continue;
            }
            let (mut marker, mut start, before) = (fresh, cell.start, spans.len());
            for at in cell.range().step_by(64) {
                let mut marks = marker.mark(Window::new(simd, bytes, at, cell.end as usize));
                while marks != 0 {
                    let end = at as u32 + marks.trailing_zeros();
                    spans.push(Span { start, end });
                    (start, marks) = (end + 1, marks & (marks - 1));
                }
            }
            if !is_list || cell.start < cell.end {
                spans.push(Span { start, end: cell.end });
            }
            sizes.push(Some((spans.len() - before) as u32));
        }
        Parts { sizes, spans }
    }
}
