//! Puts users' text into Markdown so that it stays text.

/// The fence is longer than any run of backticks inside.
pub fn code_block(code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}terraform\n{code}\n{fence}")
}

/// One line, in which what stands between backticks shows as code and all else as it is written.
pub fn sentence(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, " ");
    let pieces: Vec<_> = line.split('`').collect();
    if pieces.len().is_multiple_of(2) || pieces[1..pieces.len().max(2) - 1].contains(&"") {
        return escaped(&line);
    }
    let piece =
        |(index, piece): (usize, &&str)| if index % 2 == 1 { format!("`{piece}`") } else { escaped(piece) };
    pieces.iter().enumerate().map(piece).collect()
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        // Some editors show the backslash, so it is spared where a mark only ends a word.
        let ends_word = matches!(letter, '.' | ',' | ':' | ';')
            && !text[..at].ends_with(|before: char| before.is_ascii_digit())
            && text[at + 1..].chars().next().is_none_or(char::is_whitespace);
        if letter.is_ascii_punctuation() && !ends_word {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
