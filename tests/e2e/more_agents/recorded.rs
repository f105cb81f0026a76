//! Recordings of the real Cline, Copilot and Pi, played as hooks and as an import.

use super::{answer, calls, enrolled, installed};
use crate::rig::{Recording, Sandbox, column};

const CREATE: &str = "Create greet.py with a greet function.";
const F_STRING: &str = "Use an f-string in greet.";

struct Case {
    agent: &'static str,
    scenario: &'static str,
    file: &'static str,
    authors: &'static [&'static str],
    /// In any order, each as `tool outcome`.
    calls: &'static [&'static str],
}

const fn case(
    (agent, scenario): (&'static str, &'static str),
    (file, authors): (&'static str, &'static [&'static str]),
    calls: &'static [&'static str],
) -> Case {
    Case { agent, scenario, file, authors, calls }
}

const BASIC: (&str, &[&str]) = ("greet.py", &[CREATE, F_STRING]);
const DELEGATED: (&str, &[&str]) = ("greet.py", &["baseline", "Delegate the f-string change."]);
const TODO: (&str, &[&str]) = ("todo.txt", &["Add a todo file instead."]);

const CASES: &[Case] = &[
    case(("cline", "basic"), BASIC, &["editor succeeded", "editor succeeded", "read_files succeeded"]),
    case(("cline", "subagent"), DELEGATED, &["editor succeeded", "read_files succeeded", "spawn_agent succeeded"]),
    case(("cline", "denied-call"), TODO, &["editor succeeded", "run_commands denied"]),
    case(("copilot", "basic"), BASIC, &["create succeeded", "edit succeeded", "view succeeded"]),
    case(("copilot", "subagent"), DELEGATED, &["edit succeeded", "task succeeded", "view succeeded"]),
    case(("copilot", "denied-call"), TODO, &["bash denied", "create succeeded"]),
    case(
        ("copilot", "interrupted-call"),
        ("gen.txt", &["Run the slow generator."]),
        &["bash interrupted", "create succeeded"],
    ),
    case(("pi", "basic"), BASIC, &["edit succeeded", "read succeeded", "write succeeded"]),
    case(("pi", "failed-call"), ("greet.py", &["baseline"; 2]), &["bash failed", "edit failed", "read succeeded"]),
    case(("pi", "resume-fork"), ("notes.txt", &["baseline"; 2]), &["write succeeded"; 3]),
];

/// Copilot writes its rows a moment late.
fn lag(agent: &str) -> f64 {
    if agent == "copilot" { 0.1 } else { 0.0 }
}

fn fire(sandbox: &Sandbox, agent: &str, event: &str, payload: &str) {
    if let Some(command) = installed(sandbox, agent, event) {
        answer(sandbox, &command, payload);
    }
}

fn played(agent: &str, scenario: &str, lag: f64) -> Sandbox {
    let recording = Recording::named(agent, scenario);
    let sandbox = enrolled(agent, &recording.first_files());
    recording.play_by_the_clock(&sandbox, lag, |event, payload| fire(&sandbox, agent, event, payload));
    sandbox
}

#[track_caller]
fn check(sandbox: &Sandbox, Case { agent, scenario, file, authors, calls: expected }: &Case) {
    assert_eq!(sandbox.authors(file), *authors, "{agent} {scenario}");
    let mut found = calls(sandbox);
    found.sort();
    assert_eq!(found, Vec::from_iter(expected.iter().map(|call| format!("{agent} {call}"))), "{scenario}");
}

#[test]
fn hooks_give_each_line_its_prompt_and_an_import_adds_nothing() {
    for case in CASES {
        let sandbox = played(case.agent, case.scenario, lag(case.agent));
        check(&sandbox, case);
        assert!(!sandbox.ok(&["status"]).contains("payload"), "{} {}", case.agent, case.scenario);
        sandbox.ok(&["import"]);
        check(&sandbox, case);
    }
}

#[test]
fn an_import_gives_the_same() {
    // A transcript has no result for an interrupted call.
    for case in CASES.iter().filter(|case| case.scenario != "interrupted-call") {
        let recording = Recording::named(case.agent, case.scenario);
        let sandbox = Sandbox::with(&recording.first_files());
        recording.leave_traces(&sandbox);
        for _ in 0..2 {
            sandbox.ok(&["import"]);
            check(&sandbox, case);
        }
    }
}

#[test]
fn why_has_the_conversation_and_the_agents_own_ids() {
    // With no lag, Copilot's transcript has each call before its hook comes.
    for (agent, lag) in [("cline", 0.0), ("copilot", 0.1), ("copilot", 0.0), ("pi", 0.0)] {
        let sandbox = played(agent, "basic", lag);
        let why = sandbox.json(&["why", "greet.py:2"]);
        let fields = ["thinking", "model", "evidence"].map(|field| why[field].as_str());
        let expected = ["Look at the file before changing it.", "claude-sonnet-4-5", "declared"].map(Some);
        assert_eq!(fields, expected, "{agent} {lag}");
        assert_eq!(why["reply"], "Switching to an f-string.\n\ngreet now uses an f-string.", "{agent}");
        let steps = sandbox.steps();
        let ids = column(&steps, "tool_call_id");
        assert!(ids.len() == 3 && ids.iter().all(|id| id.starts_with("call_") || id.starts_with("toolu_")), "{ids:?}");
    }
}

#[test]
fn a_subagent_has_its_own_thinking() {
    for agent in ["cline", "copilot"] {
        let why = played(agent, "subagent", lag(agent)).json(&["why", "greet.py:2"]);
        assert_eq!(why["thinking"], "A one-line change.", "{agent}");
    }
}

#[test]
fn spooled_hooks_keep_their_prompts() {
    for agent in ["cline", "copilot", "pi"] {
        let recording = Recording::named(agent, "basic");
        let sandbox = enrolled(agent, &recording.first_files());
        sandbox.without_daemon(|| {
            recording.play_by_the_clock(&sandbox, lag(agent), |event, payload| fire(&sandbox, agent, event, payload));
        });
        assert_eq!(sandbox.authors("greet.py"), [CREATE, F_STRING], "{agent}");
        assert_eq!(calls(&sandbox).len(), 3, "{agent}");
    }
}

#[test]
fn copilot_is_recorded_once_through_claude_codes_hooks() {
    for commands in [&["rgt-send"][..], &["rgt-send claude", "rgt-send copilot"], &["rgt-send copilot", "rgt-send"]] {
        let recording = Recording::named("copilot", "basic");
        let sandbox = Sandbox::with(&recording.first_files());
        recording.play_by_the_clock(&sandbox, lag("copilot"), |_, payload| {
            commands.iter().for_each(|command| assert_eq!(answer(&sandbox, command, payload), ""));
        });
        check(&sandbox, &CASES[3]);
    }
}

#[test]
fn a_fork_of_pi_branches_off_its_source() {
    let sandbox = played("pi", "resume-fork", 0.0);
    let steps = sandbox.steps();
    let [_, second, third] = &Vec::from_iter(steps.iter().filter(|step| step["agent"] == "pi"))[..] else {
        panic!("{steps:?}")
    };
    assert_ne!(second["session"], third["session"]);
    assert_eq!(third["secondary_parent"], second["step"]);
    assert_eq!(
        ["a.txt", "b.txt", "c.txt"].map(|file| sandbox.authors(file).concat()),
        ["Create a.txt.", "Create b.txt.", "Create c.txt."]
    );
}

#[test]
fn a_job_of_copilots_owns_its_file_until_it_is_reported_done() {
    let sandbox = played("copilot", "background-shell", lag("copilot"));
    assert_eq!(sandbox.authors("late.txt"), ["Start the generator in the background."]);
    sandbox.write("late.txt", "late\nmine\n");
    assert_eq!(sandbox.authors("late.txt")[1], "outside");
}

#[test]
fn a_document_of_clines_that_is_cut_gives_what_came_before() {
    let recording = Recording::named("cline", "basic");
    let sandbox = Sandbox::with(&recording.first_files());
    recording.leave_traces(&sandbox);
    let whole = sandbox.sh("cat ../home/.cline/data/sessions/*/*.messages.json");
    sandbox.write("../cut.json", whole.split_once("Switching to").unwrap().0);
    let report = sandbox.ok(&["import", "../cut.json"]);
    assert!(report.contains("not JSON"), "{report}");
    assert_eq!(calls(&sandbox), ["cline editor succeeded", "cline read_files succeeded"]);
}
