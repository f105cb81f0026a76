//! A line that a pulled step may not have written gets no author.

use super::*;

const CHECK: &str = "    check(items);\n    refuse_if_empty(items);\n";

#[test]
fn a_line_that_the_sharer_saw_somebody_else_write_again_is_taken_from_the_step() {
    let host = Host::new();
    let [ann, early] = ["Ann", "Bo"].map(|name| host.member(name));
    Agent::start(&ann).prompt("refuse empty carts").edit("cart.rs", "    check(items);\n", CHECK);
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    early.sh("git pull -q && rgt pull");
    assert_eq!(prompts(&early, "cart.rs")[4], "refuse empty carts");

    ann.write("cart.rs", CART);
    publish(&ann);
    ann.ok(&["log"]);
    ann.write("cart.rs", CART.replace("    check(items);\n", CHECK) + "fn by_hand() {}\n");
    assert_eq!(ann.authors("cart.rs")[4], "outside");
    publish(&ann);
    ann.ok(&["push"]);
    early.sh("git pull -q && rgt pull");
    assert_eq!(early.authors("cart.rs"), ["baseline"; 10]);

    // That holds in a version which the sharer has never seen, too.
    host.server.sh("git pull -q origin main && echo 'fn more() {}' >> cart.rs");
    publish(&host.server);
    let late = host.fresh("Cy", "--depth 1");
    late.ok(&["pull"]);
    assert_eq!(late.authors("cart.rs"), ["baseline"; 11]);
}

#[test]
fn a_line_that_two_teammates_claim_alike_goes_to_neither() {
    let host = Host::new();
    for name in ["Ann", "Bo"] {
        let clone = host.member(name);
        clone.sh(&format!("git switch -qc {name}"));
        Agent::start(&clone).prompt(name).edit("cart.rs", "    check(items);\n", CHECK);
        publish(&clone);
        clone.ok(&["push", "--yes"]);
    }
    let runner = host.fresh("Runner", "--depth 1 --branch Ann");
    runner.ok(&["pull"]);
    assert_eq!(runner.authors("cart.rs"), ["baseline"; 9]);
}
