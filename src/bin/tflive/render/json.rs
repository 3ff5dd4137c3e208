//! JSON on standard output, which may be a terminal.

use std::io::{self, BufWriter, StdoutLock, Write};

use super::is_unruly;

/// JSON itself escapes only the first 32 control characters. This escapes the others too.
pub fn stdout() -> BufWriter<impl Write> {
    BufWriter::new(Escaping(io::stdout().lock()))
}

struct Escaping(StdoutLock<'static>);

impl Write for Escaping {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const DELETE: u8 = 0x7f;
        if bytes.is_ascii() && !bytes.contains(&DELETE) {
            return self.0.write(bytes);
        }
        for chunk in bytes.utf8_chunks() {
            let (text, mut written) = (chunk.valid(), 0);
            for (at, letter) in text.char_indices().filter(|(_, letter)| is_unruly(*letter)) {
                write!(self.0, "{}\\u{:04x}", &text[written..at], u32::from(letter))?;
                written = at + letter.len_utf8();
            }
            self.0.write_all(&text.as_bytes()[written..])?;
            self.0.write_all(chunk.invalid())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
