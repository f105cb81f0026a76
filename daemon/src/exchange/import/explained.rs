//! How many of a workspace's lines imports explain, and one worth asking about.

use std::cmp::Reverse;

use regent_protocol::{self as wire, ExampleLine};

use crate::attribution::lines;
use crate::model::*;
use crate::record::Checkout;
use crate::store::Result;

/// The longest runs are tried, until one has a prompt.
const EXAMPLES_TRIED: usize = 16;

pub fn lines(checkout: &Checkout) -> Result<wire::Imported> {
    let (objects, mut blamed) = (&checkout.project.objects, Vec::new());
    let Some(tree) = checkout.project.heads.lock().get(&checkout.id).map(|head| head.tree) else {
        return Ok(Default::default());
    };
    objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
        blamed.extend(file.blame.map(|_| (folder.join(name.bytes()), file)));
    })?;
    let (mut answer, mut runs) = (wire::Imported::default(), Vec::new());
    for (path, file) in &blamed {
        let before = runs.len();
        for (lines, label) in objects.blame(*file)?.runs() {
            if let Origin::Agent(step, Evidence::Matched) = label.origin {
                answer.lines += lines.len() as u64;
                runs.push((lines, step, path, file));
            }
        }
        answer.files += u64::from(runs.len() > before);
    }
    // A few dozen lines are a piece of work. Hundreds are more often a plan or a fixture.
    runs.sort_by_key(|(lines, ..)| (Reverse(lines.len().min(30)), lines.len()));
    for (run, step, path, file) in runs.into_iter().take(EXAMPLES_TRIED) {
        if objects.get(step)?.call().is_some_and(|call| call.turn.is_some()) {
            let content = file.content.blob().map(|blob| objects.blob(blob)).transpose()?.unwrap_or_default();
            let text = lines::split(&content);
            let line = run.max_by_key(|line| (text.get(*line).map(|text| lines::weight(text).min(30)), Reverse(*line)));
            answer.example = line.map(|line| ExampleLine { path: path.to_string(), line: line as u32 + 1 });
            break;
        }
    }
    Ok(answer)
}
