//! Runs `regent_daemon::fuzz::payload`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::payload(data));
