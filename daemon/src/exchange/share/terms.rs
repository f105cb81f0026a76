//! What the user has agreed to share, with whom, and what they have retracted. It is the project's `sharing.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regent_protocol::FailureKind::{Refused, Storage};
use regent_protocol::{OsPath, SharedRemote, Sharing};
use serde::{Deserialize, Serialize};

use super::Answer;
use super::repository::Exchange;
use crate::record::{Checkout, Project, Registry};
use crate::store::{At, write_atomically};

const FILE: &str = "sharing.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Terms {
    pub remotes: Vec<SharedRemote>,
    /// The names of records that go to no remote.
    pub retracted: BTreeSet<String>,
}

impl Terms {
    pub fn load(project: &Path) -> Answer<Self> {
        let path = project.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&std::fs::read(&path).at(&path)?).map_err(|error| {
            let cure = "delete it; `rgt push` then asks again, and each remote still knows what was retracted from it";
            Storage.because(format!("{} is damaged: {error}", path.display()), cure)
        })
    }

    /// The caller holds `upkeep`.
    pub fn save(&self, project: &Path) -> Answer<()> {
        Ok(write_atomically(&project.join(FILE), &serde_json::to_vec_pretty(self).expect("terms are strings"))?)
    }

    /// The entry for a remote, under the name that it has now.
    pub fn remote(&mut self, SharedRemote { key, name, .. }: &SharedRemote) -> Answer<&mut SharedRemote> {
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Refused.because("a remote's key must be hex digits", "give a hash of its URL"));
        }
        let at = self.remotes.iter().position(|known| known.key == *key).unwrap_or_else(|| {
            self.remotes.push(SharedRemote { key: key.clone(), ..SharedRemote::default() });
            self.remotes.len() - 1
        });
        self.remotes[at].name.clone_from(name);
        Ok(&mut self.remotes[at])
    }
}

/// Stands for this clone. A copy of it has the same, and the two build on each other's commits.
pub fn source(project: &Project) -> String {
    blake3::hash(project.id.as_bytes()).to_hex()[..16].to_owned()
}

pub fn sharing(checkout: &Checkout) -> Answer<Sharing> {
    let project = &checkout.project;
    let _alone = project.upkeep.lock();
    Ok(Sharing {
        root: OsPath(checkout.root.clone()),
        repository: OsPath(Exchange::open(checkout)?.folder),
        source: source(project),
        remotes: Terms::load(&project.folder)?.remotes,
    })
}

/// If that cannot be told, it may have.
pub fn has_pushed(checkout: &Checkout) -> bool {
    Terms::load(&checkout.project.folder).ok().is_none_or(|terms| terms.remotes.iter().any(|it| it.level.is_some()))
}

/// Each push and pull that has been made by hand: its folder, its verb and its remote.
pub fn errands(registry: &Registry) -> BTreeSet<(PathBuf, &'static str, String)> {
    let mut errands = BTreeSet::new();
    for (project, folder) in registry.stores() {
        let mut add = || -> Answer<()> {
            for SharedRemote { name, level, pulled, .. } in Terms::load(&folder)?.remotes {
                let Some(checkout) = registry.open(project)? else { break };
                let verbs = [level.map(|_| "push"), pulled.then_some("pull")].into_iter().flatten();
                errands.extend(verbs.map(|verb| (checkout.root.clone(), verb, name.clone())));
            }
            Ok(())
        };
        add().unwrap_or_else(|error| tracing::warn!(%project, %error, "a project cannot be synced"));
    }
    errands
}
