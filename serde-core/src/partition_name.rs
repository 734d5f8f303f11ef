//! Partition names, such as `day=2024-01-31/shift=07%3A30`, which are also their folders' paths.

use std::fmt::Write;

use crate::{Error, Result, Value};

/// Stands for NULL and the empty string.
pub const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The name of the partition with these values.
pub fn join<'a>(keys: impl IntoIterator<Item = &'a str>, values: &[Option<String>]) -> String {
    let mut name = String::new();
    for (key, value) in keys.into_iter().zip(values) {
        if !name.is_empty() {
            name.push('/');
        }
        let start = name.len();
        escape(key, &mut name);
        name.push('=');
        escape(value.as_deref().filter(|value| !value.is_empty()).unwrap_or(NULL_VALUE), &mut name);
        // A leading dot, or an end such as `_$folder$`, would hide the folder from readers.
        if !crate::is_data_name(&name.as_bytes()[start..]) {
            let shown = name.split_off(start).replace('.', "%2E").replace('$', "%24");
            name += &shown;
        }
    }
    name
}

/// The values in a partition's name.
pub fn values(name: &str) -> impl Iterator<Item = Option<String>> {
    name.split('/').map(|part| split(part).and_then(|(_, value)| value))
}

/// The key and value in one folder's name, if it has that form.
pub fn split(part: &str) -> Option<(String, Option<String>)> {
    let (key, value) = part.split_once('=')?;
    Some((unescape(key), value_of(unescape(value))))
}

/// `text`, unless it stands for NULL.
pub fn value_of(text: String) -> Option<String> {
    (text != NULL_VALUE).then_some(text)
}

/// How a value is written in a partition's name.
pub fn value_text(value: Value<'_>) -> Result<Option<String>> {
    let mut text = Vec::new();
    match value {
        Value::Null => return Ok(None),
        Value::Decimal(number) => number.normalize().write_text(&mut text),
        Value::String(bytes) | Value::Binary(bytes) => text.extend(bytes),
        other => other.write_text(&mut text),
    }
    let text = String::from_utf8(text).map_err(|_| Error::unrepresentable("a partition's value must be UTF-8"))?;
    Ok(value_of(text))
}

fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            let _ = write!(out, "%{:02X}", c as u8);
        } else {
            out.push(c);
        }
    }
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code) => out.extend([char::from(code)].into_iter().chain(piece[2..].chars())),
            None => out.extend(['%'].into_iter().chain(piece.chars())),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_is_one_folder_and_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let value: String = (0..random.usize(1..8))
                .map(|_| random.choice("./%2F=\0\né".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let name = join(["../k"], &[Some(value.clone())]);
            assert!(!name.contains(['/', '\0', '\n']), "{name}");
            assert_eq!(values(&name).collect::<Vec<_>>(), [Some(value)]);
        }
    }
}
