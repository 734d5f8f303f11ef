//! Nested values in a CSV field, as JSON. The form that Hive prints, with bare keys, is read too.

use std::borrow::Cow;

use hivelet_serde::{DataType, Error, Result, Slot, Value, scalar};

use crate::scalars::Scalars;

/// Appends `value` as JSON. A union is an object whose one key is its tag.
pub(super) fn write(scalars: &Scalars, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Array(items) => write_all(scalars, b"[]", items.iter().map(|item| (None, item)), out)?,
        Value::Map(map) => write_all(scalars, b"{}", map.iter().map(|(key, value)| (Some(key), value)), out)?,
        Value::Struct(values) => {
            write_all(scalars, b"{}", values.fields().names().map(|name| Some(name.into())).zip(values.iter()), out)?;
        }
        Value::Union(union) => write_all(scalars, b"{}", [(Some(Value::Int(union.tag() as i32)), union.value())], out)?,
        Value::Float(number) if !number.is_finite() => write_string(scalars, value, out),
        Value::Double(number) if !number.is_finite() => write_string(scalars, value, out),
        Value::String(_) | Value::Char(_) | Value::Binary(_) | Value::Date(_) | Value::Timestamp(_) => {
            write_string(scalars, value, out);
        }
        _ => value.write_text(out),
    }
    Ok(())
}

fn write_all<'v>(
    scalars: &Scalars,
    brackets: &[u8; 2],
    members: impl IntoIterator<Item = (Option<Value<'v>>, Value<'v>)>,
    out: &mut Vec<u8>,
) -> Result<()> {
    out.push(brackets[0]);
    for (index, (key, value)) in members.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        match key {
            Some(Value::Null) => return Err(Error::unrepresentable("CSV cannot hold a map key that is NULL")),
            Some(key) => {
                write_string(scalars, key, out);
                out.push(b':');
            }
            None => {}
        }
        write(scalars, value, out)?;
    }
    out.push(brackets[1]);
    Ok(())
}

/// Bytes that are not UTF-8 stay as they are, so that they read back.
fn write_string(scalars: &Scalars, value: Value<'_>, out: &mut Vec<u8>) {
    out.push(b'"');
    let start = out.len();
    scalars.write(value, out);
    if out[start..].iter().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        scalar::write_escaped(&out.split_off(start), out);
    }
    out.push(b'"');
}

/// Reads `text` into a slot of a nested type. Text that is not JSON of that shape is rejected whole.
pub(super) fn read(scalars: &Scalars, text: &[u8], slot: Slot<'_>) {
    let mut reader = Reader { scalars, rest: text };
    if !text.is_empty() {
        slot.write_or_reject(text, |slot| reader.value(Some(slot)).is_some() && reader.rest.trim_ascii().is_empty());
    }
}

struct Reader<'a> {
    scalars: &'a Scalars,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Takes `byte` if it comes next.
    fn take(&mut self, byte: u8) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// Reads a value, or passes over it if nobody wants it. It recurses no deeper than the slot's type.
    fn value(&mut self, slot: Option<Slot<'_>>) -> Option<()> {
        let Some(slot) = slot else { return self.skip() };
        match slot.data_type() {
            DataType::Array(_) if self.take(b'[') => {
                let mut items = slot.array();
                self.members(b']', |reader| reader.value(Some(items.push())))
            }
            DataType::Map(..) if self.take(b'{') => {
                let mut map = slot.map();
                self.members(b'}', |reader| {
                    let key = reader.key()?;
                    let scalars = reader.scalars;
                    reader.value(key.and_then(|key| map.insert(|slot| scalars.read(&key, slot))))
                })
            }
            DataType::Struct(_) if self.take(b'{') => {
                let mut fields = slot.fields();
                self.members(b'}', |reader| {
                    let name = reader.key()??;
                    reader.value(fields.named(&name))
                })
            }
            DataType::Union(alternatives) if self.take(b'{') => {
                let tag = usize::try_from(scalar::parse_integer(&self.key()??)?).ok()?;
                self.value(Some((tag < alternatives.len()).then(|| slot.alternative(tag))?))?;
                self.take(b'}').then_some(())
            }
            data_type => match self.primitive()? {
                Some(_) if data_type.is_nested() => None,
                Some(text) => {
                    self.scalars.read(&text, slot);
                    Some(())
                }
                None => Some(()),
            },
        }
    }

    fn members(&mut self, closer: u8, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.take(closer) {
            return Some(());
        }
        loop {
            member(self)?;
            if !self.take(b',') {
                return self.take(closer).then_some(());
            }
        }
    }

    fn skip(&mut self) -> Option<()> {
        let mut depth = 0usize;
        loop {
            if self.take(b'[') || self.take(b'{') {
                depth += 1;
            } else if depth > 0 && (self.take(b']') || self.take(b'}')) {
                depth -= 1;
            } else if depth == 0 || !(self.take(b',') || self.take(b':')) {
                self.primitive()?;
            }
            if depth == 0 {
                return Some(());
            }
        }
    }

    fn key(&mut self) -> Option<Option<Cow<'a, [u8]>>> {
        self.primitive().filter(|_| self.take(b':'))
    }

    /// The text of a string or a bare word, or `Some(None)` for `null`.
    fn primitive(&mut self) -> Option<Option<Cow<'a, [u8]>>> {
        if self.take(b'"') {
            return self.string().map(Some);
        }
        let len =
            self.rest.iter().take_while(|byte| !b",:[]{}\"".contains(byte) && !byte.is_ascii_whitespace()).count();
        let word = self.rest.split_off(..len)?;
        (len > 0).then(|| (word != b"null").then_some(word.into()))
    }

    /// Reads what follows an opening quote.
    fn string(&mut self) -> Option<Cow<'a, [u8]>> {
        let mut text = Vec::new();
        loop {
            let plain = self.rest.split_off(..memchr::memchr2(b'"', b'\\', self.rest)?)?;
            if self.rest.split_off_first()? == &b'"' {
                return Some(if text.is_empty() { plain.into() } else { [&text, plain].concat().into() });
            }
            text.extend_from_slice(plain);
            match *self.rest.split_off_first()? {
                b'b' => text.push(8),
                b'f' => text.push(12),
                b'n' => text.push(b'\n'),
                b'r' => text.push(b'\r'),
                b't' => text.push(b'\t'),
                b'u' => {
                    let mut units = vec![self.code_unit()?];
                    while let Some(rest) = self.rest.strip_prefix(br"\u") {
                        self.rest = rest;
                        units.push(self.code_unit()?);
                    }
                    text.extend(String::from_utf16_lossy(&units).bytes());
                }
                other => text.push(other),
            }
        }
    }

    fn code_unit(&mut self) -> Option<u16> {
        u16::from_str_radix(str::from_utf8(self.rest.split_off(..4)?).ok()?, 16).ok()
    }
}
