//! After any edit, only what changed is evaluated, and the result equals a fresh evaluation.

pub mod generator;
mod property;
mod ripples;

pub use self::property::everything;
