//! Address prefixes in CIDR notation, read and written as Terraform does.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use smol_str::{SmolStr, SmolStrBuilder, format_smolstr};

#[derive(Clone, Copy)]
pub(super) struct Prefix {
    pub address: u128,
    pub length: u32,
    /// 32 or 128.
    pub bits: u32,
}

/// The number whose lowest `count` bits are set.
pub(super) fn low_bits(count: u32) -> u128 {
    1u128.checked_shl(count).map_or(u128::MAX, |bit| bit - 1)
}

impl Prefix {
    /// Clears the host's bits.
    pub fn parse(text: &str) -> Option<Prefix> {
        let (address, length) = text.split_once('/')?;
        let host = Prefix::parse_address(address)?;
        let length = length.parse().ok().filter(|&bits| bits <= host.bits && !length.starts_with('+'))?;
        Some(Prefix { address: host.address & !low_bits(host.bits - length), length, ..host })
    }

    /// A single address. Leading zeros are allowed, and never mean octal.
    pub fn parse_address(text: &str) -> Option<Prefix> {
        let without_leading_zeros = || {
            let fields = text.split_inclusive(['.', ':']).map(|field| {
                let rest = field.trim_start_matches('0');
                let keeps_one =
                    rest.len() < field.len() && !rest.starts_with(|c: char| c.is_ascii_hexdigit());
                &field[field.len() - rest.len() - usize::from(keeps_one)..]
            });
            fields.collect::<String>().parse()
        };
        Some(match text.parse().or_else(|_| without_leading_zeros()).ok()? {
            IpAddr::V4(address) => Prefix { address: address.to_bits().into(), length: 32, bits: 32 },
            IpAddr::V6(address) => Prefix { address: address.to_bits(), length: 128, bits: 128 },
        })
    }

    pub fn last(&self) -> u128 {
        self.address | low_bits(self.bits - self.length)
    }

    /// An IPv4-mapped address counts as IPv4.
    pub fn ip(&self) -> IpAddr {
        match self.bits {
            32 => Ipv4Addr::from_bits(self.address as u32).into(),
            _ => Ipv6Addr::from_bits(self.address).to_canonical(),
        }
    }

    pub fn text(&self) -> SmolStr {
        let IpAddr::V4(address) = self.ip() else { return format_smolstr!("{}/{}", self.ip(), self.length) };
        let mut text = SmolStrBuilder::new();
        for (octet, separator) in address.octets().into_iter().zip([".", ".", ".", "/"]) {
            text.push_str(itoa::Buffer::new().format(octet));
            text.push_str(separator);
        }
        text.push_str(itoa::Buffer::new().format((self.length + 32).saturating_sub(self.bits)));
        text.finish()
    }
}
