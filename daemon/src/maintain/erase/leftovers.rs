//! The places outside a project's store where an erased text can be: regent's own are cleaned, the agent's are named.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regent_protocol::{Home, Kept, KeptBecause};

use crate::mask::Eraser;
use crate::model::SessionId;
use crate::record::Intake;
use crate::store::{At, Result};
use crate::workspace::open_regular;

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// How many of them held the text.
pub fn rejected_payloads(intake: &Intake, eraser: &Eraser, dry_run: bool) -> Result<u64> {
    intake.rejects().amend(dry_run, |bytes| eraser.finds(bytes).then(|| eraser.text(bytes)))
}

pub fn payloads_of(intake: &Intake, session: &SessionId, dry_run: bool) -> Result<u64> {
    intake.rejects().amend(dry_run, |bytes| bytes.contains_str(&session.id).then(Vec::new))
}

/// A parser's complaint in the log can quote its input.
pub fn logs(home: &Home, eraser: &Eraser, dry_run: bool) -> Result<()> {
    for path in files(&home.logs()).filter(|path| !dry_run && path.is_file()) {
        let log = std::fs::read(&path).at(&path)?;
        if eraser.finds(&log) {
            let file = std::fs::File::options().write(true).open(&path);
            file.and_then(|file| file.write_all_at(&eraser.in_place(&log), 0)).at(&path)?;
        }
    }
    Ok(())
}

/// Events that still wait are not regent's to alter.
pub fn spool(home: &Home, eraser: &Eraser) -> Option<Kept> {
    let holds = |path: PathBuf| std::fs::read(path).is_ok_and(|event| eraser.finds(&event));
    let kept = || Kept { because: KeptBecause::InUse, name: "an event that waits in the spool".into() };
    files(&home.spool()).any(holds).then(kept)
}

/// Those of the agents' transcripts that exist and, if there is an eraser, hold one of its texts.
pub fn transcripts(mut paths: Vec<String>, eraser: Option<&Eraser>) -> Vec<String> {
    paths.retain(|path| {
        let Some(file) = open_regular(Path::new(path)) else { return false };
        eraser
            .is_none_or(|eraser| BufReader::new(file).split(b'\n').map_while(Result::ok).any(|row| eraser.finds(&row)))
    });
    paths
}
