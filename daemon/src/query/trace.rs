//! `trace`: the origin of each line that a failure names, and the sessions behind them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::{self as wire, TraceQuery, WhyUnplaced};

use super::blame::{Blamed, Labels, evidence};
use super::{Answer, Query};
use crate::attribution::lines;
use crate::model::*;
use crate::store::{Bytes, Objects, Result};
use crate::traces::{self, Mention, Placement, is_source};

/// An uncertain line's candidates share this much of its weight.
const DOUBT: f64 = 0.5;

/// The recorded files that have a name which was printed.
struct Namesakes<'a> {
    objects: &'a Objects,
    root: String,
    cwd: String,
    names: HashMap<String, Vec<String>>,
    files: HashMap<String, (RepoPath, File)>,
}

impl Namesakes<'_> {
    fn content(&self, file: &str) -> Option<Bytes> {
        self.objects.blob(self.files.get(file)?.1.content.blob()?).ok()
    }
}

impl traces::Files for Namesakes<'_> {
    fn root(&self) -> &str {
        &self.root
    }

    fn cwd(&self) -> &str {
        &self.cwd
    }

    fn named(&self, name: &str) -> &[String] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    fn text(&self, file: &str) -> Option<String> {
        Some(self.content(file)?.to_str_lossy().into_owned())
    }

    fn differs(&self, path: &str, file: &str) -> bool {
        let Some(other) = std::fs::metadata(path).ok().filter(|other| other.is_file()) else { return false };
        // The workspace's own file, through a link.
        if crate::workspace::resolve(path.as_ref()) == std::path::Path::new(&self.root).join(file) {
            return false;
        }
        let is_same = |own: Bytes| other.len() == own.len() as u64 && std::fs::read(path).is_ok_and(|it| it == own[..]);
        !self.content(file).is_some_and(is_same)
    }
}

impl Query<'_> {
    pub fn trace(&self, query: &TraceQuery) -> Answer<wire::Trace> {
        let worktree = self.catch_up()?;
        let mentions = traces::read(&query.texts);
        let workspace = self.namesakes(self.tree_at(&worktree, query.at.as_deref())?, &mentions)?;
        let placements = traces::place(&mentions, &workspace);
        let masker = self.masker()?;
        let printed = |mention: &Mention| format!("{}:{}", masker.text(&mention.path), mention.line);

        let (mut trace, mut placed, mut reported) = (wire::Trace::default(), Vec::new(), HashSet::default());
        let mut texts: HashMap<&str, Vec<String>> = HashMap::default();
        for (mention, placement) in mentions.iter().zip(&placements) {
            let (reason, files) = match placement {
                Placement::File(file) => {
                    let text = texts.entry(file).or_insert_with(|| {
                        let content = workspace.content(file).filter(|content| !lines::is_binary(content));
                        content.iter().flat_map(|content| lines::split(content)).map(lines::shown).collect()
                    });
                    if let Some(line) = mention.line_in(text) {
                        placed.push((mention, file.as_str(), line));
                        continue;
                    }
                    (Some(WhyUnplaced::Changed), Cow::Owned(vec![file.clone()]))
                }
                Placement::Ambiguous(files) => (Some(WhyUnplaced::Ambiguous), Cow::Borrowed(&files[..])),
                Placement::Unknown if is_source(&mention.path) => (Some(WhyUnplaced::Unknown), Cow::default()),
                Placement::Unknown => continue,
                Placement::Library => (None, Cow::default()),
            };
            match reason {
                _ if !reported.insert((&mention.path, mention.line, files.to_vec())) => {}
                Some(reason) => {
                    trace.unplaced.push(wire::Unplaced { printed: printed(mention), reason, files: files.into() })
                }
                None => trace.in_libraries += 1,
            }
        }

        // For each file and line: its first mention, by number, and its weight.
        let mut spots: BTreeMap<&str, BTreeMap<usize, (usize, f64)>> = BTreeMap::new();
        for (at, weight) in traces::weigh(&placed).into_iter().enumerate() {
            spots.entry(placed[at].1).or_default().entry(placed[at].2).or_insert((at, 0.0)).1 += weight;
        }
        let mut locations = Vec::new();
        for (name, spots) in spots {
            let (path, file) = workspace.files[name].clone();
            let (content, blame) = (self.objects().content(Some(file.content))?, self.objects().blame(file)?);
            let shown = self.shown(&[&path], &content)?;
            let text = lines::split(&shown);
            let labels = blame.table(text.len());
            let baseline =
                Vec::from_iter(spots.keys().copied().filter(|line| labels[*line].origin == Origin::Baseline));
            let about_file = Query { caches: self.caches, checkout: self.checkout.clone(), path, exact: self.exact };
            let blamed = Blamed { labels: Labels::Recorded(file), content: content.clone(), git: worktree.git.clone() };
            let (commits, commit_of) = about_file.commits(&blamed, &labels, &baseline)?;
            for (line, (first, weight)) in spots {
                let (mention, number, origin) = (placed[first].0, line as u32 + 1, labels[line].origin);
                let location = wire::TracedLine {
                    path: name.into(),
                    line: number,
                    text: lines::shown(text[line]),
                    printed: printed(mention),
                    moved_from: Some(mention.line).filter(|printed| *printed != number),
                    weight,
                    cause: wire::Cause::clone(&*self.cause(origin.step())?),
                    evidence: evidence(origin),
                    commit: commit_of.get(&line).map(|at| commits[*at].clone()),
                };
                locations.push((first, location));
            }
        }
        locations.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight).then(a.0.cmp(&b.0)));
        trace.locations = locations.into_iter().map(|(_, location)| location).collect();
        Ok(wire::Trace { root: workspace.root.clone(), sessions: sessions(&trace.locations), ..trace })
    }

    fn namesakes(&self, tree: TreeId, mentions: &[Mention]) -> Result<Namesakes<'_>> {
        let manifests = ["go.mod", "Cargo.toml"].map(String::from);
        let wanted = HashSet::from_iter(mentions.iter().flat_map(Mention::names).chain(manifests));
        let root = self.checkout.root.to_string_lossy().into_owned();
        let (objects, cwd) = (self.objects(), self.path.to_string());
        let mut found = Namesakes { objects, root, cwd, names: HashMap::default(), files: HashMap::default() };
        objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
            let is_link = matches!(file.content, Content::Symlink(_));
            if let Some(known) = wanted.get(&*name.bytes().to_str_lossy()).filter(|_| !is_link) {
                let path = folder.join(name.bytes());
                found.names.entry(known.clone()).or_default().push(path.to_string());
                found.files.insert(path.to_string(), (path, file));
            }
        })?;
        Ok(found)
    }
}

/// By weight, and between equals the one that wrote its line last.
fn sessions(locations: &[wire::TracedLine]) -> Vec<wire::TracedSession> {
    let mut sessions: Vec<wire::TracedSession> = Vec::new();
    for (at, wire::TracedLine { cause, weight, .. }) in locations.iter().enumerate() {
        let uncertain = cause.origin == wire::Origin::Uncertain;
        let writers = if uncertain { &cause.candidates[..] } else { std::slice::from_ref(cause) };
        let score = if uncertain { weight * DOUBT / writers.len() as f64 } else { *weight };
        for writer in writers.iter().cloned() {
            let wire::Cause { agent: Some(agent), session: Some(session), shared_by, step, prompt, time, .. } = writer
            else {
                continue;
            };
            match sessions
                .iter_mut()
                .find(|known| (&known.agent, &known.session, &known.shared_by) == (&agent, &session, &shared_by))
            {
                Some(known) => {
                    (known.score, known.uncertain) = (known.score + score, known.uncertain && uncertain);
                    known.locations.extend(Some(at).filter(|at| known.locations.last() != Some(at)));
                }
                None => sessions.push(wire::TracedSession {
                    session,
                    agent,
                    shared_by,
                    score,
                    locations: vec![at],
                    uncertain,
                    step,
                    prompt,
                    time,
                }),
            }
        }
    }
    sessions.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.time.cmp(&a.time)));
    sessions
}
