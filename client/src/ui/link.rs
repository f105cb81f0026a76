//! Places in the page, as the part of a link after `#`. `client/web/src/route.ts` reads them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regent_protocol::{Projects, Status};

pub const ALL_PROJECTS: &str = "/";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const PROJECT_DIGITS: usize = 12;

/// One view of one workspace.
#[derive(Default)]
pub struct Link {
    pub view: &'static str,
    pub subject: String,
    pub options: Vec<(&'static str, String)>,
}

impl Link {
    pub fn within(mut self, workspace: &Status, all: &Projects) -> String {
        if all.projects.iter().any(|project| project.project == workspace.project && project.roots.len() > 1) {
            self.options.push(("worktree", workspace.root.clone()));
        }
        let subject = utf8_percent_encode(&self.subject, RESERVED);
        let mut link = format!("/{:.PROJECT_DIGITS$}/{}/{subject}", workspace.project, self.view);
        for (at, (name, value)) in self.options.iter().enumerate() {
            link += &format!("{}{name}={}", if at == 0 { '?' } else { '&' }, utf8_percent_encode(value, RESERVED));
        }
        link
    }
}
