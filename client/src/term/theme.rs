//! The colours. They come from the terminal's own palette, so that they suit light and dark backgrounds.

use anstyle::{Ansi256Color, AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const THINKING: Style = Style::new().italic();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const DOUBT: Style = AnsiColor::Yellow.on_default();
/// What a search has found.
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();

/// Sessions need more hues than the palette has left. These mid-tones avoid its red and yellow, which have meanings.
const SESSION_COLORS: [u8; 10] = [33, 170, 36, 135, 70, 168, 38, 105, 173, 72];

/// A session's colour, the same in every command and every release.
pub fn session(id: &str) -> Style {
    let fnv = id.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    Ansi256Color(SESSION_COLORS[(fnv >> 8) as usize % SESSION_COLORS.len()]).on_default()
}
