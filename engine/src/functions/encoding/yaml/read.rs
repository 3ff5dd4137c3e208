//! Builds a value from the events of a YAML parser.
//!
//! The parser is a port of libyaml, as Terraform's is, so the two accept nearly the same documents.

use libyaml_safer::{Event, EventData, Mark, Parser, Scanner, TokenData};
use rustc_hash::FxHashMap;
use tflive_syntax::Name;

use super::scalar::{STANDARD_TAGS, resolve};
use crate::functions::{Call, CallError, Outcome};
use crate::limits::MAX_DEPTH;
use crate::{Limit, Type, Value, convert};

/// The parser panics on a block scalar that no line break ends. It keeps this break as it is, unlike
/// the usual ones, so that it can be taken off again.
const FINAL_BREAK: &str = "\u{2028}";

pub(super) fn padded(text: &str) -> String {
    [text, if text.ends_with('\n') { "" } else { FINAL_BREAK }].concat()
}

pub(super) fn document(call: &mut Call) -> Outcome {
    // The parser skips a byte order mark too, but then miscounts its offsets.
    let text = call.string(0)?.trim_start_matches('\u{feff}');
    let padded = padded(text);
    check_tags(&padded)?;
    let mut parser = Parser::new();
    parser.set_input(padded.as_bytes());
    let mut reader = Reader { parser, length: text.len() as u64, anchors: FxHashMap::default(), call };
    let _stream_start = reader.next()?;
    if reader.next()?.data == EventData::StreamEnd {
        return Err(CallError::argument(0, "it holds no YAML document"));
    }
    let root = reader.next()?;
    let value = reader.node(root, 0)?;
    let _document_end = reader.next()?;
    match reader.next()? {
        Event { data: EventData::StreamEnd, .. } => Ok(value),
        event => Err(invalid(event.start_mark, "a second document starts")),
    }
}

/// The parser also panics on a tag that a comma follows directly, which is an error in Terraform.
/// This looks for one in a copy that has blanks before the commas in question.
pub(super) fn check_tags(text: &str) -> Outcome<()> {
    const BLANKS: &str = "\t \t";
    if !text.contains('!') {
        return Ok(());
    }
    let (mut spaced, mut after_mark, mut verbatim) = (String::new(), false, false);
    for c in text.chars() {
        match c {
            '!' => after_mark = true,
            '<' => verbatim |= spaced.ends_with('!'),
            '>' => verbatim = false,
            ',' if after_mark && !verbatim => spaced.push_str(BLANKS),
            _ if c.is_whitespace() || matches!(c, '"' | '{' | '}') => (after_mark, verbatim) = (false, false),
            _ => {}
        }
        spaced.push(c);
    }
    if spaced.len() == text.len() {
        return Ok(());
    }
    let mut scanner = Scanner::new();
    scanner.set_input(spaced.as_bytes());
    for token in scanner {
        let token = token.map_err(unreadable)?;
        let after = spaced.get(token.end_mark.index as usize..).unwrap_or_default();
        if matches!(token.data, TokenData::Tag { .. }) && after.starts_with(BLANKS) {
            return Err(invalid(token.start_mark, "a tag needs a space after it"));
        }
    }
    Ok(())
}

fn unreadable(error: libyaml_safer::Error) -> CallError {
    let reason = format!("the YAML is invalid: {}", error.problem());
    error.problem_mark().map_or_else(|| CallError::argument(0, &reason), |at| invalid(at, &reason))
}

fn invalid(at: Mark, reason: &str) -> CallError {
    CallError::argument(0, format!("on line {}, column {}, {reason}", at.line + 1, at.column + 1))
}

struct Reader<'a, 'b> {
    parser: Parser<&'a [u8]>,
    /// Of the text, without `FINAL_BREAK`.
    length: u64,
    /// An anchor has no value until its node ends.
    anchors: FxHashMap<String, Option<Value>>,
    call: &'a mut Call<'b>,
}

impl Reader<'_, '_> {
    fn next(&mut self) -> Outcome<Event> {
        self.call.spend(1)?;
        let mut event = self.parser.parse().map_err(unreadable)?;
        if let EventData::Scalar { value, .. } = &mut event.data
            && event.end_mark.index > self.length
        {
            value.truncate(value.strip_suffix(FINAL_BREAK).unwrap_or(value).len());
        }
        Ok(event)
    }

    fn node(&mut self, event: Event, depth: usize) -> Outcome {
        let at = event.start_mark;
        if depth > MAX_DEPTH {
            return Err(Limit::Depth.into());
        }
        let (anchor, value) = match event.data {
            EventData::Alias { anchor } => {
                let value = self.anchors.get(&anchor).cloned().flatten();
                return value
                    .ok_or_else(|| invalid(at, "an alias names no anchor that is complete before it"));
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                (anchor, resolve(&value, tag.as_deref(), style).map_err(|reason| invalid(at, reason))?)
            }
            EventData::SequenceStart { anchor, tag, .. } => {
                self.open(at, &anchor, tag, "seq")?;
                (anchor, self.sequence(depth + 1)?)
            }
            EventData::MappingStart { anchor, tag, .. } => {
                self.open(at, &anchor, tag, "map")?;
                (anchor, self.mapping(depth + 1)?)
            }
            _ => return Err(invalid(at, "a value is missing")),
        };
        // Aliases share their values, so a document that multiplies them is caught here, at no cost.
        Limit::check(&value)?;
        self.anchors.extend(anchor.map(|anchor| (anchor, Some(value.clone()))));
        Ok(value)
    }

    fn open(&mut self, at: Mark, anchor: &Option<String>, tag: Option<String>, kind: &str) -> Outcome<()> {
        if tag.is_some_and(|tag| tag.strip_prefix(STANDARD_TAGS) != Some(kind)) {
            return Err(invalid(at, "a tag is not supported"));
        }
        self.anchors.extend(anchor.clone().map(|anchor| (anchor, None)));
        Ok(())
    }

    fn sequence(&mut self, depth: usize) -> Outcome {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event { data: EventData::SequenceEnd, .. } => return Ok(Value::tuple(items)),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Outcome {
        let mut entries = Vec::new();
        while let Some(key) = self.key()? {
            let event = self.next()?;
            let (at, value) = (event.start_mark, self.node(event, depth)?);
            if key == "<<" {
                // Unlike in YAML's own merge, the merged keys replace those written before.
                let takes_several = self.call.is_next_release(crate::Dialect::OpenTofu);
                let mappings =
                    value.items().filter(|_| takes_several).unwrap_or(std::slice::from_ref(&value));
                for mapping in mappings {
                    let merged = mapping.entries().ok_or_else(|| invalid(at, "`<<` takes one mapping"))?;
                    self.call.spend(4 * merged.len())?;
                    entries.extend(merged.iter().cloned());
                }
            } else {
                entries.push((key, value));
            }
        }
        Ok(Value::object(entries))
    }

    /// Gives nothing at the end of the mapping.
    fn key(&mut self) -> Outcome<Option<Name>> {
        let Event { data, start_mark: at, .. } = self.next()?;
        let key = match data {
            EventData::MappingEnd => return Ok(None),
            EventData::Scalar { tag, value, style, .. } => {
                resolve(&value, tag.as_deref(), style).map_err(|reason| invalid(at, reason))?
            }
            _ => Value::null(),
        };
        let name = convert(&key, &Type::String).ok().and_then(|key| key.as_name().cloned());
        name.map(Some).ok_or_else(|| invalid(at, "a key is not a string, number or bool"))
    }
}
