//! Java's replacement strings.

use super::{Captures, Regex};
use crate::{Error, Result};

/// What replaces a match: `$1` and `${name}` are groups, and a backslash quotes the next character.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// Each group with the text before it.
    groups: Vec<(Vec<u8>, usize)>,
    tail: Vec<u8>,
    /// Java finds a fault only when something matches.
    fault: Option<Error>,
}

impl Replacement {
    /// Compiles a replacement for matches of `regex`. A fault in it is reported at the first match.
    pub fn new(regex: &Regex, text: &[u8]) -> Self {
        let mut replacement = Self { groups: Vec::new(), tail: Vec::new(), fault: None };
        replacement.fault = replacement.parse(regex, text).err().map(|cause| {
            Error::invalid(format!("the replacement {} is not valid: {cause}", String::from_utf8_lossy(text)))
        });
        replacement
    }

    fn parse(&mut self, regex: &Regex, mut text: &[u8]) -> Result<(), &'static str> {
        while let Some(&byte) = text.split_off_first() {
            match byte {
                b'\\' => self.tail.push(*text.split_off_first().ok_or("it ends in a backslash")?),
                b'$' => self.groups.push((std::mem::take(&mut self.tail), group(regex, &mut text)?)),
                _ => self.tail.push(byte),
            }
        }
        Ok(())
    }

    pub(super) fn uses_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    pub(super) fn expand(&self, text: &[u8], captures: &Captures, out: &mut Vec<u8>) -> Result<()> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        for (before, group) in &self.groups {
            out.extend_from_slice(before);
            out.extend_from_slice(&text[captures.get(*group).unwrap_or_default()]);
            crate::limits::BUILT_BLOCK.check(out.len())?;
        }
        out.extend_from_slice(&self.tail);
        Ok(())
    }
}

/// Reads what follows a `$`. A number takes as many digits as still name a group.
fn group(regex: &Regex, text: &mut &[u8]) -> Result<usize, &'static str> {
    const MISSING: &str = "it names a group that the pattern does not have";
    match text.split_off_first() {
        Some(b'{') => {
            let end = memchr::memchr(b'}', text).ok_or("a ${ is not closed")?;
            let found = regex.translation.names.iter().find(|(name, _)| name.as_bytes() == &text[..end]);
            *text = &text[end + 1..];
            found.map(|(_, group)| *group).ok_or(MISSING)
        }
        Some(digit @ b'0'..=b'9') => {
            let mut group = usize::from(digit - b'0');
            while let [digit @ b'0'..=b'9', rest @ ..] = *text
                && let longer = group * 10 + usize::from(digit - b'0')
                && longer <= regex.group_count()
            {
                (group, *text) = (longer, rest);
            }
            if group <= regex.group_count() { Ok(group) } else { Err(MISSING) }
        }
        _ => Err(r"a $ must name a group, or be written \$"),
    }
}
