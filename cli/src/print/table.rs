//! Rows in aligned columns.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use hivelet_serde::{Block, Result, Schema};

use super::visible::{visible, visible_text};

/// Columns are aligned a page at a time, so that a result of any size can be shown.
const PAGE_ROWS: usize = 1000;
/// Wrapping cells any narrower than this would be harder to read than long lines.
const MIN_COLUMN_WIDTH: usize = 10;

pub struct TablePrinter {
    columns: Schema,
    page: Vec<Vec<String>>,
    has_printed: bool,
}

impl TablePrinter {
    pub fn new(columns: Schema) -> Self {
        Self { columns, page: Vec::new(), has_printed: false }
    }

    pub fn print(&mut self, block: &Block) -> Result<()> {
        for row in block.rows() {
            self.page.push(row.values().map(|value| visible(&value.to_string())).collect());
            if self.page.len() == PAGE_ROWS {
                self.print_page()?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.page.is_empty() && self.has_printed { Ok(()) } else { self.print_page() }
    }

    fn print_page(&mut self) -> Result<()> {
        let mut table = Table::new();
        table.load_preset(presets::UTF8_FULL_CONDENSED).set_style(comfy_table::TableComponent::VerticalLines, '│');
        table.set_header(self.columns.names().map(visible)).add_rows(self.page.drain(..));
        if table.width().is_some_and(|width| usize::from(width) >= (MIN_COLUMN_WIDTH + 3) * self.columns.len()) {
            table.set_content_arrangement(ContentArrangement::Dynamic);
        }
        for (column, _) in
            table.column_iter_mut().zip(self.columns.iter()).filter(|(_, field)| field.data_type.is_numeric())
        {
            column.set_cell_alignment(CellAlignment::Right);
        }
        self.has_printed = true;
        Ok(writeln!(io::stdout(), "{table}")?)
    }
}

/// Prints a block of one column as the lines of a text.
pub fn print_lines(block: &Block) -> Result<()> {
    Ok(block.rows().try_for_each(|row| writeln!(io::stdout(), "{}", visible_text(&row.get(0).to_string())))?)
}
