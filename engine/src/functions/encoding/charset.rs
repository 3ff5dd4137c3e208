//! Character encodings, by their IANA names.
//!
//! `encoding_rs` follows the web, which reads some names differently and knows others that IANA does not.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy)]
pub(super) enum Charset {
    /// Each byte up to this one is the character of the same number.
    Direct(u8),
    /// `marked`: with a byte order mark.
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    Web(&'static Encoding),
    /// A Windows code page, but with control characters from 0x80 to 0x9f.
    Iso(&'static Encoding),
}

const ASCII: &str =
    "us-ascii us iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us ibm367 cp367 csascii";
const LATIN_1: &str = "iso-8859-1 iso_8859-1 iso_8859-1:1987 iso-ir-100 latin1 l1 ibm819 cp819 csisolatin1";
const LATIN_5: &str = "iso-8859-9 iso_8859-9 iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5";
/// The starts of the web's names that Terraform refuses.
const REFUSED: &str = "ascii utf8 unicode csunicode ucs iso-10646 iso88 cp125 x- dos- gb2312 gb_2312 csgb2312 chinese \
    csiso58 iso-ir-58 iso-ir-149 ks korean csksc windows-31j windows-949 shift-jis sjis ms932 tis-620 iso-8859-11 \
    big5- cn- koi8_ koi8-ru sun_ visual logical l9";

impl Charset {
    pub fn named(name: &str) -> Option<Charset> {
        let name = name.trim().to_ascii_lowercase();
        let among = |names: &str| names.split(' ').any(|known| known == name);
        Some(match name.as_str() {
            "utf-16" | "csutf16" => Charset::Utf16 { big_endian: true, marked: true },
            "utf-16be" | "csutf16be" => Charset::Utf16 { big_endian: true, marked: false },
            "utf-16le" | "csutf16le" => Charset::Utf16 { big_endian: false, marked: false },
            "csutf8" => Charset::Web(encoding_rs::UTF_8),
            "cp936" | "ms936" | "windows-936" => Charset::Web(encoding_rs::GBK),
            "koi8" | "koi" => return None,
            "latin-9" => Charset::Web(encoding_rs::ISO_8859_15),
            _ if let Some(page) = name.strip_prefix("cswindows") => {
                return Charset::named(&format!("windows-{page}"));
            }
            _ if among(ASCII) => Charset::Direct(0x7f),
            _ if among(LATIN_1) => Charset::Direct(0xff),
            _ if among(LATIN_5) => Charset::Iso(encoding_rs::WINDOWS_1254),
            _ if REFUSED.split(' ').any(|start| name.starts_with(start)) => return None,
            _ => Charset::Web(Encoding::for_label_no_replacement(name.as_bytes())?),
        })
    }

    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Charset::Direct(last) => {
                text.chars().map(|c| u8::try_from(c).ok().filter(|&byte| byte <= last)).collect()
            }
            Charset::Utf16 { big_endian, marked } => {
                let units = marked.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                Some(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Charset::Web(encoding) => {
                let (bytes, _, lossy) = encoding.encode(text);
                (!lossy && !invents_controls(encoding, text)).then(|| bytes.into_owned())
            }
            Charset::Iso(encoding) => {
                let byte =
                    |c: char| match Charset::Web(encoding).encode(c.encode_utf8(&mut [0; 4])).as_deref() {
                        _ if is_upper_control(c) => Some(c as u8),
                        Some(&[byte]) if !is_upper_control(byte.into()) => Some(byte),
                        _ => None,
                    };
                text.chars().map(byte).collect()
            }
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let text = match self {
            Charset::Direct(last) => {
                return bytes.iter().map(|&byte| (byte <= last).then_some(char::from(byte))).collect();
            }
            Charset::Utf16 { big_endian, marked } => {
                let (encoding, bytes) = match bytes {
                    [0xff, 0xfe, rest @ ..] if marked => (UTF_16LE, rest),
                    [0xfe, 0xff, rest @ ..] if marked => (UTF_16BE, rest),
                    _ => (if big_endian { UTF_16BE } else { UTF_16LE }, bytes),
                };
                encoding.decode_without_bom_handling(bytes).0.into_owned()
            }
            Charset::Web(encoding) => {
                let text = encoding.decode_without_bom_handling(bytes).0;
                (!invents_controls(encoding, &text)).then_some(text)?.into_owned()
            }
            Charset::Iso(encoding) => {
                let text = encoding.decode_without_bom_handling(bytes).0;
                let pairs = bytes.iter().map(|&byte| char::from(byte)).zip(text.chars());
                pairs.map(|(raw, decoded)| if is_upper_control(raw) { raw } else { decoded }).collect()
            }
        };
        (!text.contains(char::REPLACEMENT_CHARACTER)).then_some(text)
    }
}

/// One of the DOS and EBCDIC encodings that Terraform supports and the web does not.
pub(super) fn is_ibm_code_page(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let page = ["ibm", "csibm", "cp"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
    "037 437 850 852 855 00858 860 862 863 865 1047 01140".split(' ').any(|known| known == page)
}

fn is_upper_control(c: char) -> bool {
    ('\u{80}'..='\u{9f}').contains(&c)
}

/// The web fills the gaps of single-byte encodings with control characters.
fn invents_controls(encoding: &'static Encoding, text: &str) -> bool {
    encoding.is_single_byte() && text.contains(is_upper_control)
}
