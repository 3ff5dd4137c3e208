//! Characters as Terraform counts them: the extended grapheme clusters of Unicode 15.0.

use unicode_segmentation::UnicodeSegmentation;

pub(crate) fn count(text: &str) -> usize {
    if is_bytewise(text) { text.len() } else { split(text).count() }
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
    text.is_ascii() && !text.contains('\r')
}

/// Later versions of Unicode keep Indic conjuncts together, by the only rule for these scripts that looks
/// at more than two characters.
fn conjunct_boundary(cluster: &str) -> Option<usize> {
    let mut pairs = cluster.char_indices().zip(cluster.char_indices().skip(1));
    pairs.find_map(|((before, _), (at, c))| {
        let is_indic =
            matches!(c, '\u{900}'..='\u{1cff}' | '\u{a800}'..='\u{abff}' | '\u{10a00}'..='\u{11fff}');
        (is_indic && cluster[before..at + c.len_utf8()].graphemes(true).count() == 2).then_some(at)
    })
}
