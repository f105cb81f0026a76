//! What one call did, as far as its input and its step tell.

use std::path::PathBuf;
use std::sync::LazyLock;

use regent_protocol::Access;
use regex::Regex;
use serde_json::Value;

use crate::agents::{self, Agent, Place};
use crate::attribution::Intent;
use crate::attribution::shell::Script;

/// The host of a URL. What comes before `@` is a password.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[a-z][a-z0-9+]*://(?:[^/\s@"]*@)?([A-Za-z0-9*][A-Za-z0-9.*_-]*|\[[0-9a-f:]+\])"#)
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Deeds {
    /// Absolute, unless a command left their start open.
    pub files: Vec<(PathBuf, Access)>,
    /// Each way to the network, with its hosts.
    pub contacts: Vec<(String, Vec<String>)>,
    /// Some for a command, and for a tool that regent does not know.
    pub programs: Option<Vec<String>>,
    pub is_opaque: bool,
    pub summary: String,
}

fn hosts(texts: impl Iterator<Item = String>) -> Vec<String> {
    distinct(texts.flat_map(|text| Vec::from_iter(HOST.captures_iter(&text).map(|found| found[1].to_owned()))))
}

pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        kept.extend(Some(item).filter(|item| !kept.contains(item)));
        kept
    })
}

impl Deeds {
    /// `network` names more programs and tools that use the network.
    pub fn of(agent: &dyn Agent, tool: &str, arguments: &Value, place: Place, network: &[String]) -> Self {
        let intent = agent.intent(tool, arguments, place);
        let mut deeds = Self { files: agents::named_files(tool, &intent, arguments, place), ..Self::default() };
        deeds.summary = agent.summary(tool, arguments).unwrap_or_default();
        match intent {
            Intent::Shell { command, script } => return Self::of_command(command, &script, place, network),
            Intent::Read(path) => deeds.files.push((path, Access::Read)),
            Intent::Files(edits) => {
                deeds.files.extend(edits.iter().flat_map(|edit| edit.paths()).map(|path| (path.into(), Access::Write)));
            }
            Intent::Opaque => (deeds.programs, deeds.is_opaque) = (Some(vec![tool.into()]), true),
            Intent::Inert | Intent::Delegate(_) => {}
        }
        if agents::uses_network(tool, arguments) || network.iter().any(|name| name == tool) {
            deeds.contacts.push((tool.into(), hosts([arguments.to_string()].into_iter())));
        }
        deeds
    }

    fn of_command(command: String, script: &Script, place: Place, network: &[String]) -> Self {
        // Inline code spells the home as `~`, which no shell has expanded.
        let at_home = |(path, access): (PathBuf, Access)| {
            let inner = path.to_str().and_then(|path| path.split_once("/~/")).filter(|_| access == Access::Named);
            (inner.zip(place.home).map_or(path.clone(), |((_, inner), home)| home.join(inner)), access)
        };
        let read = script.runs.iter().flat_map(|run| run.files()).map(at_home);
        let written = script.targets.iter().map(|target| (target.shown().into(), Access::Write));
        let contacts = script.runs.iter().filter_map(|run| {
            let through = run.network().or(run.program().filter(|program| network.contains(program)))?;
            Some((through, distinct(hosts(run.addresses()).into_iter().chain(run.hosts()))))
        });
        Self {
            files: read.chain(written).collect(),
            contacts: distinct(contacts),
            programs: Some(distinct(script.runs.iter().filter_map(|run| run.program()))),
            is_opaque: !script.opaque.is_empty(),
            summary: command,
        }
    }
}
