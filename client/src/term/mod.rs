//! Everything that is written to the terminal.
//!
//! Invariant: recorded text is only ever text. A [`Page`] takes nothing but [`Line`]s, a `Line` neutralises all that
//! is put into it, and only [`Terminal`] holds stdout and stderr.

mod line;
mod output;
mod page;
mod pager;
pub mod theme;
mod time;

pub use line::Line;
pub use output::{ColorChoice, Terminal};
pub use page::Page;
pub use time::now;
