//! `pin`: marks the sessions that `gc` must keep.

use regent_protocol as wire;

use crate::model::{Ref, SessionId, Update};
use crate::record::Checkout;
use crate::store::Result;

pub fn pin(checkout: &Checkout, sessions: Vec<SessionId>) -> Result<()> {
    commit(checkout, Update { refs: sessions.into_iter().map(Ref::Pin).collect(), ..Update::default() })
}

pub fn unpin(checkout: &Checkout, sessions: Vec<SessionId>) -> Result<()> {
    commit(checkout, Update { dropped: sessions.iter().map(Ref::pin).collect(), ..Update::default() })
}

pub fn pins(checkout: &Checkout) -> Result<wire::Pins> {
    let id = |value| if let Ref::Pin(session) = value { Some(session.id) } else { None };
    Ok(wire::Pins { pinned: checkout.project.index.refs_under(Ref::PINS)?.into_iter().filter_map(id).collect() })
}

fn commit(checkout: &Checkout, update: Update) -> Result<()> {
    let project = &checkout.project;
    let _alone = project.upkeep.lock();
    let hold = project.hold()?;
    // The last update tells how much of the journal has been applied, so this one repeats that number.
    project.objects.commit(&Update { entry: project.index.catch_up()?, ..update })?;
    drop(hold);
    project.objects.sync()
}
