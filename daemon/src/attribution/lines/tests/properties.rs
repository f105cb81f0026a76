//! Seeded random files, reformatted and edited, against a model that knows where each line came from.

use rand::prelude::*;

use super::super::*;

/// A statement in a random layout. `name` occurs on each of its lines that is not trivial.
fn statement(rng: &mut StdRng, name: &str) -> String {
    let indent = " ".repeat(rng.random_range(0..3) * 2);
    let quote = *["'", "\""].choose(rng).unwrap();
    let end = *["\n", "\r\n"].choose(rng).unwrap();
    match rng.random_range(0..3) {
        0 => format!("{indent}{name}=f({name},{quote}{name} x{quote}){end}"),
        1 => format!("{indent}{name} = f({name},{end}{indent}  {quote}{name} x{quote}){end}"),
        _ => format!("{indent}{name} = f({end}  {name},{end}  {quote}{name} x{quote},{end}{indent}){end}"),
    }
}

fn name_on(line: &[u8]) -> Option<&[u8]> {
    line::words(line).find(|word| word.starts_with(b"n"))
}

/// Lines drawn from so few that every kind of coincidence happens.
pub(super) fn noise(rng: &mut StdRng, max_lines: usize) -> Vec<u8> {
    let pieces: [&[u8]; 20] = [
        b"a", b"b c", b"  ", b"}", b"(", b")", b",", b"'", b"\"", b"'''", b"\\", b"// ", b"\r", b"\x0b", b"\xff",
        b"\n", b"\n", b"\n", b"\n", b"\r\n",
    ];
    (0..rng.random_range(0..max_lines * 4)).flat_map(|_| pieces.choose(rng).unwrap().iter().copied()).collect()
}

pub(super) fn mutated(rng: &mut StdRng, content: &[u8]) -> Vec<u8> {
    let mut content = content.to_vec();
    for _ in 0..rng.random_range(0..8) {
        let start = rng.random_range(0..=content.len());
        let end = content.len().min(start + rng.random_range(0..6));
        content.splice(start..end, noise(rng, 2));
    }
    content
}

#[test]
fn statements_keep_their_lines_in_any_layout_and_edited_ones_do_not() {
    for seed in 0..100 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (mut before, mut after) = (String::new(), String::new());
        for number in 0..if seed % 10 == 0 { 300 } else { 15 } {
            let (name, roll) = (format!("n{number}"), rng.random_range(0..10));
            if roll != 0 {
                before += &statement(rng, &name);
            }
            if roll != 1 {
                after += &statement(rng, &if roll <= 2 { format!("{name}new") } else { name });
            }
        }
        let (old, new) = (split(before.as_bytes()), split(after.as_bytes()));
        for (line, fate) in new.iter().zip(carry(before.as_bytes(), after.as_bytes()).fates) {
            let Some(name) = name_on(line) else { continue };
            let expected = (!name.ends_with(b"new")).then_some(name);
            assert_eq!(fate.source().and_then(|source| name_on(old[source])), expected, "seed {seed}");
        }
    }
}

#[test]
fn any_bytes_give_a_consistent_answer() {
    for seed in 0..500 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let before = noise(rng, if seed % 20 == 0 { 400 } else { 20 });
        let after = if seed % 3 == 0 { noise(rng, 200) } else { mutated(rng, &before) };
        let (old, new) = (split(&before), split(&after));
        let carry = carry_within(&before, &after, rng.random_range(0..3), rng.random_range(0..3));
        assert_eq!((carry.removed.len(), carry.fates.len()), (old.len(), new.len()), "seed {seed}");
        assert_eq!(old.len() + carry.plus as usize, new.len() + carry.minus as usize, "seed {seed}");
        assert!(carry.fates.iter().filter_map(|fate| fate.source()).is_sorted(), "seed {seed}");
        for (line, fate) in new.iter().zip(&carry.fates) {
            let Some(source) = fate.source() else { continue };
            assert!(!carry.removed[source], "seed {seed}");
            assert_eq!(old[source] == *line, *fate == Fate::Same(source), "seed {seed}");
        }
        for (line, source) in new.iter().zip(align(&before, &after)) {
            assert!(source.is_none_or(|source| key(old[source]) == key(line)), "seed {seed}");
        }
        let predecessor = likeliest_predecessor(&before, &after, &carry, rng.random_range(0..=new.len()));
        assert!(predecessor.is_none_or(|source| source < old.len()), "seed {seed}");
    }
}
