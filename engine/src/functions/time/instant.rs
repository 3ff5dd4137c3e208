//! Timestamps and durations, in the notations that Terraform accepts.

use std::fmt::{self, Display};

use jiff::SignedDuration;
use jiff::civil::DateTime;

/// The calendar repeats after this many years. Dates are held one cycle early, which leaves room to pass 9999.
const CYCLE: i16 = 400;

#[derive(Clone, Copy)]
pub(crate) struct Instant {
    /// The local date and time, with its year a `CYCLE` early.
    pub local: DateTime,
    pub offset_minutes: i32,
}

/// Terraform's functions do not all read timestamps alike.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    Rfc3339,
    /// RFC 3339, but the hour may have one digit, the fraction a comma, and the offset may reach 24:60.
    Lenient,
    /// As lenient, with one digit enough for any field after the year; the time or its zone may be left out.
    Yaml,
}

struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn eat(&mut self, any_of: &[char]) -> Option<()> {
        self.0 = self.0.strip_prefix(any_of)?;
        Some(())
    }

    fn take_while(&mut self, most: usize, wanted: fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.bytes().take(most).take_while(wanted).count());
        self.0 = rest;
        taken
    }

    fn digits(&mut self) -> &'a str {
        self.take_while(usize::MAX, u8::is_ascii_digit)
    }

    /// A number of two digits, or of `fewest`.
    fn field(&mut self, fewest: usize) -> Option<i8> {
        Some(self.take_while(2, u8::is_ascii_digit)).filter(|digits| digits.len() >= fewest)?.parse().ok()
    }

    fn field_after(&mut self, separator: char, fewest: usize) -> Option<i8> {
        self.eat(&[separator])?;
        self.field(fewest)
    }

    fn offset_minutes(&mut self, strict: bool) -> Option<i32> {
        if self.eat(&['Z']).is_some() {
            return Some(0);
        }
        let sign = if self.0.starts_with('-') { -1 } else { 1 };
        self.eat(&['+', '-'])?;
        let (hours, minutes) = (i32::from(self.field(2)?), i32::from(self.field_after(':', 2)?));
        let slack = i32::from(!strict);
        (hours < 24 + slack && minutes < 60 + slack).then_some(sign * (hours * 60 + minutes))
    }
}

impl Instant {
    pub fn parse(text: &str, notation: Notation) -> Option<Instant> {
        let (strict, yaml) = (notation == Notation::Rfc3339, notation == Notation::Yaml);
        let fewest = if yaml { 1 } else { 2 };
        let mut scan = Scanner(text);
        let year: i16 = Some(scan.digits()).filter(|digits| digits.len() == 4)?.parse().ok()?;
        let (month, day) = (scan.field_after('-', fewest)?, scan.field_after('-', fewest)?);
        let (mut hour, mut minute, mut second, mut nanosecond, mut offset_minutes) = (0, 0, 0, 0, 0);
        if !(yaml && scan.0.is_empty()) {
            let has_zone = !yaml || scan.take_while(usize::MAX, |&byte| byte == b' ').is_empty();
            if has_zone {
                scan.eat(if yaml { &['T', 't'] } else { &['T'] })?;
            }
            hour = scan.field(if strict { 2 } else { 1 })?;
            (minute, second) = (scan.field_after(':', fewest)?, scan.field_after(':', fewest)?);
            if scan.eat(if strict { &['.'] } else { &['.', ','] }).is_some() {
                let digits = scan.digits();
                let digits = &digits[..digits.len().min(9)];
                nanosecond = digits.parse::<i32>().ok()? * 10i32.pow(9 - digits.len() as u32);
            }
            if has_zone {
                offset_minutes = scan.offset_minutes(strict)?;
            }
        }
        let local = DateTime::new(year - CYCLE, month, day, hour, minute, second, nanosecond).ok()?;
        scan.0.is_empty().then_some(Instant { local, offset_minutes })
    }

    pub fn year(&self) -> i16 {
        self.local.year() + CYCLE
    }

    pub fn plus(self, duration: SignedDuration) -> Instant {
        Instant { local: self.local.saturating_add(duration), ..self }
    }

    pub fn in_utc(self) -> DateTime {
        self.plus(SignedDuration::from_mins((-self.offset_minutes).into())).local
    }

    pub fn offset(&self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }
}

/// RFC 3339, to the second.
impl Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (local, sign) = (self.local, if self.year() < 0 { "-" } else { "" });
        write!(f, "{sign}{:04}-{:02}-{:02}", self.year().abs(), local.month(), local.day())?;
        write!(f, "T{:02}:{:02}:{:02}", local.hour(), local.minute(), local.second())?;
        if self.offset_minutes == 0 { f.write_str("Z") } else { f.write_str(&self.offset(":")) }
    }
}

/// A duration such as `-1h30.5m`, which must fit 64 bits of nanoseconds.
pub(super) fn parse_duration(text: &str) -> Option<SignedDuration> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut scan = Scanner(text.strip_prefix(['+', '-']).unwrap_or(text));
    if scan.0 == "0" {
        return Some(SignedDuration::ZERO);
    }
    let mut total = 0i128;
    loop {
        let whole = scan.digits();
        let fraction = scan.eat(&['.']).map_or("", |()| scan.digits());
        let unit: i128 = match scan.take_while(usize::MAX, |byte| !matches!(byte, b'.' | b'0'..=b'9')) {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u64>().ok() };
        let fraction = &fraction[..fraction.len().min(18)];
        total += i128::from(value(whole)?) * unit;
        total += (value(fraction)? as f64 * (unit as f64 / 10f64.powi(fraction.len() as i32))) as i128;
        let nanoseconds = i64::try_from(sign * total).ok()?;
        if scan.0.is_empty() {
            return Some(SignedDuration::from_nanos(nanoseconds));
        }
    }
}
