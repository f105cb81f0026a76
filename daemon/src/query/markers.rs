//! From a marker, or the id in one, to the lines of its step.

use regent_protocol::{self as wire, FailureKind, OsPath};

use super::{Answer, Query};
use crate::annotation::{self, Source};
use crate::attribution::lines;
use crate::model::*;
use crate::store::Result;

/// The first line from `from` on that a step wrote, preferring one that says something.
fn first_line(content: &[u8], blame: &BlameMap, from: usize, is_it: impl Fn(StepId) -> bool) -> Option<usize> {
    let text = lines::split(content);
    let runs = blame.runs().filter(|(_, label)| label.origin.step().is_some_and(&is_it));
    let own = Vec::from_iter(runs.flat_map(|(lines, _)| lines).filter(|line| (from..text.len()).contains(line)));
    own.iter().find(|line| !lines::is_trivial(text[**line])).or(own.first()).copied()
}

impl Query<'_> {
    /// If the line is a marker: that, and the first line below it that its step wrote.
    pub(super) fn marker_at(
        &self,
        content: &[u8],
        blame: &BlameMap,
        line: usize,
    ) -> Option<(wire::Marker, Option<usize>)> {
        let source =
            annotation::may_be_in(lines::split(content)[line]).then(|| Source::new(self.path.name(), content))??;
        let is_real = |marker: &annotation::Marker| marker.is_comment || source.unsure().is_some();
        let marker = source.markers().into_iter().find(|marker| marker.lines.start == line).filter(is_real)?;
        let prefix = Prefix::parse(marker.step)?;
        // An agent may have copied markers among its own lines.
        let after =
            source.markers().iter().fold(line, |end, next| if next.lines.start == end { next.lines.end } else { end });
        let block = first_line(content, blame, after, |step| prefix.matches(step.hash));
        Some((wire::Marker { line: line as u32 + 1, step: marker.step.into() }, block))
    }

    pub fn first_line_of(&self, id: &str) -> Answer<wire::FileLine> {
        let (tree, objects) = (self.catch_up()?.tree, self.objects());
        let step = self.find_step(id)?;
        let search = |files: Vec<(RepoPath, File)>| -> Result<Option<wire::FileLine>> {
            for (path, file) in files {
                let blame = objects.blame(file)?;
                if blame.steps().any(|author| author == step.cause)
                    && let Some(line) =
                        first_line(&objects.content(Some(file.content))?, &blame, 0, |it| it == step.cause)
                {
                    return Ok(Some(wire::FileLine {
                        path: OsPath(path.under(&self.checkout.root)),
                        line: line as u32 + 1,
                    }));
                }
            }
            Ok(None)
        };
        let own = step.changes.iter().map(|change| &change.path).chain(step.passages.iter().map(|it| &it.path));
        let files = own.clone().zip(objects.files(tree, own)?).filter_map(|(path, file)| Some((path.clone(), file?)));
        if let Some(found) = search(files.collect())? {
            return Ok(found);
        }
        // Its lines may have been moved.
        let mut all = Vec::new();
        objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
            all.extend(file.blame.map(|_| (folder.join(name.bytes()), file)));
        })?;
        let name = format!("{:.12}", step.cause.to_string());
        let cure = format!("`rgt show {name}` shows its prompt and what it wrote");
        search(all)?.ok_or_else(|| FailureKind::NotFound.because(format!("no line of step {name} is left here"), cure))
    }
}
