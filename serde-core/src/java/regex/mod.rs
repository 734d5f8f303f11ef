//! `java.util.regex` over bytes.

mod replacement;
mod runs;
#[cfg(test)]
mod tests;
mod translate;

use std::{borrow::Cow, ops::Range, sync::OnceLock};

pub use replacement::Replacement;
use runs::{Program, Retry};
use translate::{Anchors, Translation, translate};

use crate::{Error, Result};

/// How often a pattern with look-around, back references or possessive parts may step back in one search.
/// Other patterns run in linear time.
pub const BACKTRACK_LIMIT: usize = 10_000_000;

/// The most memory that a compiled pattern may take.
const SIZE_LIMIT: usize = 64 << 20;

/// A regular expression in Java's syntax and with Java's meanings.
///
/// A byte that is not UTF-8 counts as one character, which `.` and negated classes match.
/// Give each thread its own clone.
#[derive(Clone, Debug)]
pub struct Regex {
    pattern: String,
    translation: Translation,
    engine: Engine,
    /// Java's `$` and `^` need look-around only on rare texts, so that form is compiled when one arrives.
    exact: OnceLock<Result<Engine>>,
}

#[derive(Clone, Debug)]
struct Engine {
    matcher: Matcher,
    whole: bool,
    /// A faster way to the groups, for most patterns and texts.
    runs: Option<Program>,
}

#[derive(Clone, Debug)]
enum Matcher {
    Linear(regex::Regex),
    Backtracking(Box<fancy_regex::Regex>),
}

/// The groups of a match. Reuse one for many searches with the same [`Regex`].
#[derive(Clone, Debug, Default)]
pub struct Captures {
    /// The start and the end of each group.
    slots: Vec<usize>,
    locations: Option<regex::CaptureLocations>,
    retries: Vec<Retry>,
}

/// The slots of a group that took no part.
const UNSET: usize = usize::MAX;

impl Captures {
    /// Where a group matched, if it took part. Group 0 is the whole match.
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.slots.as_chunks().0.get(group)?;
        (start != UNSET).then_some(start..end)
    }

    fn extend(slots: &mut Vec<usize>, groups: impl Iterator<Item = Option<(usize, usize)>>) {
        slots.extend(groups.flat_map(|group| group.map_or([UNSET; 2], Into::into)));
    }
}

impl Regex {
    /// Compiles a pattern that may match anywhere, as `Matcher.find` does. Flags go in the pattern: `(?is)`.
    pub fn new(pattern: &str) -> Result<Self> {
        Self::compile(pattern, false)
    }

    /// Compiles a pattern that must match the whole text, as `Matcher.matches` does.
    pub fn whole(pattern: &str) -> Result<Self> {
        Self::compile(pattern, true)
    }

    fn compile(pattern: &str, whole: bool) -> Result<Self> {
        let (translation, engine) = Engine::compile(pattern, whole, false)?;
        Ok(Self { pattern: pattern.to_owned(), translation, engine, exact: OnceLock::new() })
    }

    /// The pattern as it was given.
    pub fn as_str(&self) -> &str {
        &self.pattern
    }

    /// The number of capturing groups, without group 0.
    pub fn group_count(&self) -> usize {
        self.translation.groups
    }

    /// Whether the pattern matches.
    pub fn is_match(&self, text: &[u8]) -> Result<bool> {
        let text = as_characters(text);
        match &self.engine_for(&text)?.matcher {
            Matcher::Linear(regex) => Ok(regex.is_match(&text)),
            Matcher::Backtracking(regex) => regex.is_match(&*text).map_err(|_| past_limit()),
        }
    }

    /// Where the first match is.
    pub fn find(&self, text: &[u8]) -> Result<Option<Range<usize>>> {
        let text = as_characters(text);
        self.engine_for(&text)?.find(&text, 0)
    }

    /// Whether the pattern matches. If so, `captures` holds the groups of the first match.
    pub fn captures(&self, text: &[u8], captures: &mut Captures) -> Result<bool> {
        let text = as_characters(text);
        Ok(self.engine_for(&text)?.capture(&text, 0, captures)?.is_some())
    }

    /// Appends `text` to `out` with every match replaced. `captures` is scratch space.
    pub fn replace_all(
        &self,
        text: &[u8],
        replacement: &Replacement,
        captures: &mut Captures,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let characters = as_characters(text);
        let engine = self.engine_for(&characters)?;
        let (mut copied, mut from) = (0, 0);
        while from <= text.len() {
            let found = if replacement.uses_groups() {
                engine.capture(&characters, from, captures)?
            } else {
                engine.find(&characters, from)?
            };
            let Some(found) = found else { break };
            out.extend_from_slice(&text[copied..found.start]);
            replacement.expand(text, captures, out)?;
            crate::limits::BUILT_BLOCK.check(out.len())?;
            (copied, from) = (found.end, resume(&characters, &found));
        }
        out.extend_from_slice(&text[copied..]);
        Ok(())
    }

    /// Gives `piece` the parts between matches, as `String.split` does with a limit of -1, or with `limit` parts
    /// at most. Empty parts at the end are kept.
    pub fn split<'t>(&self, text: &'t [u8], limit: Option<usize>, mut piece: impl FnMut(&'t [u8])) -> Result<()> {
        let characters = as_characters(text);
        let engine = self.engine_for(&characters)?;
        let (mut start, mut from, mut left) = (0, 0, limit.unwrap_or(usize::MAX));
        while left > 1
            && from <= text.len()
            && let Some(found) = engine.find(&characters, from)?
        {
            if found.end > 0 {
                piece(&text[start..found.start]);
                left -= 1;
            }
            (start, from) = (found.end, resume(&characters, &found));
        }
        piece(&text[start..]);
        Ok(())
    }

    fn engine_for(&self, text: &str) -> Result<&Engine> {
        const RARE_LINE_ENDS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
        let ends_line = || text.ends_with(['\n', '\r']) || text.ends_with(RARE_LINE_ENDS);
        let differs = match self.translation.anchors {
            Anchors::None => false,
            Anchors::TextEnd => ends_line(),
            Anchors::Lines => text.is_empty() || ends_line() || text.contains(RARE_LINE_ENDS),
        };
        if !differs {
            return Ok(&self.engine);
        }
        let exact = self.exact.get_or_init(|| Ok(Engine::compile(&self.pattern, self.engine.whole, true)?.1));
        exact.as_ref().map_err(Error::clone)
    }
}

impl Engine {
    fn compile(pattern: &str, whole: bool, exact_anchors: bool) -> Result<(Translation, Self)> {
        let invalid = |cause: &str| Error::invalid(format!("the regular expression {pattern} is not valid: {cause}"));
        let translation = translate(pattern, exact_anchors).map_err(invalid)?;
        let text = if whole { format!(r"\A(?:{})\z", translation.text) } else { translation.text.clone() };
        let matcher = if translation.backtracks {
            let built = fancy_regex::RegexBuilder::new(&text).backtrack_limit(BACKTRACK_LIMIT).build();
            built.map(|regex| Matcher::Backtracking(Box::new(regex))).map_err(|error| error.to_string())
        } else {
            let built = regex::RegexBuilder::new(&text).size_limit(SIZE_LIMIT).build();
            built.map(Matcher::Linear).map_err(|error| error.to_string())
        };
        // The lines before the last quote the translation, which the user never wrote.
        let matcher = matcher.map_err(|why| invalid(why.lines().last().unwrap_or("").trim_start_matches("error: ")))?;
        let runs = if translation.groups > 0 { Program::new(&text) } else { None };
        Ok((translation, Self { matcher, whole, runs }))
    }

    fn find(&self, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        Ok(match &self.matcher {
            Matcher::Linear(regex) => regex.find_at(text, from).map(|found| found.range()),
            Matcher::Backtracking(regex) => {
                regex.find_from_pos(text, from).map_err(|_| past_limit())?.map(|found| found.range())
            }
        })
    }

    fn capture(&self, text: &str, from: usize, captures: &mut Captures) -> Result<Option<Range<usize>>> {
        if let Some(runs) = self.runs.as_ref().filter(|runs| runs.suits(text)) {
            let start = if self.whole { Some(from) } else { self.find(text, from)?.map(|found| found.start) };
            match start.map_or(Some(false), |start| runs.capture(text, start, captures)) {
                Some(true) => return Ok(captures.get(0)),
                Some(false) => {
                    captures.slots.clear();
                    return Ok(None);
                }
                None => {}
            }
        }
        let Captures { slots, locations, .. } = captures;
        slots.clear();
        match &self.matcher {
            Matcher::Linear(regex) => {
                locations.take_if(|locations| locations.len() != regex.captures_len());
                let locations = locations.get_or_insert_with(|| regex.capture_locations());
                if regex.captures_read_at(locations, text, from).is_some() {
                    Captures::extend(slots, (0..locations.len()).map(|group| locations.get(group)));
                }
            }
            Matcher::Backtracking(regex) => {
                if let Some(found) = regex.captures_from_pos(text, from).map_err(|_| past_limit())? {
                    Captures::extend(slots, found.iter().map(|group| group.map(|group| (group.start(), group.end()))));
                }
            }
        }
        Ok(captures.get(0))
    }
}

fn past_limit() -> Error {
    Error::limit(format!("the regular expression needs more backtracking than the limit of {BACKTRACK_LIMIT} steps"))
}

/// Where the next search starts: after the match, or one character further if it was empty.
fn resume(text: &str, found: &Range<usize>) -> usize {
    if found.is_empty() { found.end + text[found.end..].chars().next().map_or(1, char::len_utf8) } else { found.end }
}

/// The text with a control character in place of each byte that is not UTF-8, so that offsets hold for both.
fn as_characters(text: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(text) {
        return Cow::Borrowed(text);
    }
    text.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '\x1a'))).collect()
}
