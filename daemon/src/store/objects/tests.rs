use rand::{Rng, SeedableRng, rngs::StdRng};

use super::*;
use crate::model::Time;

fn versions(count: usize) -> Vec<String> {
    let mut lines: Vec<String> = (0..500).map(|n| format!("line {n} {}\n", Kind::Blob.hash(&[n as u8]))).collect();
    let mut edit = |n: usize| {
        lines[n * 7 % 500] = format!("edit {n}\n");
        lines.concat()
    };
    (0..count).map(&mut edit).collect()
}

fn put_chain(objects: &Objects, texts: &[String]) -> Vec<BlobId> {
    let mut base = None;
    let mut put = |text: &String| *base.insert(objects.put_blob(text.as_str(), base).unwrap());
    texts.iter().map(&mut put).collect()
}

#[test]
fn versions_are_small_and_come_back_after_reopening() {
    let (folder, texts) = (tempfile::tempdir().unwrap(), versions(200));
    let ids = put_chain(&Objects::open(folder.path()).unwrap(), &texts);
    let objects = Objects::open(folder.path()).unwrap();
    for (id, text) in ids.iter().zip(&texts).rev() {
        assert_eq!(objects.text(*id).unwrap(), *text);
    }
    assert!(objects.size() < 4 * texts[0].len() as u64, "{} bytes", objects.size());
}

#[test]
fn a_pack_cut_at_any_byte_keeps_every_whole_record() {
    let (folder, texts) = (tempfile::tempdir().unwrap(), versions(4));
    let objects = Objects::open(folder.path()).unwrap();
    let mut ends = Vec::new();
    for count in 1..=texts.len() {
        ends.push((*put_chain(&objects, &texts[..count]).last().unwrap(), objects.size()));
    }
    let path = pack_path(folder.path(), 0);
    let whole = std::fs::read(&path).unwrap();
    for cut in (0..20).chain(ends[0].1 as usize - 2..=whole.len()) {
        std::fs::write(&path, &whole[..cut]).unwrap();
        let objects = Objects::open(folder.path()).unwrap();
        for ((id, end), text) in ends.iter().zip(&texts) {
            assert_eq!(objects.text(*id).ok().as_ref(), (*end as usize <= cut).then_some(text), "cut at {cut}");
        }
        let added = objects.put_blob("more", None).unwrap();
        assert_eq!(Objects::open(folder.path()).unwrap().text(added).unwrap(), "more");
    }
}

#[test]
fn damage_in_the_middle_costs_only_that_record() {
    let folder = tempfile::tempdir().unwrap();
    let objects = Objects::open(folder.path()).unwrap();
    let ids = ["first", "second", "third"].map(|text| objects.put_blob(text, None).unwrap());
    let path = pack_path(folder.path(), 0);
    let mut bytes = std::fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let objects = Objects::open(folder.path()).unwrap();
    assert_eq!(ids.map(|id| objects.text(id).ok()), [Some("first".into()), None, Some("third".into())]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (pack_path(folder.path(), 0), b"RGTPACK\n\x02\0\0\0records of the future");
    std::fs::write(&path, bytes).unwrap();
    assert!(matches!(Objects::open(folder.path()), Err(Error::NewerFormat { found: 2, .. })));
    assert_eq!(std::fs::read(path).unwrap(), bytes);
}

#[test]
fn full_packs_are_sealed_and_still_searched() {
    let folder = tempfile::tempdir().unwrap();
    let objects = Objects::open(folder.path()).unwrap();
    let ids: Vec<BlobId> = (0..300).map(|n| objects.put_blob(n.to_string(), None).unwrap()).collect();
    objects.commit(&Update { entry: 1, ..Update::default() }).unwrap();
    let mut noise = vec![0u8; PACK_BYTES as usize];
    StdRng::seed_from_u64(1).fill(&mut noise[..]);
    objects.put_blob(noise, None).unwrap();
    objects.commit(&Update { entry: 2, ..Update::default() }).unwrap();
    objects.sync().unwrap();

    let objects = Objects::open(folder.path()).unwrap();
    assert!(matches!(objects.shelves.read()[0].table, Table::Sealed { .. }));
    for (n, id) in ids.iter().enumerate() {
        assert_eq!(objects.text(*id).unwrap(), n.to_string());
        let found = objects.find(Prefix::parse(&id.to_string()[..7]).unwrap()).unwrap();
        assert_eq!(found, BTreeMap::from([(id.hash, Kind::Blob)]));
    }
    let (first, next) = objects.updates(Position::default(), objects.end()).unwrap();
    let (second, end) = objects.updates(next, objects.end()).unwrap();
    assert_eq!((first[0].entry, second[0].entry, end), (1, 2, objects.end()));
}

#[test]
fn a_tombstone_changes_what_an_id_reads_as() {
    let folder = tempfile::tempdir().unwrap();
    let objects = Objects::open(folder.path()).unwrap();
    let [secret, masked] =
        ["the word is xyzzy", "the word is [erased]"].map(|text| objects.put_blob(text, None).unwrap());
    let tombstone = postcard::to_stdvec(&Tombstone { replacement: Some(masked), time: Time(0) }).unwrap();
    objects.append(whole_record(Kind::Tombstone, secret.hash, &tombstone)).unwrap();
    assert_eq!(Objects::open(folder.path()).unwrap().text(secret).unwrap(), "the word is [erased]");
}
