//! Runs `regent_daemon::fuzz::pack`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::pack(data));
