//! A linter with one rule, which it checks on evaluated values: no subnet is larger than a /25.
//!
//! Run it as `cargo run --example lint examples/network`.

use tflive::{Filter, Options, Snapshot};

fn main() -> Result<(), tflive::Error> {
    let snapshot = Snapshot::open(std::env::args().nth(1).unwrap_or_else(|| ".".into()), Options::new())?;
    for entry in snapshot.entries(&Filter::all()).iter().filter(|it| it.resource_type() == Some("aws_subnet"))
    {
        // An unknown or sensitive value has no text, so the rule says nothing of it.
        let range = entry.value().and_then(|subnet| subnet.get("cidr_block"));
        let Some(range) = range.as_ref().and_then(|range| range.as_str()) else { continue };
        if range.rsplit('/').next().and_then(|bits| bits.parse::<u8>().ok()).is_some_and(|bits| bits < 25) {
            let place = snapshot
                .argument_location(entry, "cidr_block")?
                .map_or_else(|| snapshot.location(entry), Ok)?;
            println!("{place}: {} has {range}, which is larger than a /25", entry.address());
        }
    }
    Ok(())
}
