//! The library, on files in memory and on disk.

mod as_saved;
mod folders;
mod nested;
mod pairs;
mod structs;

use hivelet_formats::{Input, Output, Reader};

/// The columns as `name type`, and each row with `|` between its values.
#[track_caller]
fn contents(reader: &Reader) -> (String, Vec<String>) {
    let columns: Vec<_> = reader.schema().iter().map(|field| format!("{} {}", field.name, field.data_type)).collect();
    let mut rows = Vec::new();
    for block in reader.blocks().map(Result::unwrap) {
        rows.extend(block.rows().map(|row| row.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|")));
    }
    assert!(!reader.notes().concat().contains("read as NULL"), "{:?}", reader.notes());
    (columns.join(", "), rows)
}

/// Checks what an input reads as, and gives its notes.
#[track_caller]
fn expect(input: Input, columns: &str, rows: &[&str]) -> String {
    let reader = input.open().unwrap();
    let found = contents(&reader);
    assert_eq!((&*found.0, &found.1), (columns, &rows.iter().map(|&row| row.to_owned()).collect::<Vec<_>>()));
    reader.notes().join("\n")
}

fn file(bytes: impl Into<Vec<u8>>) -> Input {
    Input::bytes("data", bytes)
}

#[track_caller]
fn refusal(input: Input) -> String {
    input.open().and_then(|reader| reader.write_to(Output::memory("jsonl"))).unwrap_err().to_string()
}
