//! Text that a person pipes in or has saved in a file.

use std::io::{IsTerminal, Read};
use std::path::Path;

use crate::error::{Error, Result};

/// With its escapes, this much still fits a request to the daemon.
const MOST_BYTES: u64 = 32 << 20;

/// The file, or standard input for `-`. A byte order mark names its encoding, as PowerShell's UTF-16 has one.
/// `cure` says what to give.
pub fn read(file: &Path, cure: &str) -> Result<String> {
    let is_piped = file == Path::new("-");
    let name = if is_piped { "standard input".into() } else { file.display().to_string() };
    if is_piped && std::io::stdin().is_terminal() {
        return Err(Error::usage("there is nothing to read: standard input is a terminal", cure));
    }
    let mut bytes = Vec::new();
    let mut fill = |source: &mut dyn Read| source.take(MOST_BYTES + 1).read_to_end(&mut bytes);
    let read = if is_piped {
        fill(&mut std::io::stdin())
    } else {
        std::fs::File::open(file).and_then(|mut file| fill(&mut file))
    };
    if read.map_err(|error| Error::new(format!("cannot read {name}: {error}"), cure))? as u64 > MOST_BYTES {
        return Err(Error::new(format!("{name} has more than {} MB", MOST_BYTES >> 20), "give the part that matters"));
    }
    if [&b"PK\x03\x04"[..], b"\x1f\x8b"].iter().any(|magic| bytes.starts_with(magic)) {
        return Err(Error::new(format!("{name} is compressed"), "unpack it first"));
    }
    // A pipe or a cut may have taken the mark of UTF-16.
    let is_wide = matches!(bytes[..], [1..=255, 0, 1..=255, 0, ..]);
    Ok(if is_wide { encoding_rs::UTF_16LE } else { encoding_rs::UTF_8 }.decode(&bytes).0.into_owned())
}
