//! Requests as lines, under a limit for each and one for all connections together.

use std::io;
use std::time::Duration;

use regent_protocol::MAX_REQUEST_BYTES;
use tokio::io::{AsyncBufRead, AsyncBufReadExt};
use tokio::sync::{Semaphore, SemaphorePermit};

/// A request this short is read whatever other connections hold.
const FREE_BYTES: usize = 256 << 10;
/// What longer requests may hold between them, from their first byte until they are answered.
pub const SHARED_BYTES: usize = 2 * MAX_REQUEST_BYTES;
/// How long a client may fall silent in the middle of a long request before its share is taken back.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// The memory that long requests share, in bytes.
pub struct Allowance(Semaphore);

impl Allowance {
    pub const fn new() -> Self {
        Self(Semaphore::const_new(SHARED_BYTES))
    }
}

pub enum Line<'a> {
    Whole(Held<'a>),
    /// It was read to its end and thrown away.
    Refused(Excess),
    End,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Excess {
    TooLong,
    NoRoom,
    TooSlow,
}

/// A line, and its share of the allowance.
#[derive(Default)]
pub struct Held<'a> {
    pub bytes: Vec<u8>,
    share: Option<SemaphorePermit<'a>>,
}

impl<'a> Held<'a> {
    fn extend(mut self, more: &[u8], allowance: &'a Allowance) -> Result<Self, Excess> {
        let length = self.bytes.len() + more.len();
        if length > MAX_REQUEST_BYTES {
            return Err(Excess::TooLong);
        }
        if length > FREE_BYTES {
            // Waiting for room would let half-read requests wait for each other.
            let share = allowance.0.try_acquire_many(more.len() as u32).map_err(|_| Excess::NoRoom)?;
            match &mut self.share {
                Some(held) => held.merge(share),
                None => self.share = Some(share),
            }
        }
        self.bytes.extend_from_slice(more);
        Ok(self)
    }
}

/// The last line needs no line feed.
pub async fn read_line<'a>(reader: &mut (impl AsyncBufRead + Unpin), allowance: &'a Allowance) -> io::Result<Line<'a>> {
    let mut line = Ok(Held::default());
    loop {
        let chunk = match &line {
            Ok(Held { share: Some(_), .. }) => match tokio::time::timeout(PATIENCE, reader.fill_buf()).await {
                Ok(chunk) => chunk?,
                Err(_) => {
                    line = Err(Excess::TooSlow);
                    continue;
                }
            },
            _ => reader.fill_buf().await?,
        };
        let (length, feed) = (chunk.len(), bstr::ByteSlice::find_byte(chunk, b'\n'));
        line = line.and_then(|held| held.extend(&chunk[..feed.unwrap_or(length)], allowance));
        reader.consume(feed.map_or(length, |at| at + 1));
        match line {
            Ok(held) if length == 0 && held.bytes.is_empty() => return Ok(Line::End),
            _ if length == 0 || feed.is_some() => return Ok(line.map_or_else(Line::Refused, Line::Whole)),
            _ => {}
        }
    }
}
