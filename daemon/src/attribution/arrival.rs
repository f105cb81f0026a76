//! Rule 2: which of a file's new lines came through git.

use super::Intent;
use super::lines::{self, Carry, Fate};
use super::recall::{held_by, is_weighty};

/// How a commit took part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It existed before: nothing in it is new work.
    Earlier,
    /// It was reached meanwhile, and may hold what a plain commit introduced.
    Reached,
    /// Only a branch that something may have been taken from.
    Nearby,
}

/// What git did while a file changed.
pub struct Activity<'a> {
    /// Likeliest first.
    pub revisions: &'a [(String, Rank)],
    /// The plain commits made meanwhile, each after the HEAD that it replaced.
    pub plain: &'a [(String, String)],
    /// The revisions that may hold what was written just now and never committed. They follow the commits.
    pub recent: &'a [String],
    /// It did more than stage and commit.
    pub has_acted: bool,
    /// No call accounts for the whole change, so weaker signs of git count.
    pub unexplained: bool,
    /// The call that owns the change, as far as it is not git's.
    pub writer: Option<&'a Intent>,
}

/// The file as one commit holds it.
pub struct Committed {
    pub content: Vec<u8>,
    /// It is there under the name that it has just lost.
    pub renamed: bool,
}

impl Activity<'_> {
    /// If the change came through git: the lines of `new` that did not. `recorded` gives those of some lines that
    /// were written before, in any file.
    pub fn foreign_lines<E>(
        &self,
        new: &[u8],
        carry: &Carry,
        mut file: impl FnMut(&str) -> Option<Committed>,
        recorded: impl Fn(&[usize]) -> Result<Vec<usize>, E>,
    ) -> Result<Option<Vec<usize>>, E> {
        let Self { revisions, plain, recent, has_acted, unexplained, writer } = *self;
        let text = if lines::is_binary(new) { Vec::new() } else { lines::split(new) };
        let mut open: Vec<usize> = (0..text.len()).filter(|line| carry.fates[*line] == Fate::New).collect();
        let fresh = open.clone();
        let mut introduced = vec![false; text.len()];
        for (replaced, commit) in plain.iter().filter(|_| !open.is_empty()) {
            let [had, has] =
                [replaced, commit].map(|id| held_by(&file(id).map(|file| file.content).unwrap_or_default(), new));
            open.iter().for_each(|line| introduced[*line] |= has[*line] && !had[*line]);
        }
        let is_distinctive = |line: &usize| !lines::is_trivial(text[*line]);
        let unrecorded = |open: &[usize]| -> Result<Vec<usize>, E> {
            let weighty: Vec<usize> = open.iter().copied().filter(|line| is_weighty(text[*line])).collect();
            Ok(without_runs_around(open, &recorded(&weighty)?, &weighty))
        };
        let mut compared: Vec<Vec<u8>> = Vec::new();
        for (revision, rank) in revisions.iter().filter(|(_, rank)| unexplained || *rank != Rank::Nearby) {
            let Some(Committed { content: version, renamed }) = file(revision) else { continue };
            // What a call spells out, and no commit or record has, stays its work through a stash and back.
            let mut own = Vec::new();
            if let Some(writer) = writer.filter(|_| recent.contains(revision) && !open.is_empty()) {
                own = unrecorded(&open)?;
                own.retain(|line| !is_conflict_marker(text[*line]));
                if !writer.states(&Vec::from_iter(own.iter().map(|line| text[*line]))) {
                    own.clear();
                }
            }
            let counts =
                |line: &usize| (*rank != Rank::Reached || !introduced[*line]) && own.binary_search(line).is_err();
            let is_whole = !renamed && same_lines(&version, new) && fresh.iter().all(counts);
            if is_whole && (*rank != Rank::Nearby || fresh.iter().any(is_distinctive)) {
                return Ok(Some(Vec::new()));
            }
            if open.is_empty() || compared.contains(&version) {
                continue;
            }
            let held = held_by(&version, new);
            // A branch that took no known part must have more in common with the change than chance gives.
            let is_telling = || open.iter().any(|line| held[*line] && is_weighty(text[*line]));
            if *rank != Rank::Nearby || (has_acted || open.iter().all(|line| held[*line])) && is_telling() {
                open.retain(|line| !(held[*line] && counts(line)));
            }
            compared.extend((*rank == Rank::Earlier).then_some(version));
        }
        // A merge reorders lines and follows renames, so what it brought may be in no commit at that place.
        if has_acted && unexplained && !open.is_empty() {
            open = unrecorded(&open)?;
        }
        let through_git = || fresh.iter().filter(|line| open.binary_search(line).is_err());
        // A stray `}` that some commit also has is no sign of git.
        let arrived = through_git().any(is_distinctive) || open.is_empty() && !fresh.is_empty() && has_acted;
        let conflicted = open.iter().any(|line| is_conflict_marker(text[*line])) && has_acted;
        open.retain(|line| !is_conflict_marker(text[*line]));
        Ok((arrived || conflicted).then_some(open))
    }
}

/// `open` less the `known` lines, and less each unbroken run in which every `weighty` line is known. All are sorted.
fn without_runs_around(open: &[usize], known: &[usize], weighty: &[usize]) -> Vec<usize> {
    let [is_known, is_weighty] = [known, weighty].map(|lines| move |line: &usize| lines.binary_search(line).is_ok());
    let is_brought =
        |run: &[usize]| run.iter().any(is_known) && run.iter().all(|line| is_known(line) || !is_weighty(line));
    let runs = open.chunk_by(|a, b| a + 1 == *b).filter(|run| !is_brought(run));
    runs.flatten().copied().filter(|line| !is_known(line)).collect()
}

/// The same lines, whatever their endings: git may convert those as it checks a file out.
fn same_lines(a: &[u8], b: &[u8]) -> bool {
    a == b || bstr::ByteSlice::lines(a).eq(bstr::ByteSlice::lines(b))
}

fn is_conflict_marker(line: &[u8]) -> bool {
    [b'<', b'|', b'=', b'>']
        .iter()
        .any(|mark| line.strip_prefix(&[*mark; 7]).is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each commit is named by its content. `plain` says that the last of them was made meanwhile by `git commit`.
    fn foreign(before: &str, after: &str, commits: &[(Rank, &str)], plain: bool) -> Option<Vec<usize>> {
        let revisions: Vec<(String, Rank)> = commits.iter().map(|(rank, text)| (text.to_string(), *rank)).collect();
        let plain = Vec::from_iter(plain.then(|| (before.to_owned(), commits[commits.len() - 1].1.to_owned())));
        let activity = Activity {
            revisions: &revisions,
            plain: &plain,
            recent: &[],
            has_acted: false,
            unexplained: true,
            writer: None,
        };
        let file = |text: &str| Some(Committed { content: text.into(), renamed: false });
        let carry = lines::carry(before.as_bytes(), after.as_bytes());
        activity.foreign_lines(after.as_bytes(), &carry, file, |_| Ok::<_, ()>(Vec::new())).unwrap()
    }

    #[test]
    fn lines_that_a_commit_holds_came_through_git_and_others_did_not() {
        let pulled = "start()\npulled_in = 1\n";
        assert_eq!(foreign("start()\n", pulled, &[(Rank::Reached, pulled)], false), Some(vec![]));
        assert_eq!(
            foreign("start()\n", &format!("{pulled}typed = 2\n"), &[(Rank::Reached, pulled)], false),
            Some(vec![2])
        );
    }

    #[test]
    fn what_a_plain_commit_introduces_is_new_work() {
        let typed = "start()\ntyped = 2\n";
        assert_eq!(foreign("start()\n", typed, &[(Rank::Reached, typed)], true), None);
    }

    #[test]
    fn a_brace_that_some_branch_shares_is_no_sign_of_git() {
        assert_eq!(
            foreign("start()\n", "start()\ntyped = 2\n}\n", &[(Rank::Nearby, "start()\nother = 3\n}\n")], false),
            None
        );
    }
}
