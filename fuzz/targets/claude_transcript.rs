//! Runs `regent_daemon::fuzz::claude_transcript`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| regent_daemon::fuzz::claude_transcript(data));
