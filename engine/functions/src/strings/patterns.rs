//! Regular expressions, in Java's syntax.

use hivelet_serde::function::{Call, Functions, Memo, Optional, Scalar};
use hivelet_serde::java::{Captures, Regex, Replacement};
use hivelet_serde::{DataType, Error, Result, Slot};

pub(super) fn register(functions: &mut Functions) {
    let matches = |call: &Call| {
        let mut patterns = Memo::default();
        call.map(move |text: &[u8], pattern: &[u8]| {
            Ok(!pattern.is_empty() && patterns.get(pattern, Regex::new)?.is_match(text)?)
        })
    };
    functions
        .scalar("text RLIKE pattern", "Whether the pattern matches anywhere.", matches)
        .named("rlike")
        .alias("regexp");
    let description = "A group of the first match, by default 1, or empty text if there is no match.";
    functions.scalar("regexp_extract(text, pattern[, group])", description, extract);
    let description = "The text with each match replaced. In the replacement, `$1` is a group.";
    functions.scalar("regexp_replace(text, pattern, replacement)", description, |call| {
        let (mut patterns, mut captures) = (Memo::default(), Captures::default());
        call.text(move |text: &[u8], pattern: &[u8], replacement: &[u8], out: &mut Vec<u8>| {
            let (regex, replacements) = patterns.get(pattern, |pattern| Ok((Regex::new(pattern)?, Memo::default())))?;
            let replacement = replacements.get(replacement, |_| Ok(Replacement::new(regex, replacement)))?;
            regex.replace_all(text, replacement, &mut captures, out)
        })
    });
    functions.scalar("split(text, pattern)", "An array of the parts between matches.", |call| {
        let mut separators = Memo::default();
        call.giving(DataType::array(DataType::String)).write(move |text: &[u8], pattern: &[u8], out: Slot| {
            let mut parts = out.array();
            separators.get(pattern, Separator::new)?.split(text, None, |part| parts.push().text(part))
        })
    });
    let description = "A map from text, split by two patterns: between entries (by default `,`) and in each (`:`).";
    functions.scalar("str_to_map(text[, between[, within]])", description, text_to_map);
}

fn extract(call: &Call) -> Result<Scalar> {
    let (mut patterns, mut captures) = (Memo::default(), Captures::default());
    call.giving(DataType::String).write(
        move |text: &[u8], pattern: &[u8], Optional(group): Optional<i32>, out: Slot| {
            let (regex, group) = (patterns.get(pattern, Regex::new)?, group.unwrap_or(1));
            let found = match group {
                0 => regex.find(text)?.or(Some(0..0)),
                _ if !regex.captures(text, &mut captures)? => Some(0..0),
                1.. if group as usize <= regex.group_count() => captures.get(group as usize),
                _ => return Err(Error::invalid(format!("regexp_extract: '{}' has no group {group}", regex.as_str()))),
            };
            Ok(found.map(|range| out.text(&text[range])))
        },
    )
}

/// Most separators are one plain character, which needs no regular expression.
#[derive(Clone)]
enum Separator {
    Byte(u8),
    Pattern(Box<Regex>),
}

impl Separator {
    fn new(pattern: &str) -> Result<Self> {
        Ok(match *pattern.as_bytes() {
            [byte] if !br".$|()[{^?*+\".contains(&byte) => Self::Byte(byte),
            [b'\\', byte] if byte.is_ascii_punctuation() => Self::Byte(byte),
            _ => Self::Pattern(Regex::new(pattern)?.into()),
        })
    }

    fn split<'t>(&self, text: &'t [u8], limit: Option<usize>, part: impl FnMut(&'t [u8])) -> Result<()> {
        match self {
            Self::Byte(separator) => text.splitn(limit.unwrap_or(usize::MAX), |byte| byte == separator).for_each(part),
            Self::Pattern(regex) => regex.split(text, limit, part)?,
        }
        Ok(())
    }
}

fn text_to_map(call: &Call) -> Result<Scalar> {
    let (mut outer, mut inner) = (Memo::default(), Memo::default());
    let signature = call.giving(DataType::map(DataType::String, DataType::String));
    signature.write(move |text: Option<&[u8]>, between: Optional<&[u8]>, within: Optional<&[u8]>, out: Slot| {
        let between = outer.get(between.0.unwrap_or(b","), Separator::new)?;
        let within = inner.get(within.0.unwrap_or(b":"), Separator::new)?;
        let (mut entries, mut outcome) = (out.map(), Ok(()));
        let mut add = |entry: &[u8]| {
            let mut parts = [None; 2];
            let mut unfilled = parts.iter_mut();
            let split = within.split(entry, Some(2), |part| unfilled.next().map_or((), |place| *place = Some(part)));
            outcome = std::mem::replace(&mut outcome, Ok(())).and(split);
            let slot = entries.insert(|key| key.text(parts[0].unwrap_or_default()));
            if let (Some(slot), Some(value)) = (slot, parts[1]) {
                slot.text(value);
            }
        };
        // As in Java's `split`, empty entries at the end are dropped, unless there is nothing else to split.
        let mut empty = 0;
        text.map_or(Ok(()), |text| {
            between.split(text, None, |entry| match entry {
                [] if !text.is_empty() => empty += 1,
                _ => std::iter::repeat_n(&[][..], std::mem::take(&mut empty)).chain([entry]).for_each(&mut add),
            })
        })?;
        outcome
    })
}
