//! The file that holds one built-in provider, of which only the parts in use are ever decompressed.
//!
//! It starts with a line of JSON that lists its chunks. Each chunk is compressed by itself, and has a line for
//! each of some neighbouring keys: the key, a tab, and JSON.

use std::io::Read;
use std::sync::OnceLock;

use serde::Deserialize;

/// The texts of one provider, by key.
pub(crate) struct Archive {
    pub version: &'static str,
    /// The types whose schema has a version above zero, sorted.
    schema_versions: Vec<(&'static str, u64)>,
    /// Sorted by key.
    chunks: Vec<Chunk>,
}

struct Chunk {
    first_key: &'static str,
    compressed: &'static [u8],
    text: OnceLock<String>,
}

#[derive(Deserialize)]
struct Index<'a> {
    version: &'a str,
    schema_versions: Vec<(&'a str, u64)>,
    /// The first key and the length of each.
    chunks: Vec<(&'a str, usize)>,
}

const SOUND: &str = "a test decodes all of the built-in data";

impl Archive {
    pub(super) fn open(bytes: &'static [u8]) -> Self {
        let (index, mut rest) =
            bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').expect(SOUND) + 1);
        let Index { version, schema_versions, chunks } = serde_json::from_slice(index).expect(SOUND);
        let chunks = chunks.into_iter().map(|(first_key, length)| Chunk {
            first_key,
            compressed: rest.split_off(..length).expect(SOUND),
            text: OnceLock::new(),
        });
        Self { version, schema_versions, chunks: chunks.collect() }
    }

    pub fn schema_version(&self, kind: &str) -> Option<u64> {
        let position = self.schema_versions.binary_search_by_key(&kind, |(known, _)| known).ok()?;
        Some(self.schema_versions[position].1)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let chunk = self.chunks[..self.chunks.partition_point(|chunk| chunk.first_key <= key)].last()?;
        chunk.entries().find(|(known, _)| *known == key).map(|(_, text)| text)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.chunks.iter().flat_map(Chunk::entries).map(|(key, _)| key)
    }
}

impl Chunk {
    fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        let text = self.text.get_or_init(|| {
            let mut text = String::new();
            flate2::bufread::DeflateDecoder::new(self.compressed).read_to_string(&mut text).expect(SOUND);
            text
        });
        text.lines().filter_map(|line| line.split_once('\t'))
    }
}
