//! A line's earlier versions. Its label names the last step that touched it, and that step's `before` has the
//! label from before, so the walk visits only the steps that matter.

use regent_protocol::{self as wire, LineChange};

use super::Query;
use crate::attribution::lines;
use crate::model::*;
use crate::store::{Bytes, Result};

const MAX_VERSIONS: usize = 50;
/// Each version of the file is read, compared and masked whole, so a large file's lines get a shorter history.
const MAX_BYTES: usize = 10 << 20;
/// How many of a step's other files are searched for a line that has moved since.
const MAX_FILES: usize = 200;

/// One line in one version of a file.
#[derive(Clone)]
pub struct Spot {
    pub path: RepoPath,
    pub content: Bytes,
    pub line: usize,
    pub label: Label,
}

impl Spot {
    fn text(&self) -> &[u8] {
        lines::nth(&self.content, self.line)
    }
}

#[derive(Default)]
pub struct History {
    pub versions: Vec<wire::LineVersion>,
    /// The change that gave the line its origin, and the line's place after it.
    pub writing: Option<(FileChange, usize)>,
}

impl Query<'_> {
    pub(super) fn history(&self, mut spot: Spot) -> Result<History> {
        let (mut history, origin) = (History::default(), spot.label.origin.step());
        let mut bytes = 0;
        while history.versions.len() < MAX_VERSIONS && (bytes < MAX_BYTES || history.writing.is_none()) {
            bytes += spot.content.len();
            let (step, touch) = spot.label.touched.unzip();
            let id = step.or(spot.label.origin.step());
            let changes =
                id.map(|id| self.index().step(id)).transpose()?.flatten().map(|step| step.changes).unwrap_or_default();
            let mut earlier = None;
            if let Some((change, after)) = self.search(&changes, &spot, |change| (change.after, &change.path))? {
                spot = Spot { label: spot.label, ..after };
                let old = self.objects().content(change.before.map(|file| file.content))?;
                let carry = lines::carry(&old, &spot.content);
                let line = carry.fates[spot.line].source().or_else(|| {
                    lines::likeliest_predecessor(&old, &spot.content, &carry, spot.line).filter(|_| touch.is_none())
                });
                if let Some((line, before)) = line.zip(change.before) {
                    let (path, label) =
                        (change.from.clone().unwrap_or(change.path.clone()), self.objects().blame(before)?.label(line));
                    earlier = Some(Spot { path, content: old, line, label });
                }
                if touch.is_none() && id == origin && history.writing.is_none() {
                    history.writing = Some((change.clone(), spot.line));
                }
            }
            if touch.is_some() && earlier.is_none() {
                let cut = self
                    .search(&changes, &spot, |change| (change.before, change.from.as_ref().unwrap_or(&change.path)))?;
                earlier = cut.map(|(_, before)| before).filter(|before| before.label.origin == spot.label.origin);
            }
            let change = match touch {
                Some(Touch::Moved) => LineChange::Moved,
                Some(Touch::Restored) => LineChange::Restored,
                Some(Touch::Reformatted) => LineChange::Reformatted,
                None if earlier.is_some() => LineChange::Replaced,
                None => LineChange::Written,
            };
            let text = lines::shown(lines::nth(&self.shown(&[&self.path, &spot.path], &spot.content)?, spot.line));
            let (path, line) = (spot.path.to_string(), spot.line as u32 + 1);
            history.versions.push(wire::LineVersion {
                change,
                path,
                line,
                text,
                cause: wire::Cause::clone(&*self.cause(id)?),
            });
            spot = match earlier.filter(|earlier| earlier.label != spot.label) {
                Some(earlier) => earlier,
                // The cut was in another step. The origin still leads to where the line was written.
                None if touch.is_some() => Spot { label: spot.label.origin.into(), ..spot },
                None => break,
            };
        }
        Ok(history)
    }

    /// The spot's line on one side of these changes: by its place in the same file, or else by its text.
    fn search<'c>(
        &self,
        changes: &'c [FileChange],
        spot: &Spot,
        side: impl Fn(&'c FileChange) -> (Option<File>, &'c RepoPath),
    ) -> Result<Option<(&'c FileChange, Spot)>> {
        let (same, others): (Vec<_>, Vec<_>) = changes.iter().rev().partition(|change| *side(change).1 == spot.path);
        let key = lines::key(spot.text());
        for change in same.into_iter().chain(others).take(MAX_FILES) {
            let (Some(file), path) = side(change) else { continue };
            let (content, blame) = (self.objects().content(Some(file.content))?, self.objects().blame(file)?);
            if *path == spot.path && content == spot.content && blame.label(spot.line).origin == spot.label.origin {
                return Ok(Some((change, Spot { label: blame.label(spot.line), ..spot.clone() })));
            }
            let text = lines::split(&content);
            let labels = blame.table(text.len());
            let is_it = |line: &usize| labels[*line].origin == spot.label.origin;
            let by_place =
                (*path == spot.path).then(|| lines::carry(&content, &spot.content).fates[spot.line].source()).flatten();
            let by_text = || (0..text.len()).find(|line| lines::key(text[*line]) == key && is_it(line));
            if let Some(line) = by_place.filter(is_it).or_else(by_text).or(by_place) {
                return Ok(Some((
                    change,
                    Spot { path: path.clone(), content: content.clone(), line, label: *labels[line] },
                )));
            }
        }
        Ok(None)
    }
}
