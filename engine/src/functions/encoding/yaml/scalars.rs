//! Where each scalar of a document is written.

use std::ops::Range;

use libyaml_safer::{EventData, Parser};

use super::read::{check_tags, padded};
use crate::Value;
use crate::limits::MAX_DEPTH;

/// A string, number or bool in a document.
pub struct Scalar {
    /// The keys and positions that lead to it.
    pub path: Vec<Value>,
    pub text: String,
    pub range: Range<usize>,
}

/// Those of a YAML or JSON document, as far as it can be read. What an alias repeats is not listed again.
pub fn scalars(text: &str) -> Vec<Scalar> {
    let body = text.trim_start_matches('\u{feff}');
    let (padded, mut parser, mut found) = (padded(body), Parser::new(), Vec::new());
    if check_tags(&padded).is_err() {
        return found;
    }
    parser.set_input(padded.as_bytes());
    // For each open collection: the position in a sequence, or the key in a mapping, which is null between members.
    let mut path: Vec<Value> = Vec::new();
    while let Ok(event) = parser.parse()
        && event.data != EventData::StreamEnd
        && path.len() <= MAX_DEPTH
    {
        let [start, end] = [event.start_mark, event.end_mark]
            .map(|mark| (mark.index as usize).min(body.len()) + text.len() - body.len());
        match (event.data, path.last_mut()) {
            (EventData::Scalar { value, .. }, Some(key)) if key.is_null() => {
                *key = Value::string(value);
                continue;
            }
            (EventData::SequenceStart { .. }, _) => {
                path.push(0_i64.into());
                continue;
            }
            (EventData::MappingStart { .. }, _) => {
                path.push(Value::null());
                continue;
            }
            (EventData::Scalar { value, .. }, _) => {
                found.push(Scalar { path: path.clone(), text: value, range: start..end })
            }
            (EventData::SequenceEnd | EventData::MappingEnd, _) => drop(path.pop()),
            _ => {}
        }
        if let Some(last) = path.last_mut() {
            *last = last.as_i64().map_or(Value::null(), |position| (position + 1).into());
        }
    }
    found
}
