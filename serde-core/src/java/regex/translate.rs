//! Rewrites a Java pattern for the `regex` and `fancy-regex` crates.
//!
//! Flags are applied here and every class is spelled out, so that nothing rests on those crates' defaults.

type Parsed<T = ()> = Result<T, &'static str>;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_DEPTH: usize = 60;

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

/// The anchors of a pattern that were given their cheap form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchors {
    #[default]
    None,
    TextEnd,
    Lines,
}

#[derive(Clone, Debug, Default)]
pub struct Translation {
    pub text: String,
    pub groups: usize,
    pub names: Vec<(String, usize)>,
    pub backtracks: bool,
    pub anchors: Anchors,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multiline: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

/// What an escape or a member of a class stands for.
enum Member {
    Char(u32),
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    exact_anchors: bool,
    out: Translation,
}

/// Translates `pattern`. Without `exact_anchors`, `$` and `^` take forms that need no look-around, and that hold
/// unless the text ends in a line end or has a rare one.
pub fn translate(pattern: &str, exact_anchors: bool) -> Parsed<Translation> {
    let pattern = expand_quotes(pattern);
    let mut translator = Translator { rest: &pattern, flags: Flags::default(), exact_anchors, out: Default::default() };
    translator.alternatives(0)?;
    if translator.rest.is_empty() { Ok(translator.out) } else { Err("a ) closes no group") }
}

/// Replaces each `\Q...\E` by its characters, escaped.
fn expand_quotes(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        out += before;
        if let Some(after) = after.strip_prefix('Q') {
            let quoted;
            (quoted, rest) = after.split_once(r"\E").unwrap_or((after, ""));
            out.extend(quoted.chars().map(|c| hex(c.into())));
        } else {
            let escaped;
            (escaped, rest) = after.split_at(after.ceil_char_boundary(1));
            out.extend(["\\", escaped]);
        }
    }
    out + rest
}

fn hex(code: u32) -> String {
    format!(r"\x{{{code:X}}}")
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|c| self.rest = &self.rest[c.len_utf8()..])
    }

    fn until(&mut self, end: char) -> Parsed<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or("a { or < is not closed")?;
        Ok(taken)
    }

    fn skip_comments(&mut self) {
        while self.flags.comments {
            self.rest = self.rest.trim_ascii_start();
            if !self.eat("#") {
                break;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }

    /// Translates up to the `)` that closes the present group.
    fn alternatives(&mut self, depth: usize) -> Parsed {
        loop {
            self.skip_comments();
            if self.rest.starts_with(')') {
                return Ok(());
            }
            let start = self.out.text.len();
            let atom = match self.next() {
                None => return Ok(()),
                Some('|') => {
                    self.out.text.push('|');
                    continue;
                }
                Some('(') => self.group(depth + 1).map(|()| String::new())?,
                Some('[') => self.class(depth + 1).map(|class| self.folded(class))?,
                Some('.') if self.flags.dot_all => "(?s:.)".to_owned(),
                Some('.') => format!("[^{}]", self.line_ends()),
                Some('^') => self.line_start(),
                Some('$') => self.line_end(self.flags.multiline),
                Some('\\') => self.escape()?,
                Some('*' | '+' | '?' | '{') => return Err("a *, +, ? or { has nothing to repeat"),
                Some(c) => self.literal(c.into()),
            };
            self.out.text += &atom;
            self.quantifiers(start)?;
        }
    }

    fn quantifiers(&mut self, start: usize) -> Parsed {
        self.skip_comments();
        let mut quantifier = match self.rest.chars().next() {
            Some('*' | '+' | '?') => self.next().into_iter().collect(),
            Some('{') => self.counts()?,
            _ => return Ok(()),
        };
        if self.eat("?") {
            quantifier.push('?');
        } else if self.eat("+") {
            self.out.backtracks = true;
            self.out.text.insert_str(start, "(?>");
            quantifier.push(')');
        }
        self.out.text += &quantifier;
        // Java applies a further count to nothing.
        while self.rest.starts_with('{') {
            self.counts()?;
        }
        Ok(())
    }

    fn counts(&mut self) -> Parsed<String> {
        let counts = &self.until('}')?[1..];
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        if least.is_empty() || !least.bytes().chain(most.bytes()).all(|byte| byte.is_ascii_digit()) {
            return Err(r"a { must hold counts, or be written \{");
        }
        Ok(format!("{{{counts}}}"))
    }

    fn group(&mut self, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return Err("it is nested more than 60 deep");
        }
        let outer = self.flags;
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.out.backtracks = true;
            self.out.text.extend(["(", kind]);
        } else if self.rest.starts_with("?<") || !self.eat("?") {
            self.out.groups += 1;
            if self.eat("?<") {
                let name = self.until('>')?.to_owned();
                self.out.names.push((name, self.out.groups));
            }
            self.out.text.push('(');
        } else if self.set_flags()? == ':' {
            self.out.text += "(?:";
        } else {
            return Ok(());
        }
        self.alternatives(depth)?;
        self.flags = outer;
        self.out.text.push(self.rest.chars().next().ok_or("a ( is not closed")?);
        self.next();
        Ok(())
    }

    /// Reads flags up to a `:` or `)`, and returns which it was.
    fn set_flags(&mut self) -> Parsed<char> {
        let mut on = true;
        loop {
            match self.next() {
                Some(end @ (':' | ')')) => return Ok(end),
                Some('-') => on = false,
                Some('i') => self.flags.ignore_case = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('d') => self.flags.unix_lines = on,
                Some('x') => self.flags.comments = on,
                _ => return Err("a (? is followed by an unknown flag"),
            }
        }
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_ENDS }
    }

    fn line_start(&mut self) -> String {
        match (self.flags.multiline, self.flags.unix_lines) {
            (false, _) => r"\A".to_owned(),
            (true, true) => self.anchor(Anchors::Lines, "(?m:^)", r"(?m:^)(?!\z)"),
            (true, false) => self.anchor(Anchors::Lines, "(?mR:^)", r"(?:(?mR:^)|(?<=[\x{85}\x{2028}\x{2029}]))(?!\z)"),
        }
    }

    fn line_end(&mut self, multiline: bool) -> String {
        match (multiline, self.flags.unix_lines) {
            (true, true) => "(?m:$)".to_owned(),
            (true, false) => self.anchor(Anchors::Lines, "(?mR:$)", r"(?mR:$)|(?=[\x{85}\x{2028}\x{2029}])"),
            (false, true) => self.anchor(Anchors::TextEnd, r"\z", r"(?=\n?\z)"),
            (false, false) => {
                self.anchor(Anchors::TextEnd, r"\z", r"(?mR:$)(?=\r?\n?\z)|(?=[\x{85}\x{2028}\x{2029}]\z)")
            }
        }
    }

    fn anchor(&mut self, kind: Anchors, cheap: &str, exact: &str) -> String {
        self.out.anchors = self.out.anchors.max(kind);
        self.out.backtracks |= self.exact_anchors;
        format!("(?:{})", if self.exact_anchors { exact } else { cheap })
    }

    /// Translates what follows a backslash outside a class.
    fn escape(&mut self) -> Parsed<String> {
        let before = self.rest;
        Ok(match self.next() {
            Some(c @ ('A' | 'z' | 'b' | 'B')) => format!(r"\{c}"),
            Some('Z') => self.line_end(false),
            Some('R') => format!(r"(?:\r\n|[\x0B\x0C{LINE_ENDS}])"),
            Some('G') => {
                self.out.backtracks = true;
                r"\G".to_owned()
            }
            Some('k') if self.eat("<") => {
                let name = self.until('>')?;
                let found = self.out.names.iter().find(|(known, _)| known == name);
                self.back_reference(found.ok_or(r"a \k names no group")?.1)
            }
            Some(digit @ '1'..='9') => {
                let mut group = digit as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && group * 10 + digit as usize <= self.out.groups
                {
                    group = group * 10 + digit as usize;
                    self.next();
                }
                self.back_reference(group)
            }
            _ => {
                self.rest = before;
                match self.escaped_member()? {
                    Member::Char(code) => self.literal(code),
                    Member::Class(class) => class,
                }
            }
        })
    }

    fn back_reference(&mut self, group: usize) -> String {
        self.out.backtracks = true;
        format!(r"(?{}:\{group})", if self.flags.ignore_case { "i" } else { "" })
    }

    /// Reads an escape that means the same inside and outside a class.
    fn escaped_member(&mut self) -> Parsed<Member> {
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
    fn class(&mut self, depth: usize) -> Parsed<String> {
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

    fn literal(&self, code: u32) -> String {
        if self.flags.ignore_case || char::from_u32(code).is_none() {
            self.folded(format!("[{}]", self.range(code, code)))
        } else {
            hex(code)
        }
    }

    fn folded(&self, class: String) -> String {
        if self.flags.ignore_case && self.flags.unicode_case { format!("(?i:{class})") } else { class }
    }
}
