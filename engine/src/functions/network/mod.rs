//! Arithmetic on IP address prefixes.

mod prefix;

use dashu_int::ops::UnsignedAbs;
use prefix::{Prefix, low_bits};
use smol_str::ToSmolStr;

use super::{BOOL, STRING, STRINGS};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::{Dialect, IBig, Type, Value};

const PREFIX: Param = Param::string("prefix");
const NEW_BITS: Param = Param::number("newbits");

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "cidrcontains",
        "Whether an address or a prefix lies within a prefix.",
        &[PREFIX, Param::string("contained")],
        BOOL,
        contains,
    )
    .only(Dialect::OpenTofu)
    .nullable(),
    Builtin::new(
        "cidrhost",
        "The address of a host within a prefix. A negative number counts from the end.",
        &[PREFIX, Param::number("hostnum")],
        STRING,
        host,
    ),
    Builtin::new("cidrnetmask", "The subnet mask of an IPv4 prefix.", &[PREFIX], STRING, netmask),
    Builtin::new(
        "cidrsubnet",
        "One of the subnets that a prefix has when it is made longer by some bits.",
        &[PREFIX, NEW_BITS, Param::number("netnum")],
        STRING,
        subnet,
    ),
    Builtin::new(
        "cidrsubnets",
        "Consecutive subnets of a prefix, each longer by some bits.",
        &[PREFIX],
        STRINGS,
        subnets,
    )
    .variadic(NEW_BITS),
];

fn network(call: &Call) -> Outcome<Prefix> {
    Prefix::parse(call.string(0)?)
        .ok_or_else(|| CallError::argument(0, "expected a prefix such as `10.0.0.0/16`"))
}

fn whole_number(call: &Call, index: usize) -> Outcome<IBig> {
    let number = call.number(index)?;
    let whole =
        number.as_i64().map(IBig::from).or_else(|| number.to_integer().filter(|_| number.is_integer()));
    whole.ok_or_else(|| CallError::argument(index, "expected a whole number"))
}

/// Terraform checks the range of a number by these bits alone.
fn low_64_bits(number: &IBig) -> u64 {
    number.unsigned_abs() & u64::MAX
}

/// Puts a number into an address, `shift` bits from its end. As in Terraform, the result's sign is dropped.
fn insert(network: Prefix, number: IBig, shift: u32) -> Option<u128> {
    let address = (IBig::from(network.address) | number << shift as usize).unsigned_abs();
    u128::try_from(address).ok().filter(|&address| address <= low_bits(network.bits))
}

fn host(call: &mut Call) -> Outcome {
    let (network, number) = (network(call)?, whole_number(call, 1)?);
    let hosts = IBig::ONE << (network.bits - network.length) as usize;
    let number = match number < IBig::ZERO {
        true => Some(hosts + number).filter(|number| *number >= IBig::ZERO),
        false => (IBig::from(low_64_bits(&number) as i64) < hosts).then_some(number),
    };
    // Terraform numbers the hosts of an IPv4-mapped prefix as if its addresses had 32 bits.
    let shift = if network.ip().is_ipv4() { network.bits - 32 } else { 0 };
    let address = number.and_then(|number| insert(network, number, shift)).ok_or_else(|| {
        CallError::argument(1, format!("a prefix of {} bits has no host of that number", network.length))
    })?;
    Ok(Value::String(Prefix { address, ..network }.ip().to_smolstr()))
}

fn netmask(call: &mut Call) -> Outcome {
    let network = network(call)?;
    if !network.ip().is_ipv4() {
        return Err(CallError::argument(0, "only an IPv4 prefix has a subnet mask"));
    }
    Ok(Value::String(
        Prefix { address: !low_bits(network.bits - network.length), ..network }.ip().to_smolstr(),
    ))
}

fn longer(network: Prefix, new_bits: i64, argument: usize) -> Outcome<u32> {
    let length = u32::try_from(new_bits.saturating_add(network.length.into())).ok();
    length.filter(|&length| length <= network.bits).ok_or_else(|| {
        CallError::argument(
            argument,
            format!("a prefix of {} bits cannot be made longer by {new_bits}", network.length),
        )
    })
}

fn subnet(call: &mut Call) -> Outcome {
    let (network, new_bits, number) = (network(call)?, call.integer(1)?, whole_number(call, 2)?);
    let length = longer(network, new_bits, 1)?;
    let fits = !(0..64).contains(&new_bits) || low_64_bits(&number) >> new_bits == 0;
    let address = insert(network, number, network.bits - length).filter(|_| fits);
    let address =
        address.ok_or_else(|| CallError::argument(2, format!("it does not fit in {new_bits} bits")))?;
    Ok(Value::String(Prefix { address, length, ..network }.text()))
}

fn subnets(call: &mut Call) -> Outcome {
    let network = network(call)?;
    let mut last_taken =
        network.address.checked_sub(1).filter(|_| network.bits == 32 || network.ip().is_ipv6());
    let mut subnets = Vec::with_capacity(call.args.len() - 1);
    for index in 1..call.args.len() {
        let new_bits = call.integer(index)?;
        if !(1..=32).contains(&new_bits) {
            return Err(CallError::argument(index, "it must be from 1 to 32"));
        }
        let length = longer(network, new_bits, index)?;
        let Some(taken) = last_taken else {
            return Err(CallError::argument(0, "it must not start at address zero, or be IPv4-mapped"));
        };
        let address =
            (taken | low_bits(network.bits - length)).checked_add(1).filter(|&next| next <= network.last());
        let address = address
            .ok_or_else(|| CallError::argument(index, "the prefix has no room left for this subnet"))?;
        let subnet = Prefix { address, length, ..network };
        last_taken = Some(subnet.last());
        subnets.push(Value::String(subnet.text()));
    }
    Ok(Value::list(Type::String, subnets))
}

fn contains(call: &mut Call) -> Outcome {
    let (network, text) = (network(call)?, call.string(1)?);
    let inner = Prefix::parse_address(text).or_else(|| Prefix::parse(text));
    let inner = inner.ok_or_else(|| CallError::argument(1, "expected an IP address or a prefix"))?;
    if inner.ip().is_ipv4() != network.ip().is_ipv4() {
        return Err(CallError::argument(1, "an IPv4 address cannot be compared with an IPv6 address"));
    }
    let last = |prefix: Prefix| Prefix { address: prefix.last(), ..prefix }.ip();
    Ok((network.ip() <= inner.ip() && last(inner) <= last(network)).into())
}
