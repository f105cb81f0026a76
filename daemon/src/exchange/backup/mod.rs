//! A whole project in one file, and from there into another home.
//!
//! Packs are only appended to, and each update in them counts wholly or not at all. Their bytes up to any moment are
//! therefore a sound store, and recording goes on while they are copied.

mod archive;

use std::path::Path;

use regent_protocol::FailureKind::{NotFound, Refused, Storage};
use regent_protocol::{self as wire, Failure, OsPath};

use self::archive::{Manifest, SMALL_FILES};
use crate::maintain;
use crate::model::*;
use crate::record::{Checkout, Look, Project, Registry};
use crate::store::{At, Error, Objects, Result, StepFilter};
use crate::workspace::{self, is_reserved};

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
    if file.symlink_metadata().is_ok() && !wire::is_backup(&file) {
        let cause = format!("{} exists, and is no backup of regent's", file.display());
        return Err(Refused.because(cause, "name a new file, or an earlier backup to replace"));
    }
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
    Ok(wire::BackedUp { in_workspace: file.starts_with(&checkout.root), file: OsPath(file), bytes, sessions, steps })
}

pub fn restore(registry: &Registry, cwd: &Path, file: &Path) -> Result<wire::RestoredBackup, Failure> {
    // Asked twice: now to spare the unpacking, and again when nothing else can enrol the folder.
    let (root, known) = registry.site(cwd)?;
    known.map(|known| may_replace(registry, &known)).transpose()?;
    let staged = registry.staging()?;
    let manifest = archive::unpack(file, staged.path())?;
    let (worktree, count, files) = examine(staged.path(), &manifest, file)?;
    if is_unrelated(&root, &files, file) {
        let cause =
            format!("{} has none of the files of {:.200}, which the backup is of", root.display(), manifest.root);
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

/// Checks an unpacked store as `fsck` would. Returns the backup's worktree, how many there are, and that one's files.
fn examine(folder: &Path, manifest: &Manifest, file: &Path) -> Result<(WorktreeId, u32, Files), Failure> {
    let objects = match Objects::open(&folder.join("objects")) {
        Err(Error::NewerFormat { .. }) => return Err(archive::newer(file)),
        objects => objects?,
    };
    if let Some(problem) = maintain::check_packs(&objects)?.1.first() {
        return Err(flawed(file, &format!("is damaged: {}", problem.detail)));
    }
    let (mut count, mut tree) = (0, None);
    objects.each_update(objects.end(), |update| {
        for value in update.refs {
            if let Ref::Worktree(worktree) = value {
                count = count.max(worktree.id.0.saturating_add(1));
                tree = (worktree.id == manifest.worktree).then_some(worktree.tree).or(tree);
            }
        }
        Ok(())
    })?;
    let tree = tree.filter(|_| count <= MAX_WORKTREES).ok_or_else(|| flawed(file, "is damaged: it has no worktree"))?;
    let mut files = Vec::new();
    objects.walk(tree, &RepoPath::default(), &mut |folder, name, file| {
        files.push((folder.join(name.bytes()), file.content))
    })?;
    Ok((manifest.worktree, count, files))
}

/// Whether the folder holds something, and nothing of what the backup's did.
fn is_unrelated(root: &Path, files: &Files, backup: &Path) -> bool {
    let backup = workspace::resolve(backup);
    let is_content = |entry: std::fs::DirEntry| {
        !is_reserved(&RepoPath::new(entry.file_name().as_encoded_bytes())) && entry.path() != backup
    };
    !files.is_empty()
        && files.iter().all(|(path, _)| path.under(root).symlink_metadata().is_err())
        && std::fs::read_dir(root).into_iter().flatten().flatten().any(is_content)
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
