//! The parts of a pattern that stand for one character: literals, escapes and classes.

use super::{LINE_ENDS, MAX_DEPTH, Parsed, Translator, hex};

/// POSIX and `java.lang.Character` classes: the name, the members, and the members under `(?U)`.
const NAMED_CLASSES: [(&str, &str, &str); 23] = [
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7F", ""),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\d"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Graph", r"\x21-\x7E", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7E", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("XDigit", "0-9a-fA-F", r"\d\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\s"),
    ("L1", r"\x00-\x{FF}", ""),
    ("javaLowerCase", r"\p{Lowercase}", ""),
    ("javaUpperCase", r"\p{Uppercase}", ""),
    ("javaDigit", r"\d", ""),
    ("javaLetter", r"\p{L}", ""),
    ("javaLetterOrDigit", r"\p{L}\d", ""),
    ("javaAlphabetic", r"\p{Alphabetic}", ""),
    ("javaSpaceChar", r"\p{Z}", ""),
    ("javaISOControl", r"\p{Cc}", ""),
    ("javaWhitespace", r"\t-\r\x1C-\x1F[\p{Z}&&[^\x{A0}\x{2007}\x{202F}]]", ""),
];

/// The Unicode blocks that `\p{In...}` can name, in lower case and without separators.
const BLOCKS: [(&str, &str); 14] = [
    ("basiclatin", r"\x00-\x7F"),
    ("latin1supplement", r"\x{80}-\x{FF}"),
    ("combiningdiacriticalmarks", r"\x{300}-\x{36F}"),
    ("greek", r"\x{370}-\x{3FF}"),
    ("cyrillic", r"\x{400}-\x{4FF}"),
    ("hebrew", r"\x{590}-\x{5FF}"),
    ("arabic", r"\x{600}-\x{6FF}"),
    ("devanagari", r"\x{900}-\x{97F}"),
    ("thai", r"\x{E00}-\x{E7F}"),
    ("cjksymbolsandpunctuation", r"\x{3000}-\x{303F}"),
    ("hiragana", r"\x{3040}-\x{309F}"),
    ("katakana", r"\x{30A0}-\x{30FF}"),
    ("cjkunifiedideographs", r"\x{4E00}-\x{9FFF}"),
    ("hangulsyllables", r"\x{AC00}-\x{D7AF}"),
];

/// What an escape or a member of a class stands for.
pub enum Member {
    Char(u32),
    Class(String),
}

impl Translator<'_> {
    /// Reads an escape that means the same inside and outside a class.
    pub(super) fn escaped_member(&mut self) -> Parsed<Member> {
        let c = self.next().ok_or("it ends in a backslash")?;
        let members = match c.to_ascii_lowercase() {
            kind @ ('d' | 's' | 'w') if self.flags.unicode_classes => format!(r"\{kind}"),
            'd' => "0-9".to_owned(),
            's' => r"\x20\t-\r".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            'h' => r"\t\x{180E}\p{Zs}".to_owned(),
            'v' => format!(r"\x0B\x0C{LINE_ENDS}"),
            'p' => self.property()?,
            _ => return self.escaped_char(c).map(Member::Char),
        };
        Ok(Member::Class(format!("[{}{members}]", if c.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn escaped_char(&mut self, c: char) -> Parsed<u32> {
        const BAD_CODE: &str = r"a \0, \x, \u or \c is not followed by a character's code";
        Ok(match c {
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next().ok_or(BAD_CODE)?) ^ 64,
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                (1..=most).rev().find_map(|digits| self.code(digits, 8)).ok_or(BAD_CODE)?
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).map_err(|_| BAD_CODE)?,
            'x' => self.code(2, 16).ok_or(BAD_CODE)?,
            'u' => {
                let (unit, after) = (self.code(4, 16).ok_or(BAD_CODE)?, self.rest);
                if (0xD800..0xDC00).contains(&unit)
                    && self.eat(r"\u")
                    && let Some(low @ 0xDC00..0xE000) = self.code(4, 16)
                {
                    return Ok(0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00));
                }
                self.rest = after;
                unit
            }
            _ if c.is_ascii_alphanumeric() => return Err("a backslash is followed by a letter with no meaning"),
            _ => c.into(),
        })
    }

    fn code(&mut self, digits: usize, radix: u32) -> Option<u32> {
        let (code, rest) = self.rest.split_at_checked(digits)?;
        let code = code.chars().try_fold(0, |code, c| Some(code * radix + c.to_digit(radix)?))?;
        self.rest = rest;
        Some(code)
    }

    /// The members of the class that follows `\p`.
    fn property(&mut self) -> Parsed<String> {
        let name = if self.eat("{") { self.until('}')?.to_owned() } else { self.next().into_iter().collect() };
        if let Some(block) = ["In", "blk=", "block="].iter().find_map(|prefix| name.strip_prefix(prefix)) {
            let block = block.replace([' ', '_', '-'], "").to_ascii_lowercase();
            let found = BLOCKS.iter().find(|(known, _)| *known == block);
            return Ok(found.ok_or("it names a Unicode block that is not supported")?.1.to_owned());
        }
        let bare = name.strip_prefix("Is").unwrap_or(&name);
        let unicode = self.flags.unicode_classes || bare != name;
        Ok(match NAMED_CLASSES.iter().find(|(known, ..)| *known == bare) {
            Some((_, _, members)) if unicode && !members.is_empty() => (*members).to_owned(),
            Some((_, members, _)) => (*members).to_owned(),
            None => format!(r"\p{{{bare}}}"),
        })
    }

    /// Translates what follows a `[`.
    pub(super) fn class(&mut self, depth: usize) -> Parsed<String> {
        if depth > MAX_DEPTH {
            return Err("it is nested more than 60 deep");
        }
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut first = true;
        loop {
            self.skip_comments();
            if !std::mem::take(&mut first) && self.eat("]") {
                return Ok(class + "]");
            } else if self.eat("[") {
                class += &self.class(depth + 1)?;
            } else if self.eat("&&") {
                class += if self.rest.starts_with(']') || class.len() == 1 { "" } else { "&&" };
            } else {
                class += &match self.member()? {
                    Member::Class(members) => members,
                    Member::Char(low)
                        if !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-") =>
                    {
                        match self.member()? {
                            Member::Char(high) if high >= low => self.range(low, high),
                            _ => return Err("a range in a class runs backwards, or ends in a class"),
                        }
                    }
                    Member::Char(code) => self.range(code, code),
                };
            }
        }
    }

    fn member(&mut self) -> Parsed<Member> {
        match self.next().ok_or("a [ is not closed")? {
            '\\' => self.escaped_member(),
            c => Ok(Member::Char(c.into())),
        }
    }

    /// The members from `low` to `high`, with the other case of ASCII letters where case is ignored.
    fn range(&self, low: u32, high: u32) -> String {
        let span = |first: u32, last: u32, flip: u32| {
            let (low, high) = (low.max(first), high.min(last));
            if low <= high { format!("{}-{}", hex(low ^ flip), hex(high ^ flip)) } else { String::new() }
        };
        // Text never holds a lone surrogate.
        let mut members = span(0, 0xD7FF, 0) + &span(0xE000, char::MAX.into(), 0);
        if self.flags.ignore_case {
            members.extend([span('a'.into(), 'z'.into(), 32), span('A'.into(), 'Z'.into(), 32)]);
        }
        if members.is_empty() { r"[^\x00-\x{10FFFF}]".to_owned() } else { members }
    }

    pub(super) fn literal(&self, code: u32) -> String {
        if self.flags.ignore_case || char::from_u32(code).is_none() {
            self.folded(format!("[{}]", self.range(code, code)))
        } else {
            hex(code)
        }
    }

    pub(super) fn folded(&self, class: String) -> String {
        if self.flags.ignore_case && self.flags.unicode_case { format!("(?i:{class})") } else { class }
    }
}
