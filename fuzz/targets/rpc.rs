//! Runs `regent_daemon::fuzz::rpc`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::rpc(data));
