//! Which values of delimited text and CSV are sure to need no escape or quotes.

use hivelet_serde::{DataType, Printer};

/// The first byte of `separator` must be among the `special` ones, which need care as line ends do.
pub(crate) fn printer(columns: usize, separator: &[u8], special: [u8; 4], null: &[u8]) -> Printer {
    let in_numbers = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.: ".contains(byte);
    let words: [&[u8]; 2] = [b"true", b"false"];
    let mut printer = Printer::separated(columns, separator);
    if special.iter().any(in_numbers) || null.iter().any(u8::is_ascii_digit) || words.contains(&null) {
        printer.is_plain = |data_type| matches!(data_type, DataType::String | DataType::Varchar(_));
    }
    let null_is_plain = null.iter().all(|&byte| byte != separator[0] && byte > b'\r');
    Printer {
        null: null_is_plain.then(|| null.into()),
        ordinary: b'\r' + 1..=u8::MAX,
        special,
        reserved: vec![null.into()],
        ..printer
    }
}
