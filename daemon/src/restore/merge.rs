//! Three-way reversal of one change to a file that has changed again. Pure.
//!
//! Changes collide only if they share a line, or add different lines at one place: unlike in git, neighbours merge.
//! A BOM, the kind of line ending, the last newline and the executable bit are each merged apart from the lines.

use std::ops::Range;

use bstr::ByteSlice;

use crate::attribution::lines::{self, BOM, Region};
use crate::model::Label;

/// A regular file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Version {
    pub is_executable: bool,
    pub bytes: Vec<u8>,
    /// One for each line.
    pub labels: Vec<Label>,
}

/// The lines of each side that collide, in the order `written`, `now`, `earlier`.
pub type Collision = [Range<usize>; 3];

/// The side that changed, or else `now`.
fn three_way<T: PartialEq>(written: T, now: T, earlier: T) -> T {
    if now == written { earlier } else { now }
}

/// Takes the change from `earlier` to `written` out of `now`. Collisions stand between markers, labelled `marker`.
/// None if the bytes of a binary file collide.
pub fn reverse(
    written: &Version,
    now: &Version,
    earlier: &Version,
    marker: Label,
) -> Option<(Version, Vec<Collision>)> {
    let is_executable = three_way(written.is_executable, now.is_executable, earlier.is_executable);
    let whole = |version: &Version| Some((Version { is_executable, ..version.clone() }, Vec::new()));
    if written.bytes == earlier.bytes || now.bytes == earlier.bytes {
        return whole(now);
    } else if written.bytes == now.bytes {
        return whole(earlier);
    }
    let sides = [written, now, earlier];
    if sides.iter().any(|side| lines::is_binary(&side.bytes)) {
        return None;
    }
    let is_uniform = !sides.iter().any(|side| has_mixed_endings(&side.bytes));
    let [base, ours, theirs] = sides.map(|side| Plain::of(&side.bytes, is_uniform));
    // A side with no line has no say.
    let pick = |of: fn(&Plain) -> Option<bool>| {
        let base_has = of(&base).or(of(&ours));
        three_way(base_has, of(&ours).or(base_has), of(&theirs).or(base_has)).or(of(&theirs)).unwrap_or_default()
    };
    let (bom, crlf, is_unended) = (pick(|side| side.bom), pick(|side| side.crlf), pick(|side| side.is_unended));

    let (mut merged, collisions) =
        merge_lines(&base.text, (&ours.text, &now.labels), (&theirs.text, &earlier.labels), marker);
    if crlf {
        merged.bytes = merged.bytes.replace("\n", "\r\n");
    }
    // An empty last line exists only through its ending.
    if let Some(last) = lines::split(&merged.bytes).pop().filter(|_| is_unended && collisions.is_empty()) {
        let is_own_cr = sides.iter().any(|side| side.bytes.ends_with(&last[..last.len() - 1]));
        let ending = if crlf || last.ends_with(b"\r\n") && !is_own_cr { 2 } else { 1 };
        let cut = if last.len() > ending { ending } else { 0 };
        merged.bytes.truncate(merged.bytes.len() - cut);
    }
    if bom && !merged.bytes.is_empty() {
        merged.bytes.splice(..0, BOM.iter().copied());
    }
    Some((Version { is_executable, ..merged }, collisions))
}

fn has_mixed_endings(bytes: &[u8]) -> bool {
    let crlf = bytes.find_iter("\r\n").count();
    crlf > 0 && crlf < bytes.find_iter("\n").count()
}

/// A text with no BOM, in which every line is ended: by LF, unless a side mixes its endings.
struct Plain {
    text: Vec<u8>,
    bom: Option<bool>,
    crlf: Option<bool>,
    is_unended: Option<bool>,
}

impl Plain {
    fn of(bytes: &[u8], is_uniform: bool) -> Self {
        let body = bytes.strip_prefix(BOM).unwrap_or(bytes);
        let crlf = (is_uniform && body.contains(&b'\n')).then(|| body.contains_str("\r\n"));
        let is_unended = body.last().map(|last| *last != b'\n');
        let mut text = if crlf == Some(true) { body.replace("\r\n", "\n") } else { body.to_vec() };
        if is_unended == Some(true) {
            let follows_crlf = text.rfind_byte(b'\n').is_some_and(|end| text[..end].ends_with(b"\r"));
            text.extend(if follows_crlf { "\r\n" } else { "\n" }.bytes());
        }
        Self { text, bom: (!bytes.is_empty()).then_some(body.len() < bytes.len()), crlf, is_unended }
    }
}

/// One side of a merge, and how far it has been read.
struct Side<'a> {
    lines: Vec<&'a [u8]>,
    labels: &'a [Label],
    /// Its changes from the base that are still to come.
    hunks: std::collections::VecDeque<Region>,
    /// How far its lines lie from the base's, after the changes that are past.
    shift: isize,
}

impl<'a> Side<'a> {
    fn new(base: &[u8], (text, labels): (&'a [u8], &'a [Label])) -> Self {
        Self { lines: lines::split(text), labels, hunks: lines::hunks(base, text).into(), shift: 0 }
    }

    fn line_for(&self, base: usize) -> usize {
        base.saturating_add_signed(self.shift)
    }

    /// Goes past its next change, if that is one for which `takes` holds.
    fn pass(&mut self, takes: impl Fn(&Range<usize>) -> bool) -> Option<Region> {
        let hunk = self.hunks.pop_front_if(|hunk| takes(&hunk.old))?;
        self.shift = hunk.new.end as isize - hunk.old.end as isize;
        Some(hunk)
    }

    fn copy(&self, range: Range<usize>, to: &mut Version) {
        to.bytes.extend(self.lines[range.clone()].concat());
        to.labels.extend(range.map(|line| self.labels.get(line).copied().unwrap_or_default()));
    }
}

fn collide(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end || a == b
}

fn merge_lines(
    base: &[u8],
    now: (&[u8], &[Label]),
    earlier: (&[u8], &[Label]),
    marker: Label,
) -> (Version, Vec<Collision>) {
    let (mut now, mut earlier) = (Side::new(base, now), Side::new(base, earlier));
    let (mut merged, mut collisions, mut copied) = (Version::default(), Vec::new(), 0);
    let next = |side: &Side| side.hunks.front().map(|hunk| (hunk.old.start, hunk.old.end));
    while let Some((start, end)) = next(&now).into_iter().chain(next(&earlier)).min() {
        let (mut span, from) = (start..end, (now.line_for(start), earlier.line_for(start)));
        let (mut changed, mut adds) = ([false; 2], false);
        while let Some((side, hunk)) = [&mut now, &mut earlier]
            .into_iter()
            .enumerate()
            .find_map(|(at, side)| Some((at, side.pass(|hunk| collide(hunk, &span))?)))
        {
            (changed[side], span.end) = (true, span.end.max(hunk.old.end));
            adds |= !hunk.new.is_empty();
        }
        let (ours, theirs) = (from.0..now.line_for(span.end), from.1..earlier.line_for(span.end));
        now.copy(copied..ours.start, &mut merged);
        copied = ours.end;
        if !adds {
            // Lines that either side removes are gone.
        } else if !changed[1] || now.lines[ours.clone()] == earlier.lines[theirs.clone()] {
            now.copy(ours, &mut merged);
        } else if !changed[0] {
            earlier.copy(theirs, &mut merged);
        } else {
            collisions.push([span, ours.clone(), theirs.clone()]);
            for (heading, side, range) in [("<<<<<<< now\n", &now, ours), ("=======\n", &earlier, theirs)] {
                merged.bytes.extend(heading.bytes());
                merged.labels.push(marker);
                side.copy(range, &mut merged);
            }
            merged.bytes.extend(b">>>>>>> taken back\n");
            merged.labels.push(marker);
        }
    }
    now.copy(copied..now.lines.len(), &mut merged);
    (merged, collisions)
}

#[cfg(test)]
mod tests;
