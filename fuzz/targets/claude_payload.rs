//! Runs `regent_daemon::fuzz::claude_payload`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::claude_payload(data));
