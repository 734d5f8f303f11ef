//! The commands of Hive's command line, which are words and not SQL.

use hivelet_serde::{Error, Result};

use crate::ast::{Command, Resource};
use crate::{Source, Span};

/// Whether `text` holds paths, globs and flags that look like comments, or quotes that never close.
pub(crate) fn is_command(text: &str) -> bool {
    text.starts_with('!') || matches!(first_word(text).0.as_str(), "set" | "dfs" | "source" | "add")
}

/// The first word in lower case, and the rest.
fn first_word(text: &str) -> (String, &str) {
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len()));
    (word.to_ascii_lowercase(), rest.trim())
}

/// The command in `source`, or `None` if it is SQL.
pub(super) fn parse(source: Source<'_>) -> Result<Option<Command>> {
    let text = source.text.trim();
    if let Some(line) = text.strip_prefix('!') {
        return Ok(Some(Command::Shell(line.replace("\\;", ";"))));
    }
    let fail = |message| Err(source.error(Span { start: 0, end: source.text.len() }, message));
    let (command, rest) = first_word(text);
    let (second, operands) = first_word(rest);
    let resource = match second.strip_suffix('s').unwrap_or(&second) {
        "jar" => Some(Resource::Jar),
        "file" => Some(Resource::File),
        "archive" => Some(Resource::Archive),
        _ => None,
    };
    Ok(Some(match (command.as_str(), resource) {
        ("set", _) => match rest.split_once('=') {
            Some((name, value)) => Command::Set(name.trim().into(), value.trim().replace("\\;", ";")),
            None if matches!(rest, "" | "-v") => Command::ListSettings(rest == "-v"),
            None if second == "role" && !operands.is_empty() => {
                return Err(Error::unsupported("SET ROLE is not supported"));
            }
            None => Command::Get(rest.into()),
        },
        ("reset", _) => Command::Reset(words(rest).into_iter().filter(|word| word != "-d").collect()),
        ("source", _) if rest.is_empty() => return fail("SOURCE needs the name of a script"),
        ("source", _) => Command::Source(words(rest).join(" ")),
        ("dfs", _) => Command::Dfs(words(rest)),
        ("add", _) if operands.is_empty() => return fail("ADD needs JAR, FILE, ARCHIVE or PLUGIN, and a path"),
        ("add", Some(resource)) => Command::Add(resource, words(operands)),
        ("add", None) if second == "plugin" => Command::AddPlugin(words(operands).join(" ")),
        ("add", None) => return fail("expected JAR, FILE, ARCHIVE or PLUGIN after ADD"),
        ("delete", Some(resource)) => Command::Delete(resource, words(operands)),
        ("list", Some(resource)) => Command::List(resource),
        ("reload", _) => Command::Reload,
        ("quit" | "exit", _) if rest.is_empty() => Command::Quit,
        _ => return Ok(None),
    }))
}

/// The words of `text`. Quotes keep spaces in a word.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in text.chars() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, _) if c.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().expect("starts with one word").push(c),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
