//! What each record names. `fsck` checks these links and `gc` keeps what they reach.
//!
//! Every type is taken apart field by field, so that a new field does not compile until it is accounted for here.

use foldhash::HashSet;

use crate::model::*;
use crate::store::{Objects, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// A prompt, a subagent's task or an error.
    Prose(BlobId),
    /// A call's arguments or result, or rows of a transcript.
    Json(BlobId),
    /// A version of a file.
    Content(BlobId),
    Tree(TreeId),
    Blame(BlameId),
    Cause(StepId),
    Step(StepRecordId),
    Transcript(TranscriptId),
}

impl Link {
    pub fn target(self) -> (Kind, crate::model::Hash) {
        match self {
            Self::Prose(id) | Self::Json(id) | Self::Content(id) => (Kind::Blob, id.hash),
            Self::Tree(id) => (Kind::Tree, id.hash),
            Self::Blame(id) => (Kind::Blame, id.hash),
            Self::Cause(id) => (Kind::Cause, id.hash),
            Self::Step(id) => (Kind::Step, id.hash),
            Self::Transcript(id) => (Kind::Transcript, id.hash),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Prose(_) | Self::Json(_) => "text",
            Self::Content(_) => "file content",
            Self::Tree(_) => "tree",
            Self::Blame(_) => "blame map",
            Self::Cause(_) => "step",
            Self::Step(_) => "step record",
            Self::Transcript(_) => "transcript",
        }
    }

    /// The links of the object that this one names. An erased Blob names what is read in its place.
    pub fn follow(self, objects: &Objects) -> Result<Vec<Self>> {
        Ok(match self {
            Self::Prose(id) => Vec::from_iter(objects.replacement(id)?.map(Self::Prose)),
            Self::Json(id) => Vec::from_iter(objects.replacement(id)?.map(Self::Json)),
            Self::Content(id) => Vec::from_iter(objects.replacement(id)?.map(Self::Content)),
            Self::Tree(id) => {
                let Tree { entries } = objects.get(id)?;
                let of_node = |(_, node)| match node {
                    Node::Folder(id) => [Some(Self::Tree(id)), None],
                    Node::File(file) => of_file(file),
                };
                entries.into_iter().flat_map(of_node).flatten().collect()
            }
            Self::Blame(id) => {
                let steps = |Label { origin, touched }: Label| [origin.step(), touched.map(|(step, _)| step)];
                objects.get(id)?.run_labels().flat_map(steps).flatten().map(Self::Cause).collect()
            }
            Self::Cause(id) => of_cause(&objects.get(id)?),
            Self::Step(id) => of_step(&objects.get(id)?),
            Self::Transcript(id) => {
                let Transcript { prev, rows, calls: _, responses: _, setting: _ } = objects.get(id)?;
                prev.map(Self::Transcript).into_iter().chain([Self::Json(rows)]).collect()
            }
        })
    }
}

/// Adds to `seen` all that `roots` lead to. `follow` gives each new link's own.
pub fn reach(
    seen: &mut HashSet<Link>,
    mut roots: Vec<Link>,
    mut follow: impl FnMut(Link) -> Result<Vec<Link>>,
) -> Result<()> {
    while let Some(link) = roots.pop() {
        if seen.insert(link) {
            roots.extend(follow(link)?);
        }
    }
    Ok(())
}

pub fn of_update(update: &Update) -> Vec<Link> {
    let Update { entry: _, event: _, refs, dropped: _, steps, versions } = update;
    let versions = versions.iter().flat_map(|Version { path: _, blob, blame, written: _ }| {
        blame.map(Link::Blame).into_iter().chain([Link::Content(*blob)])
    });
    refs.iter().flat_map(of_ref).chain(steps.iter().copied().map(Link::Step)).chain(versions).collect()
}

pub fn of_ref(value: &Ref) -> Vec<Link> {
    match value {
        Ref::Worktree(Worktree { id: _, tree, git: _, seen: _ }) => vec![Link::Tree(*tree)],
        Ref::Pin(_) | Ref::Receipt(_) => Vec::new(),
        Ref::Session(session) => of_session(session),
        Ref::Transcript(TranscriptHead { actor: _, path: _, head, offset: _, tail: _, prompt }) => {
            of_turn(prompt).into_iter().chain([Link::Transcript(*head)]).collect()
        }
        Ref::Call(OpenCall { step, record, progress: _ }) => {
            record.map(Link::Step).into_iter().chain([Link::Cause(*step)]).collect()
        }
        Ref::Doubt(Doubt { step, record, worktree: _, found: _, since: _, files: _, suspects, awaited, git: _ }) => {
            suspects
                .iter()
                .chain(awaited)
                .chain([step])
                .copied()
                .map(Link::Cause)
                .chain([Link::Step(*record)])
                .collect()
        }
    }
}

fn of_session(session: &Session) -> Vec<Link> {
    let Session {
        id: _,
        status: _,
        started: _,
        updated: _,
        model: _,
        first_prompt,
        turns,
        head,
        fork,
        subagents,
        error,
        process: _,
    } = session;
    let mut links = vec![first_prompt.map(Link::Prose), error.map(Link::Prose), head.map(Link::Cause)];
    links.extend(turns.iter().map(|(_, turn)| of_turn(turn)));
    links.push(match fork {
        Fork::Of(_, step) => Some(Link::Cause(*step)),
        Fork::None | Fork::Unresolved => None,
    });
    for Branch { subagent, turn, launch, base, head } in subagents {
        links.extend([of_subagent(subagent), of_turn(turn)]);
        links.extend([launch, base, head].map(|step| step.map(Link::Cause)));
    }
    links.into_iter().flatten().collect()
}

pub fn of_cause(cause: &Cause) -> Vec<Link> {
    let Cause { time: _, worktree: _, writer } = cause;
    match writer {
        Writer::Call(call) => {
            let Call { session: _, subagent, model: _, turn, tool: _, id: _, arguments, cwd: _, head: _ } = &**call;
            let links = [subagent.as_ref().and_then(of_subagent), of_turn(turn), Some(Link::Json(*arguments))];
            links.into_iter().flatten().collect()
        }
        Writer::Uncertain { barrier: _, candidates } => candidates.iter().copied().map(Link::Cause).collect(),
        Writer::Operation(operation) => of_operation(operation),
        Writer::Outside { barrier: _ } | Writer::Git { barrier: _ } => Vec::new(),
    }
}

fn of_operation(Operation { action, target, taken_back, head, modes: _ }: &Operation) -> Vec<Link> {
    let heads = head.iter().flat_map(|HeadMove { session: _, from, to }| [from, to]).flatten();
    let states = match action {
        Action::Checkout { before: _, into: Destination { base: _, top: _, states } } => *states,
        _ => None,
    };
    let trees = states.into_iter().flat_map(|(from, to)| [from, to]).map(Link::Tree);
    taken_back.iter().chain(heads).chain([target]).copied().map(Link::Cause).chain(trees).collect()
}

fn of_step(step: &Step) -> Vec<Link> {
    let Step {
        cause,
        place: _,
        outcome: _,
        result,
        reads: _,
        changes,
        passages: _,
        noted: _,
        is_from_checkpoint: _,
        lost: _,
        tree,
        parent,
        secondary_parent,
        transcript,
        call_id: _,
    } = step;
    let mut links = vec![result.map(Link::Json), tree.map(Link::Tree), transcript.map(Link::Transcript)];
    links.extend([Some(*cause), *parent, *secondary_parent].map(|step| step.map(Link::Cause)));
    for FileChange { path: _, from: _, before, after, added: _, removed: _, is_recalled: _ } in changes {
        links.extend([*before, *after].into_iter().flatten().flat_map(of_file));
    }
    links.into_iter().flatten().collect()
}

fn of_file(File { content, blame, mode: _ }: File) -> [Option<Link>; 2] {
    [content.blob().map(Link::Content), blame.map(Link::Blame)]
}

fn of_turn(turn: &Option<Turn>) -> Option<Link> {
    turn.as_ref().map(|Turn { id: _, prompt }| Link::Prose(*prompt))
}

fn of_subagent(Subagent { id: _, kind: _, task }: &Subagent) -> Option<Link> {
    task.map(Link::Prose)
}
