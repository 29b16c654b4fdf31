//! Showing text that a file supplied, without letting it drive the terminal.

use std::io::Write;

/// `text` with its control codes, line breaks and changes of direction spelled out.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes one line to standard error.
pub fn report(level: &str, message: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(std::io::stderr(), "{level}: {}", escape(message));
}
