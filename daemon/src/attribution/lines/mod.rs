//! Which line of a file's new version is which line of the old one.
//!
//! Content is bytes in any encoding. Lines end at LF only, as in git, and keep their ending.
//!
//! [`carry`] starts from the plain diff (`diff`), looks again at the regions that the diff could have got wrong
//! (`regroup`, comparing `tokens`), and lets go of trivial lines that were paired by chance (`strays`).

mod buffer;
mod carry;
mod diff;
mod line;
mod moves;
mod regroup;
mod resemblance;
mod strays;
mod text;
mod tokens;
mod unified;

#[cfg(test)]
mod tests;

pub use buffer::buffer_sources;
pub use carry::{Carry, Fate, align, align_widely, carry, carry_within, likeliest_predecessor};
pub use diff::{Region, hunks};
pub use line::{BOM, fingerprint, is_trivial, key, weight};
pub use moves::{Move, Print, find_moves};
pub use resemblance::similarity;
pub use text::{count, is_binary, nth, shown, split, without_ending};
pub use unified::{unified_as, unified_from};
