//! `fsck` and `reindex`.

use foldhash::HashSet;
use regent_protocol::{self as wire, Part, Problem};

use super::links::{self, Link};
use crate::model::{Kind, Update};
use crate::record::{Checkout, Look};
use crate::store::{Objects, Result, Scratch, Verified};

/// One damaged stretch can break any number of links.
const MOST_PROBLEMS: usize = 1000;

pub fn fsck(checkout: &Checkout) -> Result<wire::Fsck> {
    let project = &checkout.project;
    let (_alone, _pass) = (project.upkeep.lock(), project.objects.pass());
    // A damaged store may stop the recorder, and must be checked all the same.
    let held_up = checkout.look(&Look::Everything).err().map(|error| format!("recording is held up: {error}"));

    let (packs, mut problems) = check_packs(&project.objects)?;
    let (scratch, masker) = (Scratch::new(&project.folder)?, checkout.masker().unwrap_or_else(|_| project.masker()));
    // A text that the packs have lost is no fault of the search index.
    let texts = || if problems.is_empty() { project.texts.verify(scratch.path(), &masker) } else { Ok(Vec::new()) };
    let with_texts = |flaws| Ok([flaws, texts()?].concat());
    match project.index.verify(scratch.path()).and_then(with_texts) {
        Ok(flaws) => problems.extend(flaws.into_iter().map(problem(Part::Index))),
        Err(error) if error.is_transient() => return Err(error),
        Err(error) => problems.push(problem(Part::Index)(format!("it cannot be made from the packs: {error}"))),
    }
    problems.extend(held_up.map(problem(Part::Recorder)));
    let unlisted = problems.len().saturating_sub(MOST_PROBLEMS) as u64;
    problems.truncate(MOST_PROBLEMS);
    Ok(wire::Fsck {
        sound: problems.is_empty(),
        store: project.folder.to_string_lossy().into_owned(),
        packs: packs.packs,
        records: packs.records,
        bytes: packs.bytes,
        tombstones: packs.tombstones(),
        problems,
        unlisted,
    })
}

/// Every record, and every link between them.
pub fn check_packs(objects: &Objects) -> Result<(Verified, Vec<Problem>)> {
    let _pass = objects.pass();
    let (mut seen, mut named) = (HashSet::default(), Vec::new());
    // Links are followed while what they name is still in the cache. Those that fail so far are judged at the end.
    let mut packs = objects.verify(|update, so_far| {
        let broken = broken_links(objects, so_far, &mut seen, links::of_update(&update))?;
        named.extend(broken.into_iter().map(|(link, _)| (link, origin(&update))));
        Ok(())
    })?;
    named.iter().for_each(|(link, _)| _ = seen.remove(link));
    let mut problems: Vec<Problem> = std::mem::take(&mut packs.flaws).into_iter().map(problem(Part::Packs)).collect();
    for (link, origin) in named {
        for (link, flaw) in broken_links(objects, &packs, &mut seen, vec![link])? {
            let (noun, id) = (link.noun(), link.target().1.to_string());
            problems.push(problem(Part::Links)(format!("{noun} {id:.12}, reached from {origin}, {flaw}")));
        }
    }
    Ok((packs, problems))
}

fn problem(part: Part) -> impl Fn(String) -> Problem {
    move |detail| Problem { part, detail }
}

/// How an update is named in a report: by the ref that says most about it.
fn origin(update: &Update) -> String {
    update.refs.last().map_or_else(|| format!("update {}", update.entry), |value| value.name())
}

fn broken_links(
    objects: &Objects,
    packs: &Verified,
    seen: &mut HashSet<Link>,
    roots: Vec<Link>,
) -> Result<Vec<(Link, String)>> {
    let mut flaws = Vec::new();
    links::reach(seen, roots, |link| {
        let (kind, id) = link.target();
        let flaw = match packs.kind(id) {
            Some(found) if found == kind || (found, kind) == (Kind::Tombstone, Kind::Blob) => {
                match link.follow(objects) {
                    Err(error) if !error.is_transient() => format!("cannot be read: {error}"),
                    links => return links,
                }
            }
            Some(found) => format!("is stored as a {found:?}"),
            None => "is missing or damaged".to_owned(),
        };
        flaws.push((link, flaw));
        Ok(Vec::new())
    })?;
    Ok(flaws)
}

pub fn reindex(checkout: &Checkout) -> Result<wire::Reindexed> {
    let project = &checkout.project;
    let _alone = project.upkeep.lock();
    project.index.rebuild(Scratch::new(&project.folder)?.path())?;
    checkout.look(&Look::Everything)?;
    project.texts.discard(|| Ok(()))?;
    project.texts.catch_up(&project.index, &*checkout.masker()?)?;
    let (steps, sessions) = project.index.counts()?;
    Ok(wire::Reindexed { steps, sessions, index_bytes: project.index_size() })
}
