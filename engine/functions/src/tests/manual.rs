//! The tables of `docs/functions.md` come from the registry.

use std::fmt::Write;

use hivelet_serde::function::Functions;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");
const MARK: &str = "<!-- Generated from here on: HIVELET_UPDATE=1 cargo test -p hivelet-functions manual -->\n";

fn tables() -> String {
    let mut page = String::new();
    for (heading, parts) in crate::GROUPS {
        let mut functions = Functions::default();
        parts.iter().for_each(|register| register(&mut functions));
        write!(page, "\n## {heading}\n\n| Call | Result |\n|---|---|\n").unwrap();
        for function in functions.iter() {
            let aliases: Vec<_> = function.aliases.iter().map(|alias| format!("`{alias}`")).collect();
            let also = if aliases.is_empty() { String::new() } else { format!(" Also {}.", aliases.join(", ")) };
            let [usage, description] = [&function.usage, &function.description].map(|text| text.replace('|', "\\|"));
            writeln!(page, "| `{usage}` | {description}{also} |").unwrap();
        }
    }
    page
}

#[test]
fn is_current() {
    let page = std::fs::read_to_string(PATH).unwrap();
    let (introduction, generated) = page.split_once(MARK).unwrap();
    if std::env::var_os("HIVELET_UPDATE").is_some() {
        return std::fs::write(PATH, [introduction, MARK, &tables()].concat()).unwrap();
    }
    assert!(generated == tables(), "docs/functions.md is out of date: {MARK}");
}

#[test]
fn no_name_is_taken_twice() {
    let functions = super::functions();
    assert_eq!(functions.names().len(), functions.iter().flat_map(|function| function.names()).count());
}
