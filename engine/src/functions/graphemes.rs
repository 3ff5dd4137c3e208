//! Characters as Terraform counts them: the extended grapheme clusters of Unicode 15.0.

use unicode_segmentation::UnicodeSegmentation;

use crate::limits::BYTES_PER_WEIGHT;

pub(crate) fn count(text: &str) -> usize {
    if is_bytewise(text) { text.len() } else { split(text).count() }
}

/// The steps for finding the characters of a text.
pub(crate) fn work(text: &str) -> usize {
    text.len() / if is_bytewise(text) { BYTES_PER_WEIGHT } else { 2 }
}

/// The first `count` characters, or all if there are fewer, and the rest.
pub(super) fn split_at(text: &str, count: usize) -> (&str, &str) {
    text.split_at(if is_bytewise(text) {
        count.min(text.len())
    } else {
        split(text).take(count).map(str::len).sum()
    })
}

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.graphemes(true).flat_map(|mut cluster| {
        std::iter::from_fn(move || {
            let (first, rest) = cluster.split_at(conjunct_boundary(cluster).unwrap_or(cluster.len()));
            cluster = rest;
            Some(first).filter(|first| !first.is_empty())
        })
    })
}

fn is_bytewise(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & byte.is_ascii() & (byte != b'\r'))
}

/// Later versions of Unicode keep Indic conjuncts together. In 15.0 a letter of these scripts starts a
/// character, unless it follows a sign that attaches to anything after it.
fn conjunct_boundary(cluster: &str) -> Option<usize> {
    let are_apart =
        |first: char, second: char| String::from_iter([first, second]).graphemes(true).count() == 2;
    cluster.chars().zip(cluster.char_indices().skip(1)).find_map(|(before, (at, c))| {
        let is_indic =
            matches!(c, '\u{900}'..='\u{1cff}' | '\u{a800}'..='\u{abff}' | '\u{10a00}'..='\u{11fff}');
        let is_jamo = matches!(c, '\u{1100}'..='\u{11ff}' | '\u{a960}'..='\u{a97f}');
        (is_indic && !is_jamo && are_apart('a', c) && are_apart(before, 'a')).then_some(at)
    })
}
