//! Writes values as HCL, laid out as `terraform fmt` would.

use crate::functions::{Outcome, graphemes};
use crate::limits::MAX_STRING_BYTES;
use crate::{Limit, Value, quote};

#[derive(Default)]
struct Line {
    /// The key, where the line starts an attribute.
    key: String,
    rest: String,
    /// Brackets opened less brackets closed.
    opens: isize,
}

/// Collects known, unmarked values.
#[derive(Default)]
pub(super) struct Writer {
    done: Vec<Line>,
    line: Line,
    /// Written so far, without layout.
    bytes: usize,
}

impl Writer {
    pub fn attribute(&mut self, key: &str, value: &Value) {
        self.line.key = if tflive_syntax::is_identifier(key) { key.into() } else { quote(key) };
        self.bytes += key.len();
        self.value(value);
        self.end_line();
    }

    pub fn value(&mut self, value: &Value) {
        match (value, value.items(), value.entries()) {
            _ if self.bytes > MAX_STRING_BYTES => {}
            (Value::String(text), ..) => self.text(&quote(text), 0),
            (Value::Number(number), ..) => self.text(&number.to_string(), 0),
            (Value::Bool(flag), ..) => self.text(&flag.to_string(), 0),
            (_, Some(items), _) => {
                self.text("[", 1);
                for (index, item) in items.iter().enumerate() {
                    self.text(if index > 0 { ", " } else { "" }, 0);
                    self.value(item);
                }
                self.text("]", -1);
            }
            (_, _, Some(entries)) if entries.is_empty() => self.text("{}", 0),
            (_, _, Some(entries)) => {
                self.text("{", 1);
                self.end_line();
                entries.iter().for_each(|(key, member)| self.attribute(key, member));
                self.text("}", -1);
            }
            _ => self.text("null", 0),
        }
    }

    fn text(&mut self, text: &str, opens: isize) {
        self.line.rest.push_str(text);
        self.line.opens += opens;
        self.bytes += text.len();
    }

    fn end_line(&mut self) {
        self.done.push(std::mem::take(&mut self.line));
    }

    pub fn finish(mut self) -> Outcome {
        Limit::check_string_length(self.bytes)?;
        self.end_line();
        let is_aligned = |line: &Line| !line.key.is_empty() && line.opens == 0;
        let mut out = String::new();
        // One level for each line that left brackets open, with their number.
        let mut levels: Vec<isize> = Vec::new();
        for run in self.done.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
            let widest = run.iter().map(|line| graphemes::count(&line.key)).max().unwrap_or(0);
            for line in run {
                let mut closed = -line.opens;
                while closed > 0
                    && let Some(open) = levels.pop()
                {
                    levels.extend((open > closed).then_some(open - closed));
                    closed -= open;
                }
                out.push_str(&"  ".repeat(levels.len()));
                levels.extend((line.opens > 0).then_some(line.opens));
                if !line.key.is_empty() {
                    out.extend([&line.key, &" ".repeat(widest - graphemes::count(&line.key)), " = "]);
                }
                out.extend([&line.rest, "\n"]);
                Limit::check_string_length(out.len())?;
            }
        }
        out.pop();
        Ok(Value::string(out))
    }
}
