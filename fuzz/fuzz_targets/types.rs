#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hivelet_robustness::fuzz("types", input));
