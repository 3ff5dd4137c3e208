//! JSON on standard output, which may be a terminal.

use std::io::{self, BufWriter, Write};

use super::is_unruly;

/// JSON itself escapes only the first 32 control characters. This escapes the others too.
pub fn stdout() -> io::Result<BufWriter<impl Write>> {
    // The standard handle searches all that it is given for a line break, and a plan has one in many megabytes.
    #[cfg(unix)]
    let out = std::fs::File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?);
    #[cfg(not(unix))]
    let out = io::stdout().lock();
    Ok(BufWriter::new(Escaping(out)))
}

struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const DELETE: u8 = 0x7f;
        if bytes.iter().fold(0, |highest, byte| highest.max(*byte)) < DELETE {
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
