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

#[test]
fn a_report_has_the_calls_of_a_branch_that_was_rebased_over_a_rename() {
    let sandbox = Sandbox::bare();
    sandbox.write("old.py", "limit = read_the_limit(settings)\n");
    commit(&sandbox, 9);
    sandbox.sh("git mv old.py new.py");
    commit(&sandbox, 7);
    sandbox.sh("git switch -qc parser");
    sandbox.write("new.py", format!("limit = read_the_limit(settings)\n{PARSER}"));
    commit(&sandbox, 3);
    sandbox.sh("git switch -q main; rgt init --agent claude");
    let mut past = Past::new("one");
    past.prompt("Add a parser").write("old.py", &format!("limit = read_the_limit(settings)\n{PARSER}"));
    import_into(&sandbox, &[&past]);
    let report = sandbox.json(&["report", "main..parser"]);
    assert_eq!((&report["lines"]["agent"], &report["prompts"][0]["prompt"]), (&2.into(), &"Add a parser".into()));
}

#[test]
fn a_checkout_gives_a_call_no_line_of_an_earlier_commit_or_of_another_file() {
    let header = "import collections_extended\nimport itertools_recipes\nimport json_with_comments\n";
    let sandbox = Sandbox::bare();
    sandbox.write("parser.py", format!("{PARSER}print('the first one')\n"));
    commit(&sandbox, 9);
    sandbox.sh("git tag early; echo 'import nothing' > parser.py");
    commit(&sandbox, 8);
    sandbox.write("parser.py", format!("{header}{PARSER}"));
    commit(&sandbox, 3);
    sandbox.sh("git switch -qc theirs");
    sandbox.write("render.py", format!("{header}render(page)\n"));
    commit(&sandbox, 2);
    sandbox.sh("git switch -q main; rgt init --agent claude");
    let mut past = Past::new("one");
    past.prompt("Parse").edit("parser.py", "import nothing\n", &format!("{header}{PARSER}"));
    import_into(&sandbox, &[&past]);
    assert_eq!(sandbox.authors("parser.py"), ["Parse"; 5]);

    sandbox.sh("git switch -q theirs");
    assert_eq!(sandbox.authors("render.py"), ["baseline"; 4]);
    sandbox.sh("git switch -q --detach main~; rgt status; git switch -q --detach early");
    assert_eq!(sandbox.authors("parser.py"), ["baseline"; 3]);
}
