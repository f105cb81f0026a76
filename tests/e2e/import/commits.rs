//! Imported calls, in commits that are not checked out.

use super::{Past, commit, import_into};
use crate::commits::authors_in;
use crate::rig::Sandbox;

const PARSER: &str = "def parse(text):\n    return json.loads(text.strip())\n";

#[test]
fn a_commit_has_the_calls_that_came_before_it_through_a_rename() {
    let sandbox = Sandbox::bare();
    sandbox.write("old.py", "limit = read_the_limit(settings)\n");
    commit(&sandbox, 9);
    sandbox.sh("git switch -qc parser");
    sandbox.write("old.py", format!("limit = read_the_limit(settings)\n{PARSER}"));
    commit(&sandbox, 4);
    sandbox.sh("git mv old.py new.py");
    commit(&sandbox, 3);
    sandbox.sh("git switch -q main; rgt init --agent claude");
    let mut past = Past::at("one", &sandbox.work);
    past.prompt("Add a parser").write("old.py", &format!("limit = read_the_limit(settings)\n{PARSER}"));
    import_into(&sandbox, &[&past]);

    assert_eq!(authors_in(&sandbox, "parser", "new.py"), ["baseline", "Add a parser", "Add a parser"]);
    assert_eq!(authors_in(&sandbox, "main", "old.py"), ["baseline"]);
    assert_eq!(sandbox.json(&["why", "--rev", "parser", "new.py:2"])["evidence"], "matched");
}
