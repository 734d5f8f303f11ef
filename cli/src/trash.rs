//! `hivelet trash`.

use hivelet_engine::TrashEntry;
use hivelet_serde::{Block, Column, Registry, Result, Schema, Value};

use crate::arguments::{Arguments, TrashAction};
use crate::console::say;
use crate::print::{Printer, Style};

pub fn run(action: Option<&TrashAction>, arguments: &Arguments, registry: Registry) -> Result<()> {
    let style = Style::choose(arguments.to.as_deref(), &registry)?;
    let mut session = crate::sql::session(arguments, registry)?;
    match action {
        None | Some(TrashAction::List) => list(&session.trash()?, &style),
        Some(TrashAction::Restore { id }) => session.restore(*id),
        Some(TrashAction::Empty) => session.empty_trash().map(|count| say(format_args!("entries deleted: {count}"))),
    }
}

fn list(entries: &[TrashEntry], style: &Style) -> Result<()> {
    let schema: Schema = "id BIGINT, time TIMESTAMP, bytes BIGINT, statement STRING, folder STRING".parse()?;
    let rows: Vec<_> = entries.iter().map(cells).collect();
    let columns = schema
        .iter()
        .enumerate()
        .map(|(index, field)| Column::collect(&field.data_type, rows.iter().map(|row| row[index])));
    let mut printer = Printer::new(style, &schema, false)?;
    printer.print(Block::new(columns.collect(), rows.len()))?;
    printer.finish()
}

fn cells(entry: &TrashEntry) -> [Value<'_>; 5] {
    let (id, size, folder) = (entry.id as i64, entry.size as i64, entry.folder.as_os_str().as_encoded_bytes());
    [id.into(), entry.time.into(), size.into(), entry.statement.as_str().into(), Value::String(folder)]
}
