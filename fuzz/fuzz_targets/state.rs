//! Any bytes give a state whose instances can all be read, or a cause.

#![no_main]

use tflive_config::supplied::State;
use tflive_engine::{Style, render};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match State::from_bytes(bytes) {
        Ok(state) => state.addresses().for_each(|address| {
            render(&state.instance(address, None).expect("a listed instance exists"), Style::default());
        }),
        Err(why) => assert!(!why.cause.is_empty()),
    }
});
