//! What each recording must come to.

pub type Lines = &'static [(&'static str, &'static [&'static str])];

const BASELINE: &[&str] = &["baseline", "baseline"];
const TODO: (&str, &[&str]) = ("todo.txt", &["Add a todo"]);
const PATCH: &str = "Patch them all";

/// For each line of some files: the start of its prompt, or its origin. It is the same whichever agent played.
pub fn lines(scenario: &str) -> Lines {
    match scenario {
        "basic" => &[("greet.py", &["Create greet.py", "Use an f-string"]), ("notes.txt", BASELINE)],
        "person-edit" => &[("greet.py", &["outside", "Create greet.py", "Use an f-string"])],
        "overwrite" => &[("notes.txt", &["baseline", "Rewrite notes.txt"])],
        "compact" | "resume-fork" => {
            &[("a.txt", &["Create a.txt"]), ("b.txt", &["Create b.txt"]), ("c.txt", &["Create c.txt"])]
        }
        "subdirectory" => {
            &[("pkg/greet.py", &["baseline", "Use an"]), ("pkg/deep/x.txt", &["Use an"]), ("pkg/y.txt", &["Use an"])]
        }
        "failed-call" => &[("build.log", &["Fix the farewell"]), ("greet.py", BASELINE)],
        "denied-call" => &[("notes.txt", BASELINE), TODO],
        "shell-edit" => &[("greet.py", &["baseline", "Say Hi"]), ("NOTES.md", BASELINE)],
        "parallel-calls" => &[
            ("a.txt", &["Create four"]),
            ("b.txt", &["Create four"]),
            ("c.txt", &["Create four"]),
            ("d.txt", &["Create four"]),
        ],
        "interrupted-call" => &[("gen.txt", &["Run the slow generator"]), TODO],
        "background-shell" => &[("late.txt", &["Start the generator"]), TODO],
        "subagent" => &[("greet.py", &["baseline", "Delegate the f-string"])],
        "late-subagent" => &[("report.txt", &["Delegate the report"]), ("a.txt", &["Meanwhile"])],
        "patches" | "patches-direct" => &[
            ("a.txt", &["baseline", PATCH]),
            ("d.txt", &["baseline", PATCH]),
            ("new.txt", &[PATCH]),
            ("pkg/c.txt", &["baseline", PATCH]),
        ],
        "interactive" => &[
            ("a.txt", &["Create a.txt."]),
            ("g.txt", &["Run slow."]),
            ("h.txt", &["Run slower."]),
            ("person.txt", &["outside"]),
            ("e.txt", &["Create e.txt."]),
        ],
        _ => panic!("no scenario is called {scenario}"),
    }
}

// Each step's tool, with its outcome unless it succeeded. A step that is no call has its origin.
recordings! {
    claude {
        basic: "Write, Read, Edit",
        person_edit: "Write, outside, Read, Edit",
        overwrite: "Read, Write",
        compact: "Write, Write, Write",
        resume_fork: "Write, Write, Write",
        subdirectory: "Read, Edit, Bash, Write",
        failed_call: "Read, Edit failed, Bash failed",
        denied_call: "Bash denied, Write",
        shell_edit: "Bash, Bash, Bash",
        parallel_calls: "Write, Write, Bash, Bash, Read, Read",
        interrupted_call: "Bash interrupted, Write",
        background_shell: "Bash background, Write",
        subagent: "Agent background, Read, Edit",
        late_subagent: "Agent background, Write, Bash, Write",
        interactive: "Write, Bash, Read, Edit, Bash denied, Bash, outside, Bash interrupted, Write, outside, Write",
    }
    codex {
        basic: "apply_patch, Bash, apply_patch",
        person_edit: "apply_patch, outside, Bash, apply_patch",
        overwrite: "Bash, apply_patch",
        compact: "apply_patch, apply_patch, apply_patch",
        resume_fork: "apply_patch, apply_patch, apply_patch",
        subdirectory: "Bash, apply_patch, Bash, apply_patch",
        failed_call: "Bash, apply_patch failed, Bash failed",
        denied_call: "Bash denied, apply_patch",
        shell_edit: "Bash, Bash, Bash",
        parallel_calls: "apply_patch, apply_patch, Bash, Bash, Bash, Bash",
        interrupted_call: "Bash interrupted, apply_patch",
        background_shell: "Bash background, apply_patch",
        subagent: "spawn_agent background, Bash, apply_patch, wait_agent",
        late_subagent: "spawn_agent background, apply_patch, Bash, apply_patch",
        patches: "Bash, apply_patch, Bash, Bash failed",
        patches_direct: "Bash, apply_patch, Bash, Bash failed",
    }
    gemini {
        basic: "write_file, read_file, replace",
        person_edit: "write_file, outside, read_file, replace",
        overwrite: "read_file, write_file",
        compact: "write_file, write_file, write_file",
        resume_fork: "write_file, write_file, write_file",
        subdirectory: "read_file, replace, run_shell_command, write_file",
        failed_call: "read_file, replace failed, run_shell_command failed",
        denied_call: "run_shell_command denied, write_file",
        shell_edit: "run_shell_command, run_shell_command, run_shell_command",
        parallel_calls: "write_file, write_file, run_shell_command, run_shell_command, read_file, read_file",
        interrupted_call: "run_shell_command interrupted, write_file",
        background_shell: "run_shell_command background, write_file",
        subagent: "read_file, replace, complete_task, invoke_agent",
    }
    opencode {
        basic: "write, read, edit",
        person_edit: "write, outside, read, edit",
        overwrite: "read, write",
        compact: "write, write, write",
        resume_fork: "write, write, write",
        subdirectory: "read, edit, bash, write",
        failed_call: "read, edit failed, bash failed",
        denied_call: "bash denied, write",
        shell_edit: "bash, bash, bash",
        parallel_calls: "write, write, bash, bash, read, read",
        interrupted_call: "bash interrupted, write",
        background_shell: "bash, write",
        subagent: "read, edit, task",
    }
}
