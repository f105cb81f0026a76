//! What a command's success proves that it wrote. An import has no other evidence.

use brush_parser::ast::{self, AndOr, Command};

use super::state::Shell;
use super::word::{self, listed};
use crate::attribution::{Declaration, Edit};

/// Stands for what only the running shell knew. It keeps its line from matching any in a file.
const GAP: &str = "$…";
/// Commands that prepare or write, and are taken to succeed. Any other before `&&` may be there to decide.
const ROUTINE: &str = "cd pushd mkdir touch chmod cat tee echo printf export true";

/// What the success of the whole command says of the part that is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Nothing,
    Ran,
    Succeeded,
}

impl Shell {
    /// Runs a part of which no more than `most` is proven.
    pub fn proving<T>(&mut self, most: Proof, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.proof;
        self.proof = outer.min(most);
        let result = run(self);
        self.proof = outer;
        result
    }

    /// Notes a change whose text the command states, if as much as is `needed` is proven.
    pub fn spells(&mut self, needed: Proof, edit: Edit) {
        if self.proof >= needed && !self.scope.may_have_left {
            self.script.spelled.push(edit);
        }
    }
}

/// A sequence ends as its last part does.
pub fn of_part(at: usize, count: usize) -> Proof {
    if at + 1 == count { Proof::Succeeded } else { Proof::Ran }
}

/// For each pipeline of a chain, from what is proven of the `whole`.
pub fn of_chain(chain: &ast::AndOrList, whole: Proof) -> Vec<Proof> {
    let last_or = chain.additional.iter().rposition(|link| matches!(link, AndOr::Or(_)));
    let is_needed = |link: Option<usize>| whole == Proof::Succeeded && (last_or.is_none() || link > last_or);
    let mut proofs = vec![if is_needed(None) { Proof::Succeeded } else { Proof::Ran }];
    let mut goes_on = is_routine(&chain.first);
    for (at, link) in chain.additional.iter().enumerate() {
        let (proof, next) = match link {
            AndOr::And(_) if is_needed(Some(at)) => (Proof::Succeeded, true),
            AndOr::And(pipeline) if goes_on => (Proof::Ran, is_routine(pipeline)),
            AndOr::And(_) => (Proof::Nothing, false),
            AndOr::Or(pipeline) => (Proof::Nothing, goes_on || is_routine(pipeline)),
        };
        proofs.push(proof);
        goes_on = next;
    }
    proofs
}

fn last_command(pipeline: &ast::Pipeline) -> Option<(&str, &ast::SimpleCommand)> {
    match pipeline.seq.last()? {
        Command::Simple(simple) if !pipeline.bang => Some((&simple.word_or_name.as_ref()?.value, simple)),
        _ => None,
    }
}

fn is_routine(pipeline: &ast::Pipeline) -> bool {
    last_command(pipeline).is_some_and(|(name, _)| listed(ROUTINE, name))
}

/// After `||`, this passes the failure on.
pub fn is_bare_exit(pipeline: &ast::Pipeline) -> bool {
    last_command(pipeline).is_some_and(|(name, simple)| name == "exit" && simple.suffix.is_none())
}

/// Whether a builtin may skip what follows it, and leave the command successful.
pub fn leaves(name: &str, arguments: &[String]) -> bool {
    let fails = || arguments.first().is_some_and(|code| code.parse::<u8>().is_ok_and(|code| code > 0));
    listed("return break continue", name) || name == "exit" && !fails()
}

/// Partly known text, with a mark for each unknown stretch.
pub fn with_gaps(text: &str) -> String {
    text.replace(word::is_special, GAP)
}

/// What flows into a file, unless not one line of it is known.
pub fn content(text: &str) -> Option<Declaration> {
    let is_known = |line: &str| word::is_literal(line) && !line.trim().is_empty();
    (word::is_literal(text) || text.lines().any(is_known)).then(|| Declaration::Content(with_gaps(text)))
}
