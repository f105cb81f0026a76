//! A whole project in one file, and from there into another home.
//!
//! Packs are only appended to, and each update in them counts wholly or not at all. Their bytes up to any moment are
//! therefore a sound store, and recording goes on while they are copied.

mod archive;

use std::path::Path;

use foldhash::HashSet;
use regent_protocol::FailureKind::{NotFound, Refused, Storage};
use regent_protocol::{self as wire, Failure, OsPath};

use self::archive::{Manifest, SMALL_FILES};
use crate::maintain;
use crate::model::*;
use crate::record::{Checkout, Look, Project, Registry};
use crate::store::{At, Error, Objects, Result, StepFilter};
use crate::workspace::{self, git, is_reserved};

/// Far more than a project ever has. Each gets a line in its list of folders.
const MAX_WORKTREES: u32 = 1 << 16;
/// How far back the last snapshot is looked for.
const STEPS_SEARCHED: u32 = 1000;

fn flawed(file: &Path, flaw: &str) -> Failure {
    Refused
        .because(format!("{} {flaw}", file.display()), "nothing was restored; copy the backup again, or make a new one")
}

pub fn make(registry: &Registry, checkout: &Checkout, file: &Path) -> Result<wire::BackedUp, Failure> {
    let (project, file) = (&checkout.project, workspace::resolve(file));
    let Some(folder) = file.parent().filter(|folder| folder.is_dir()) else {
        return Err(NotFound.because(format!("the folder of {} does not exist", file.display()), "make it first"));
    };
    may_write(registry, project, &file)?;
    // `erase` and `gc` replace the packs.
    let _alone = project.upkeep.lock();
    registry.worktrees(checkout).iter().try_for_each(|worktree| worktree.look(&Look::Everything).map(drop))?;
    let (made, packs, (steps, sessions)) = (jiff::Timestamp::now(), project.objects.packs()?, project.index.counts()?);
    if let Some(problem) = maintain::check_packs(&project.objects)?.1.first() {
        let cause = format!("the store is damaged, so a backup of it could not be restored: {}", problem.detail);
        return Err(Storage.because(cause, "`rgt fsck` names all the damage, and the folder to copy instead"));
    }
    let manifest = Manifest {
        format: archive::FORMAT,
        regent: wire::VERSION.into(),
        made: made.into(),
        project: project.id,
        root: checkout.root.to_string_lossy().into_owned(),
        worktree: checkout.id,
        packs: packs.len(),
    };
    // Its mode is 0600, and it has its name only once it is whole.
    let draft = tempfile::Builder::new().prefix(".rgt-").tempfile_in(folder).at(folder)?;
    let mut writer = archive::Writer::start(draft.as_file(), &manifest).at(&file)?;
    for (number, (pack, length)) in packs.iter().enumerate() {
        writer.add(&archive::pack_name(number), *length, std::fs::File::open(pack).at(pack)?).at(&file)?;
    }
    for (name, path) in
        SMALL_FILES.map(|name| (name, project.folder.join(name))).iter().filter(|(_, path)| path.exists())
    {
        let content = std::fs::read(path).at(path)?;
        writer.add(name, content.len() as u64, &content[..]).at(&file)?;
    }
    writer.finish().and_then(|()| draft.as_file().sync_all()).at(&file)?;
    let bytes = draft.persist(&file).map_err(|error| error.error).and_then(|file| file.metadata()).at(&file)?.len();
    Ok(wire::BackedUp { file: OsPath(file), bytes, sessions, steps })
}

fn may_write(registry: &Registry, project: &Project, file: &Path) -> Result<(), Failure> {
    let refused = |flaw: &str, cure: &str| Err(Refused.because(format!("{} {flaw}", file.display()), cure));
    // `mktemp` leaves an empty file.
    if file.symlink_metadata().is_ok_and(|found| !found.is_file() || found.len() > 0) {
        if !wire::is_backup(file) {
            return refused("exists, and is no backup of regent's", "name a new file, or an earlier backup to replace");
        }
        if let Some(other) = archive::manifest(file).filter(|manifest| manifest.project != project.id) {
            let flaw = format!("is the backup of another project, made in {:.200}", other.root);
            return refused(&flaw, "name a new file, or delete that one first");
        }
    }
    // Its secrets would be recorded where `erase` cannot find them, and go with the next `git add -A`.
    match file.parent().map(|folder| registry.find(folder)).transpose()?.flatten() {
        Some(_) => refused(
            "lies in a workspace, where it would be recorded and could be committed with its secrets",
            "name a file outside it, such as ~/app.rgt",
        ),
        None => Ok(()),
    }
}

pub fn restore(registry: &Registry, cwd: &Path, file: &Path) -> Result<wire::RestoredBackup, Failure> {
    // Asked twice: now to spare the unpacking, and again when nothing else can enrol the folder.
    let (root, known) = registry.site(cwd)?;
    known.map(|known| may_replace(registry, &known)).transpose()?;
    let staged = registry.staging()?;
    let manifest = archive::unpack(file, staged.path())?;
    let (worktree, Contents { count, files, commits }) = (manifest.worktree, examine(staged.path(), &manifest, file)?);
    if is_unrelated(&root, &files, &commits, file) {
        let cause = format!(
            "the backup is of {:.200}, and {} has none of its commits and lacks half its files or more",
            manifest.root,
            root.display()
        );
        return Err(Refused.because(cause, "import it in a clone or a copy of that project, or in an empty folder"));
    }

    let made = manifest.made;
    let prepare = |checkout: &Checkout| {
        let root = checkout.root.clone();
        checkout.project.with_recorder(move |recorder| recorder.move_house(worktree, &root, made))?;
        let filter = StepFilter { changed_in: Some(worktree), limit: Some(STEPS_SEARCHED), ..Default::default() };
        let steps = checkout.project.index.steps(&filter)?.into_iter().map(|step| checkout.project.objects.get(step));
        let last = steps.flatten().find(|step| step.tree.is_some());
        Ok((checkout.project.index.counts()?, last.map(|step| step.cause.to_string())))
    };
    let (checkout, set_aside, ((steps, sessions), last_step)) = registry.install(
        cwd,
        staged,
        (manifest.project, worktree, count),
        |known| may_replace(registry, known),
        prepare,
    )?;
    checkout.tick()?;
    let (project, tree) = (&checkout.project, checkout.look(&Look::Everything)?.tree);
    let now = project.objects.files(tree, files.iter().map(|(path, _)| path))?;
    let differs = |((_, then), now): &(&(RepoPath, Content), Option<File>)| {
        !Content::same(Some(*then), now.map(|now| now.content))
    };
    Ok(wire::RestoredBackup {
        differing: files.iter().zip(now).filter(differs).count() as u64,
        paused: project.pauses.current().is_some(),
        root: OsPath(checkout.root),
        made: made.timestamp(),
        made_in: manifest.root,
        sessions,
        steps,
        last_step,
        set_aside,
    })
}

type Files = Vec<(RepoPath, Content)>;

struct Contents {
    /// How many worktrees it has.
    count: u32,
    /// Those of the worktree that it was made in.
    files: Files,
    /// All that were ever checked out.
    commits: HashSet<String>,
}

/// Checks an unpacked store as `fsck` would.
fn examine(folder: &Path, manifest: &Manifest, file: &Path) -> Result<Contents, Failure> {
    let objects = match Objects::open(&folder.join("objects")) {
        Err(Error::NewerFormat { .. }) => return Err(archive::newer(file)),
        objects => objects?,
    };
    if let Some(problem) = maintain::check_packs(&objects)?.1.first() {
        return Err(flawed(file, &format!("is damaged: {}", problem.detail)));
    }
    let (mut count, mut tree, mut commits) = (0, None, HashSet::default());
    objects.each_update(objects.end(), |update| {
        for value in update.refs {
            if let Ref::Worktree(worktree) = value {
                count = count.max(worktree.id.0.saturating_add(1));
                tree = (worktree.id == manifest.worktree).then_some(worktree.tree).or(tree);
                commits.extend(worktree.git.head);
            }
        }
        Ok(())
    })?;
    let tree = tree.filter(|_| count <= MAX_WORKTREES).ok_or_else(|| flawed(file, "is damaged: it has no worktree"))?;
    let mut files = Vec::new();
    objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
        files.push((folder.join(name.bytes()), file.content))
    })?;
    Ok(Contents { count, files, commits })
}

/// Whether the folder holds another project. A few names in common say nothing: any project has a README.
fn is_unrelated(root: &Path, files: &Files, commits: &HashSet<String>, backup: &Path) -> bool {
    let backup = workspace::resolve(backup);
    let is_content = |entry: std::fs::DirEntry| {
        !is_reserved(&RepoPath::new(entry.file_name().as_encoded_bytes())) && entry.path() != backup
    };
    !files.is_empty()
        && files.iter().filter(|(path, _)| path.under(root).symlink_metadata().is_ok()).count() * 2 <= files.len()
        && std::fs::read_dir(root).into_iter().flatten().flatten().any(is_content)
        && git::sizes(root, commits.iter().map(String::as_str)).is_empty()
}

/// A folder gives up its project only if nothing was recorded of an agent there, as just after `rgt init`.
/// Returns whether that project has anything at all to keep.
fn may_replace(registry: &Registry, checkout: &Checkout) -> Result<bool, Failure> {
    checkout.look(&Look::Everything)?;
    let project = &checkout.project;
    if has_live_work(project)? || project.pauses.current().is_some() || registry.worktrees(checkout).len() > 1 {
        let cause = format!("{} has a history of its own, which a backup does not replace", checkout.root.display());
        let cure = format!(
            "import the backup in a fresh clone, or first delete this history with `rgt projects --forget {}`",
            project.id.simple()
        );
        return Err(Refused.because(cause, cure));
    }
    Ok(project.index.counts()? != (0, 0))
}

fn has_live_work(project: &Project) -> Result<bool> {
    let is_live = |session: &Session| session.status == SessionStatus::Active || !session.turns.is_empty();
    if project.index.sessions(false)?.iter().any(|(session, _)| is_live(session)) {
        return Ok(true);
    }
    for record in project.index.steps(&StepFilter::default())? {
        let step = project.objects.get(record)?;
        let is_work = |cause: Cause| matches!(cause.writer, Writer::Call(_) | Writer::Operation(_));
        if step.tree.is_some() && is_work(project.objects.get(step.cause)?) {
            return Ok(true);
        }
    }
    Ok(false)
}
