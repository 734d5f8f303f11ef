//! `STORED AS LOGFMT`: lines such as `level=warn msg="disk \"a\" is full" retry`.

use hivelet_serde::infer::{Inference, Spelling, Survey};
use hivelet_serde::{Error, Format, Records, Registry, Result, Row, RowWriter, Schema, SerDe, SerDeSetup, TableDef};

hivelet_serde::export_plugin!(register);

/// Adds the SerDe `logfmt` and the format `LOGFMT`.
pub fn register(registry: &mut Registry) {
    registry.add_serde(&["logfmt"], Logfmt::new);
    registry.add_inference(&["logfmt"], Keys);
    registry.add_format(Format::new("LOGFMT", "logfmt").extension("logfmt").about("lines of key=value pairs"));
}

#[derive(Clone)]
struct Logfmt {
    columns: Schema,
    buffer: Vec<u8>,
}

impl Logfmt {
    fn new(setup: SerDeSetup<'_>) -> Result<Self> {
        match setup.schema.iter().find(|column| column.data_type.is_nested() || !column.name.bytes().all(is_plain)) {
            Some(column) => {
                Err(Error::invalid("logfmt needs a plain name and a primitive type").in_column(&column.name))
            }
            None => Ok(Self { columns: setup.schema.clone(), buffer: Vec::new() }),
        }
    }
}

impl SerDe for Logfmt {
    fn deserialize(&mut self, line: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        pairs(line, &mut self.buffer, |key, value| row.named(key).into_iter().for_each(|slot| slot.text(value)))
    }

    fn serialize(&mut self, row: Row<'_>, line: &mut Vec<u8>) -> Result<()> {
        for (index, (key, value)) in
            self.columns.names().zip(row.values()).filter(|(_, value)| !value.is_null()).enumerate()
        {
            line.extend((index > 0).then_some(b' ').into_iter().chain(key.bytes()).chain([b'=']));
            self.buffer.clear();
            value.write_field(&mut self.buffer);
            if self.buffer.iter().copied().all(is_plain) {
                line.extend(&self.buffer)
            } else {
                quote(&self.buffer, line)
            }
        }
        Ok(())
    }
}

/// Lets `hivelet cat app.logfmt` find a column for each key.
struct Keys;

impl Inference for Keys {
    fn survey(&self, _: &TableDef, lines: Records<'_>, survey: &mut Survey) -> Result<()> {
        let mut buffer = Vec::new();
        (0..lines.len()).try_for_each(|index| {
            let row = survey.row();
            pairs(lines.get(index), &mut buffer, |key, value| row.field(key).value(value, Spelling::Hive))
        })
    }
}

/// A bare key is `true`. Of a repeated key, the row keeps the last value.
fn pairs(mut line: &[u8], buffer: &mut Vec<u8>, mut each: impl FnMut(&[u8], &[u8])) -> Result<()> {
    while !line.is_empty() {
        let key = take_until(&mut line, |byte| byte == b'=' || byte <= b' ');
        let value = if line.split_off_first() != Some(&b'=') {
            b"true"
        } else if line.starts_with(b"\"") {
            unquote(&mut line, buffer)?
        } else {
            take_until(&mut line, |byte| byte <= b' ')
        };
        if !key.is_empty() {
            each(key, value);
        }
    }
    Ok(())
}

fn is_plain(byte: u8) -> bool {
    byte > b' ' && byte != b'=' && byte != b'"'
}

fn take_until<'a>(line: &mut &'a [u8], ends: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *line) = line.split_at(line.iter().position(|&byte| ends(byte)).unwrap_or(line.len()));
    taken
}

/// Takes a quoted value, whose escapes are JSON's. Any other backslash stands for itself.
fn unquote<'a>(line: &mut &[u8], text: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    text.clear();
    *line = &line[1..];
    loop {
        text.extend(take_until(line, |byte| byte == b'"' || byte == b'\\'));
        if let Some(character) = take_unicode(line) {
            text.extend(character.encode_utf8(&mut [0; 4]).bytes());
            continue;
        }
        let byte;
        (byte, *line) = match *line {
            [] => return Err(Error::malformed("a quote is never closed")),
            [b'"', rest @ ..] => {
                *line = rest;
                return Ok(text);
            }
            [_, b'n', rest @ ..] => (b'\n', rest),
            [_, b'r', rest @ ..] => (b'\r', rest),
            [_, b't', rest @ ..] => (b'\t', rest),
            [_, b'b', rest @ ..] => (0x08, rest),
            [_, b'f', rest @ ..] => (0x0c, rest),
            [_, byte @ (b'"' | b'\\' | b'/'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        text.push(byte);
    }
}

/// Takes `\u00e9`, or a pair such as `\ud83d\ude00`.
fn take_unicode(line: &mut &[u8]) -> Option<char> {
    let unit = |escape: &[u8]| u16::from_str_radix(str::from_utf8(escape.strip_prefix(br"\u")?).ok()?, 16).ok();
    let character = char::decode_utf16(line.chunks_exact(6).map_while(unit)).next()?.ok()?;
    *line = &line[6 * character.len_utf16()..];
    Some(character)
}

fn quote(text: &[u8], line: &mut Vec<u8>) {
    line.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => line.extend(byte.escape_ascii()),
            ..b' ' => line.extend(format!(r"\u{byte:04x}").bytes()),
            _ => line.push(byte),
        }
    }
    line.push(b'"');
}
