//! Runs `regent_daemon::fuzz::transcript`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::transcript(data));
