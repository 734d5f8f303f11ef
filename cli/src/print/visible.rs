//! Text that is safe to show on a terminal.

/// Spells out the characters that a terminal would obey.
pub fn visible(text: &str) -> String {
    visible_but(text, &[])
}

/// The same for a message or DDL, which keeps its layout.
pub fn visible_text(text: &str) -> String {
    visible_but(text, &['\n', '\t'])
}

fn visible_but(text: &str, kept: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (character.is_control() || reorders) && !kept.contains(&character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}
