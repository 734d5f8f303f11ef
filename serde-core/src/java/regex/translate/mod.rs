//! Rewrites a Java pattern for the `regex` and `fancy-regex` crates.
//!
//! Flags are applied here and every class is spelled out, so that nothing rests on those crates' defaults.

mod classes;

use classes::Member;

type Parsed<T = ()> = Result<T, &'static str>;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_DEPTH: usize = 60;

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
}
