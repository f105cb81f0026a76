//! `rgt search` and `rgt find` on what was pulled.

use super::{Host, publish, work};
use crate::rig::column;
use crate::search::hits;

#[test]
fn a_teammates_prompt_and_lines_are_found_until_they_are_retracted() {
    let host = Host::new();
    let (ada, bob) = (host.member("Ada"), host.member("Bob"));
    let session = work(&ada, "add the pangolin", "zoo.rs");
    publish(&ada);
    ada.ok(&["push", "--yes", "--level", "prompts"]);
    bob.ok(&["pull"]);
    let found = || {
        [hits(&bob, &["search", "pangolin"]), hits(&bob, &["find", "fn made_in_zoo_rs(){\n\trun('zoo.rs')\n}"])]
            .concat()
    };
    assert_eq!((column(&found(), "role"), column(&found(), "shared_by")), (vec!["prompt", "code"], vec!["Ada"; 2]));

    ada.ok(&["push", "--yes", "--retract", &session]);
    bob.ok(&["pull"]);
    assert_eq!(found().len(), 0);
}
