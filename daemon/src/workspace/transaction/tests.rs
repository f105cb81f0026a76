//! A transaction stopped after each of its system calls, by a crash or by somebody's edit.

use std::process::Command;
use std::sync::Arc;

use super::*;
use crate::model::{Id, Kind};

const BEFORE: &str = "./edited:old\n./file:old\n./folder/\n./folder/hollow/\n./folder/inner:old\n./gone:old\n";
const AFTER: &str = "./edited:new\n./file/\n./file/inner:new\n./folder:new\n./made:new\n";

struct Scene(tempfile::TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(scene.0.path().join("work")).unwrap();
        scene.sh("mkdir -p folder/hollow; for name in edited file folder/inner gone; do printf old > $name; done");
        scene
    }

    fn sh(&self, script: &str) -> String {
        let output = Command::new("sh").args(["-ec", script]).current_dir(self.0.path().join("work")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn listing(&self) -> String {
        self.sh(r#"find . -mindepth 1 | LC_ALL=C sort | while read -r it; do
            if [ -d "$it" ]; then echo "$it/"; else echo "$it:$(cat "$it")"; fi; done"#)
    }

    /// A transaction that is ready for its first act.
    fn prepared(&self) -> Transaction {
        let [old, new] = [b"old", b"new"].map(|text| Some(Content::Regular(Id::new(Kind::Blob.hash(text)))));
        let swaps = [
            ("edited", old, new),
            ("file", old, None),
            ("file/inner", None, new),
            ("folder", None, new),
            ("folder/inner", old, None),
            ("gone", old, None),
            ("made", None, new),
        ];
        let swap = |(path, before, after)| Swap {
            path: RepoPath::new(path),
            before,
            after,
            anchor: RepoPath::default(),
            mode: 0o644,
            owner: None,
        };
        let script =
            Script { swaps: swaps.map(swap).into(), make: vec![(RepoPath::new("file"), 0o755)], prune: vec![] };
        let step = Some(Id::new(Kind::Cause.hash(b"")));
        let mut transaction = Transaction::begin(self.0.path(), &self.0.path().join("work"), step, script).unwrap();
        transaction.prepare(|_| Ok(Arc::new(b"new".into())), || Ok(())).unwrap();
        transaction
    }

    fn recover(&self, is_recorded: bool) {
        // Another test's child process shares the log's lock from its fork until its exec.
        for log in Transaction::logs(self.0.path()).read_dir().unwrap() {
            let log = File::open(log.unwrap().path()).unwrap();
            log.lock().and_then(|()| log.unlock()).unwrap();
        }
        Transaction::recover(self.0.path(), |_| Ok(is_recorded)).unwrap();
        assert_eq!(Transaction::logs(self.0.path()).read_dir().unwrap().count(), 0);
    }
}

fn perform(transaction: &Transaction, acts: std::ops::Range<usize>) -> Result<(), Stop> {
    transaction.acts().take(acts.end).skip(acts.start).try_for_each(|act| transaction.perform(act))
}

fn acts() -> usize {
    Scene::new().prepared().acts().count()
}

#[test]
fn a_crash_after_any_act_is_rolled_back() {
    for done in 0..=acts() {
        let scene = Scene::new();
        perform(&scene.prepared(), 0..done).unwrap();
        scene.recover(false);
        assert_eq!(scene.listing(), BEFORE, "after {done} acts");
    }
}

#[test]
fn a_replaced_file_is_never_missing() {
    let scene = Scene::new();
    let transaction = scene.prepared();
    for act in transaction.acts() {
        transaction.perform(act).unwrap();
        assert!(scene.0.path().join("work/edited").exists());
    }
}

#[test]
fn a_file_system_that_cannot_exchange_has_the_same_endings() {
    let renames = |transaction: &Transaction| {
        Vec::from_iter(transaction.acts().flat_map(|act| match act {
            Act::Exchange(at) => vec![Act::SetAside(at), Act::Place(at)],
            act => vec![act],
        }))
    };
    let all = renames(&Scene::new().prepared());
    for (done, is_recorded) in (0..=all.len()).map(|done| (done, false)).chain([(all.len(), true)]) {
        let scene = Scene::new();
        let transaction = scene.prepared();
        all[..done].iter().for_each(|act| transaction.perform(*act).unwrap());
        drop(transaction);
        scene.recover(is_recorded);
        assert_eq!(scene.listing(), if is_recorded { AFTER } else { BEFORE }, "after {done} acts");
    }
}

#[test]
fn a_crash_that_finds_a_late_edit_aside_puts_it_back() {
    let scene = Scene::new();
    let transaction = scene.prepared();
    scene.sh("printf mine > edited");
    assert!(matches!(perform(&transaction, 0..usize::MAX), Err(Stop::Edited(_))));
    drop(transaction);
    scene.recover(false);
    assert_eq!(scene.listing(), BEFORE.replace("edited:old", "edited:mine"));
}

#[test]
fn recovery_removes_no_file_whose_old_version_was_cleaned_away() {
    let scene = Scene::new();
    perform(&scene.prepared(), 0..acts()).unwrap();
    scene.sh("rm .rgt-*-0.*");
    scene.recover(false);
    assert_eq!(scene.listing(), BEFORE.replace("edited:old", "edited:new"));
}

#[test]
fn a_crash_once_the_step_is_on_record_is_finished() {
    let scene = Scene::new();
    perform(&scene.prepared(), 0..acts()).unwrap();
    scene.recover(true);
    assert_eq!(scene.listing(), AFTER);
}

#[test]
fn recovery_leaves_a_living_transaction_alone() {
    let scene = Scene::new();
    let transaction = scene.prepared();
    Transaction::recover(scene.0.path(), |_| Ok(false)).unwrap();
    perform(&transaction, 0..acts()).unwrap();
    transaction.commit().unwrap();
    assert_eq!(scene.listing(), AFTER);
}

#[test]
fn an_edit_at_the_last_moment_stops_it_and_is_kept() {
    let edits = [
        "printf mine > edited",
        "printf mine > gone",
        "printf mine > made",
        "printf mine > folder/hollow/new",
        "chmod +x gone",
        "rm edited",
        "rm edited; mkdir edited; printf mine > edited/inner",
        "mv folder elsewhere; ln -s elsewhere folder",
    ];
    for edit in edits {
        let (scene, twin) = (Scene::new(), Scene::new());
        let transaction = scene.prepared();
        [&scene, &twin].iter().for_each(|scene| drop(scene.sh(edit)));
        assert!(perform(&transaction, 0..usize::MAX).is_err(), "{edit}");
        transaction.roll_back().unwrap();
        assert_eq!(scene.listing(), twin.listing(), "{edit}");
    }
}

#[test]
fn what_was_typed_after_a_crash_outlives_the_recovery() {
    let scene = Scene::new();
    perform(&scene.prepared(), 0..acts()).unwrap();
    scene.sh("printf mine > edited");
    scene.recover(false);
    assert_eq!(scene.listing(), BEFORE.replace("edited:old", "edited:mine"));
}

#[test]
fn no_path_leads_out_of_the_root() {
    let scene = Scene::new();
    let root = Root::open(&scene.0.path().join("work/folder")).unwrap();
    assert!(["..", "../gone", "hollow/../../gone"].iter().all(|path| root.remove(&RepoPath::new(path)).is_err()));
    assert_eq!(scene.listing(), BEFORE);
}
