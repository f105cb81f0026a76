//! The steps that `erase` and `gc` share: bring the record up to date, hold the recorder, and switch stores.

use std::sync::Arc;

use crate::model::{BlobId, Hash, Kind, Update};
use crate::record::{Checkout, Hold, Look, Project, Registry};
use crate::store::{Fate, Objects, Position, Result, Scratch};

/// What a new store is made from.
pub trait Plan {
    /// How much of the store the plan has seen.
    fn until(&self) -> Position;

    fn fate(&self, objects: &Objects, kind: Kind, id: Hash) -> Result<Fate>;

    fn edit(&self, objects: &Objects, update: Update) -> Result<Option<Update>>;

    /// An update to end with.
    fn last(&self) -> Option<Update> {
        None
    }
}

/// The worktrees whose folders are there, each with all that has happened in it on record.
pub fn present(registry: &Registry, checkout: &Checkout) -> Result<Vec<Checkout>> {
    // The search index is made again afterwards, and must then know the values in `.env` files.
    checkout.masker()?;
    registry
        .worktrees(checkout)
        .into_iter()
        .map(|checkout| checkout.look(&Look::Everything).map(|_| checkout))
        .collect()
}

/// Returns the snapshots that hooks took meanwhile, which are kept whatever the plan says.
///
/// The store must have been noting arrivals since before the hold began.
pub fn carry_out(project: &Project, hold: &Hold, plan: &impl Plan) -> Result<Vec<BlobId>> {
    let (objects, scratch) = (&project.objects, Scratch::new(&project.folder)?);
    let draft = Arc::new(objects.rewrite(
        &scratch.path().join("objects"),
        plan.until(),
        |kind, id| plan.fate(objects, kind, id),
        |update| plan.edit(objects, update),
    )?);
    plan.last().map_or(Ok(()), |update| draft.commit(&update))?;
    let index = project.index.draft(scratch.path(), draft.clone())?;
    hold.outdate();
    let mut arrived = Vec::new();
    let switch = || project.index.replace(index, || objects.adopt(&draft, plan.until()).map(|ids| arrived = ids));
    project.texts.discard(switch)?;
    project.unindexed.notify_one();
    objects.discard_retired()?;
    Ok(arrived)
}
