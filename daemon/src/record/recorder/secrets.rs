//! The masker for one project, which knows the values in its `.env` files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde_json::Value;

use super::Recorder;
use crate::attribution::Intent;
use crate::mask::{self, Masker};
use crate::model::{BlobId, RepoPath};
use crate::record::Checkout;
use crate::store::Result;
use crate::workspace::{Stamp, read_small};

/// A handle on what a project knows to be secret. Its clones learn from each other.
#[derive(Clone, Default)]
pub struct Secrets {
    /// As of this handle's last `adopt` or `follow`.
    pub masker: Arc<Masker>,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    masker: Arc<Masker>,
    patterns: Vec<String>,
    /// A value stays secret after it has left its file.
    values: BTreeSet<String>,
    stamps: HashMap<PathBuf, Stamp>,
}

impl Secrets {
    /// Takes up the user's patterns, if they have changed.
    pub fn adopt(&mut self, patterns: &[String]) {
        self.masker = self.known.lock().adopt(patterns);
    }

    /// Learns the values in `files`, and those in an `.env` file that a call reads or is about to write.
    pub fn follow(&mut self, root: &Path, files: &[RepoPath], call: Option<(&Intent, &Path)>) {
        self.masker = self.known.lock().follow(root, files, call);
    }

    /// Learns the values in the text of an `.env` file.
    pub fn learn(&mut self, text: &str) {
        self.masker = self.known.lock().learn(mask::env_values(text));
    }

    /// The `.env` files that a call reads, or that a command names.
    pub fn files_of(intent: &Intent, cwd: &Path, root: &Path) -> Vec<PathBuf> {
        match intent {
            Intent::Read(path) if is_secret(path) => vec![path.clone()],
            Intent::Shell { script, command } => {
                let words = command.split(|c: char| c.is_whitespace() || ";|&<>()\"'=".contains(c)).map(Path::new);
                let named =
                    words.filter(|word| is_secret(word)).take(16).flat_map(|word| [cwd.join(word), root.join(word)]);
                let targets = script.targets.iter().map(|target| target.anchor()).filter(|path| is_secret(path));
                named.chain(targets.map(PathBuf::from)).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_secret(path: &Path) -> bool {
    RepoPath::new(path.file_name().unwrap_or_default().as_encoded_bytes()).holds_secrets()
}

impl Checkout {
    /// The project's masker, with the settings and this worktree's `.env` files as they are now.
    pub fn masker(&self) -> Result<Arc<Masker>> {
        Ok(self.secrets()?.masker)
    }

    pub fn secrets(&self) -> Result<Secrets> {
        let mut secrets = self.project.secrets.clone();
        secrets.adopt(&self.project.services.config.get().mask);
        secrets.follow(&self.root, &self.with_scanner(|scanner| scanner.env_files())?, None);
        Ok(secrets)
    }
}

impl Known {
    fn adopt(&mut self, patterns: &[String]) -> Arc<Masker> {
        if self.patterns != patterns {
            self.patterns = patterns.to_vec();
            self.rebuild();
        }
        self.masker.clone()
    }

    fn follow(&mut self, root: &Path, files: &[RepoPath], call: Option<(&Intent, &Path)>) -> Arc<Masker> {
        let mut files: Vec<PathBuf> = files.iter().map(|file| file.under(root)).collect();
        let mut texts = Vec::new();
        if let Some((intent, cwd)) = call {
            files.extend(Secrets::files_of(intent, cwd, root));
            let edits = intent.edits().iter().filter(|edit| is_secret(&edit.path));
            texts.extend(
                edits.flat_map(|edit| edit.declaration.pieces()).flat_map(|(old, new)| old.into_iter().chain([new])),
            );
            let targets = intent.script().into_iter().flat_map(|script| &script.targets);
            texts.extend(targets.filter(|target| is_secret(target.anchor())).filter_map(|target| target.text.clone()));
        }
        for file in files {
            let stamp = Stamp::at(&file);
            if self.stamps.insert(file.clone(), stamp) != Some(stamp) {
                texts.extend(read_small(&file));
            }
        }
        self.learn(texts.iter().flat_map(|text| mask::env_values(text)))
    }

    fn learn(&mut self, values: impl IntoIterator<Item = String>) -> Arc<Masker> {
        let count = self.values.len();
        self.values.extend(values);
        if self.values.len() > count {
            self.rebuild();
        }
        self.masker.clone()
    }

    fn rebuild(&mut self) {
        match Masker::new(&self.patterns, &Vec::from_iter(self.values.iter().cloned())) {
            Ok(masker) => self.masker = masker.into(),
            Err(_) => tracing::error!("the .env files hold too many values to mask"),
        }
    }
}

/// The only ways in which a conversation's text reaches the packs, but for transcript rows.
impl Recorder {
    pub(super) fn put_text(&self, text: &str) -> Result<BlobId> {
        self.objects.put_blob(self.secrets.masker.text(text).into_owned(), None)
    }

    pub(super) fn put_json(&self, value: &Value) -> Result<BlobId> {
        self.objects.put_blob(self.secrets.masker.json(value.to_string().as_bytes()), None)
    }
}
