//! Who wrote each line: `docs/attribution.md`, case by case.

use crate::rig::{Agent, Sandbox};

#[test]
fn an_edit_owns_the_lines_that_it_declares() {
    Sandbox::with_each_barrier(&[("a.txt", "one\ntwo\n")], |sandbox| {
        Agent::start(sandbox).prompt("Edit").edit("a.txt", "two", "two\nthree");
        assert_eq!(sandbox.authors("a.txt"), ["baseline", "baseline", "Edit"]);
    });
}
