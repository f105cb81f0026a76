//! Blame as JSON. Most of an answer is its table of causes, so that is kept as text and shared between answers.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use foldhash::HashMap;
use quick_cache::sync::Cache;
use regent_protocol::{self as wire, BlameQuery, LineRange};
use serde::Serialize;

use super::blame::{Blamed, evidence, unsaved};
use super::{Answer, Query};
use crate::attribution::lines;
use crate::model::*;
use crate::store::Result;

/// A JSON text in parts, which go to the socket without being copied together.
pub type Pieces = Vec<Arc<[u8]>>;

/// A line's place in the tables.
#[derive(Clone, Copy, PartialEq)]
struct Mark {
    cause: usize,
    evidence: Option<Evidence>,
    commit: Option<usize>,
}

/// Some or all lines of one recorded version of a file.
struct Sheet {
    /// One for each line. Those that were left out have none.
    marks: Vec<Option<Mark>>,
    /// The elements of the array, without its brackets.
    causes: Arc<[u8]>,
    cause_count: usize,
    commits: Arc<[u8]>,
    hash: u64,
    /// The runs of the file as it is recorded, unmasked: with their text, and without.
    runs: [OnceLock<Arc<[u8]>>; 2],
}

/// What a whole file's sheet was made from: the file, and the commit that git was asked about.
type Source = (Option<File>, Option<String>);

/// A file, and whether git is left out.
type Key = (std::path::PathBuf, bool);

/// With the bytes that it takes.
type Kept = (Source, u64, Arc<Sheet>);

#[derive(Clone)]
struct BySize;

impl quick_cache::Weighter<Key, Kept> for BySize {
    fn weight(&self, _: &Key, (_, bytes, _): &Kept) -> u64 {
        *bytes
    }
}

pub struct Sheets {
    /// The latest for each file, with and without git.
    files: Cache<Key, Kept, BySize, foldhash::fast::RandomState>,
    causes: Cache<Option<StepId>, Arc<[u8]>, quick_cache::UnitWeighter, foldhash::fast::RandomState>,
}

impl Default for Sheets {
    fn default() -> Self {
        Self {
            files: Cache::with(16, 16 << 20, BySize, Default::default(), Default::default()),
            causes: Cache::with(4096, 4096, Default::default(), Default::default(), Default::default()),
        }
    }
}

impl Sheets {
    pub fn clear(&self) {
        self.causes.clear();
        self.files.clear();
    }
}

fn put(json: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(json, value).expect("the protocol's types always serialise");
}

fn json(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::new();
    put(&mut json, value);
    json
}

/// The array of [`wire::Run`], written by hand because making the values first would take most of an answer's time.
fn runs(text: &[&[u8]], marks: &[Option<Mark>], no_text: bool) -> Arc<[u8]> {
    let (mut out, mut end) = (Vec::with_capacity(marks.len() * 128), 0);
    out.push(b'[');
    for run in marks.chunk_by(|a, b| a == b) {
        end += run.len();
        let Some(Mark { cause, evidence, commit }) = run[0] else { continue };
        let start = end - run.len();
        out.extend_from_slice(if out.len() == 1 { b"{\"line\":" } else { b",{\"line\":" });
        put(&mut out, &(start + 1));
        out.extend_from_slice(b",\"lines\":");
        put(&mut out, &run.len());
        if !no_text {
            for (at, line) in text[start..end].iter().enumerate() {
                out.extend_from_slice(if at == 0 { b",\"text\":[" } else { b"," });
                put(&mut out, &lines::without_ending(line).to_str_lossy());
            }
            out.push(b']');
        }
        out.extend_from_slice(b",\"cause\":");
        put(&mut out, &cause);
        if let Some(evidence) = evidence {
            out.extend_from_slice(b",\"evidence\":");
            put(&mut out, &evidence);
        }
        if let Some(commit) = commit {
            out.extend_from_slice(b",\"commit\":");
            put(&mut out, &commit);
        }
        out.push(b'}');
    }
    out.push(b']');
    out.into()
}

impl Query<'_> {
    pub fn blame(&self, query: &BlameQuery) -> Answer<wire::Blame> {
        Ok(serde_json::from_slice(&self.blame_json(query)?.concat()).expect("the pieces make a Blame"))
    }

    /// A [`wire::Blame`].
    pub fn blame_json(&self, query: &BlameQuery) -> Answer<Pieces> {
        let blamed = match &query.rev {
            Some(revision) => self.blamed_in(revision, query.at.as_deref())?,
            None => self.blamed(query.at.as_deref(), false)?,
        };
        let is_whole = query.ranges.is_empty() && query.session.is_none() && query.at.is_none() && query.rev.is_none();
        let (sheet, runs) = if is_whole && self.exact && query.text.is_none() {
            let sheet = self.whole_sheet(&blamed, query)?;
            let make = || runs(&lines::split(&blamed.content), &sheet.marks, query.no_text);
            let runs = sheet.runs[usize::from(query.no_text)].get_or_init(make).clone();
            (sheet, runs)
        } else {
            self.particular(&blamed, query, is_whole)?
        };
        let has_unsaved = query.text.is_some() && query.session.is_none();
        let table = format!("{:016x}{}", sheet.hash, if has_unsaved { "+" } else { "" });
        let start: [&[u8]; 5] =
            [b"{\"path\":", &json(&self.path.to_string())[..], b",\"table\":", &json(&table), b",\"runs\":"];
        let (mut pieces, piece) = (vec![start.concat().into(), runs], Arc::<[u8]>::from);
        if query.table == Some(table) {
            pieces.push(piece(&b",\"causes\":[],\"commits\":[]}"[..]));
            return Ok(pieces);
        }
        pieces.extend([piece(&b",\"causes\":["[..]), sheet.causes.clone()]);
        if has_unsaved {
            pieces.push([if sheet.cause_count > 0 { &b","[..] } else { b"" }, &json(&unsaved())].concat().into());
        }
        pieces.extend([piece(&b"],\"commits\":"[..]), sheet.commits.clone(), piece(&b"}"[..])]);
        Ok(pieces)
    }

    /// The sheet and the runs for a question whose runs are not worth keeping.
    fn particular(&self, blamed: &Blamed, query: &BlameQuery, is_whole: bool) -> Answer<(Arc<Sheet>, Arc<[u8]>)> {
        let shown = self.shown(&[&self.path], query.text.as_ref().map_or(&blamed.content, |text| text.as_bytes()))?;
        let text = lines::split(&shown);
        let sources = match &query.text {
            Some(buffer) => lines::buffer_sources(&blamed.content, buffer),
            None => (0..text.len()).map(Some).collect(),
        };
        let mut wanted = vec![query.ranges.is_empty(); text.len()];
        for LineRange { first, last } in &query.ranges {
            let start = self.line_index(*first, text.len())?;
            wanted[start..last.map_or(text.len(), |last| text.len().min(last as usize)).max(start)].fill(true);
        }
        let sheet = match is_whole {
            true => self.whole_sheet(blamed, query)?,
            false => {
                let recorded = sources.iter().zip(&wanted).filter_map(|(source, wanted)| source.filter(|_| *wanted));
                Arc::new(self.sheet(blamed, &Vec::from_iter(recorded), query)?)
            }
        };
        let new = query.session.is_none().then_some(Mark { cause: sheet.cause_count, evidence: None, commit: None });
        let mark = |(source, wanted): (Option<usize>, bool)| {
            source.map_or(new, |source| sheet.marks[source]).filter(|_| wanted)
        };
        let runs = runs(&text, &Vec::from_iter(sources.into_iter().zip(wanted).map(mark)), query.no_text);
        Ok((sheet, runs))
    }

    fn whole_sheet(&self, blamed: &Blamed, query: &BlameQuery) -> Answer<Arc<Sheet>> {
        let (files, key) = (&self.caches.sheets.files, (self.path.under(&self.checkout.root), query.no_git));
        let source = (blamed.file(), blamed.git.head.clone());
        if let Some((_, _, sheet)) = files.get(&key).filter(|(known, ..)| *known == source) {
            return Ok(sheet);
        }
        let sheet = Arc::new(self.sheet(blamed, &Vec::from_iter(0..lines::count(&blamed.content)), query)?);
        let bytes = 1024 + sheet.causes.len() + sheet.commits.len() + blamed.content.len() + 128 * sheet.marks.len();
        files.insert(key, (source, bytes as u64, sheet.clone()));
        Ok(sheet)
    }

    fn sheet(&self, blamed: &Blamed, wanted: &[usize], query: &BlameQuery) -> Answer<Sheet> {
        let blame = blamed.blame(self.objects())?;
        let labels = blame.table(lines::count(&blamed.content));
        let session = query.session.as_deref().map(|id| self.session(id)).transpose()?;
        let needs_git = |line: &usize| !query.no_git && session.is_none() && labels[*line].origin == Origin::Baseline;
        let baseline = Vec::from_iter(wanted.iter().copied().filter(needs_git));
        let (commits, commit_of) = self.commits(blamed, &labels, &baseline)?;

        let (mut marks, mut causes) = (vec![None; labels.len()], Vec::new());
        let mut known: HashMap<Option<StepId>, Option<usize>> = HashMap::default();
        for &line in wanted {
            let origin = labels[line].origin;
            let cause = match known.get(&origin.step()) {
                Some(cause) => *cause,
                None => {
                    let is_wanted = session.as_ref().map_or(Ok(true), |session| self.is_by(origin.step(), session))?;
                    let at = is_wanted.then_some(causes.len());
                    causes.extend(at.map(|_| self.cause_json(origin.step())).transpose()?);
                    *known.entry(origin.step()).or_insert(at)
                }
            };
            let commit = commit_of.get(&line).copied();
            marks[line] = cause.map(|cause| Mark { cause, evidence: evidence(origin), commit });
        }
        let (cause_count, causes, commits) = (causes.len(), causes.join(&b','), json(&commits));
        let hash = foldhash::quality::FixedState::default().hash_one((&causes, &commits));
        Ok(Sheet { marks, causes: causes.into(), cause_count, commits: commits.into(), hash, runs: Default::default() })
    }

    /// Whether the session made the step, or may have.
    fn is_by(&self, step: Option<StepId>, session: &SessionId) -> Result<bool> {
        let cause = self.cause(step)?;
        Ok(cause.candidates.iter().chain([&*cause]).any(|by| by.session.as_ref() == Some(&session.id)))
    }

    fn cause_json(&self, step: Option<StepId>) -> Result<Arc<[u8]>> {
        self.caches.sheets.causes.get_or_insert_with(&step, || Ok(json(&*self.cause(step)?).into()))
    }
}
