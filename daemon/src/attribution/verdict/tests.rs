use super::*;
use crate::attribution::shell::analyse;
use crate::model::Time;

const SECOND: i64 = 1_000_000;

/// A command that ran from second 0 for so many seconds, with both its hooks on time.
fn ran(seconds: i64) -> Progress {
    Progress {
        started: Time(0),
        start_proven: true,
        asked: false,
        duration_ms: Some(seconds as u32 * 1000),
        ended: Some(Time(seconds * SECOND)),
        end_proven: true,
        outcome: Outcome::Succeeded,
        finished: None,
    }
}

/// The verdict on a line added to `file` at some second, and found at once.
fn verdict(calls: &[(&str, Progress, &str)], file: &str, second: i64) -> Verdict {
    let root = Path::new("/work");
    let shell = |command: &str| Intent::Shell { command: command.into(), script: analyse(command, root, None) };
    let intents: Vec<Intent> = calls.iter().map(|call| shell(call.0)).collect();
    let suspect = |(intent, (_, progress, output))| Suspect {
        intent,
        progress,
        output,
        scripts: "",
        has_written: false,
        lacks_hooks: false,
    };
    let suspects: Vec<Suspect> = intents.iter().zip(calls.iter().map(|(a, b, c)| (a, b, *c))).map(suspect).collect();
    let time = Time(second * SECOND);
    let window = Window { since: time.plus_ms(-1), found: time, time: Some(time) };
    let fresh: &[&[u8]] = &[b"total = compute(prices)\n"];
    judge(
        &Sighting {
            root,
            path: &root.join(file),
            renamed_from: None,
            content: fresh[0],
            fresh,
            same_bytes: false,
            is_blank: false,
            window,
            through_git: false,
        },
        &suspects,
    )
}

#[test]
fn one_command_and_one_change() {
    let (owns, doubt) = (|| Verdict::Call(0), || Verdict::Uncertain(vec![0]));
    for (command, seconds, output, file, second, expected) in [
        ("sed -i s/a/b/ a.py; sleep 9", 9, "", "a.py", 5, owns()),
        ("sed -i s/a/b/ b.py; sleep 9", 9, "", "a.py", 5, Verdict::Outside),
        ("grep -r 'total = compute(prices)' .", 1, "", "a.py", 1, Verdict::Outside),
        ("python -c 'put(\"total = compute(prices)\")'", 9, "", "a.py", 5, owns()),
        ("touch a.py; sleep 9", 9, "", "a.py", 5, Verdict::Outside),
        ("python gen.py", 1, "", "a.py", 1, owns()),
        ("python gen.py", 1, "", "a.py", 2, Verdict::Outside),
        ("python gen.py", 9, "", "a.py", 5, doubt()),
        ("python gen.py", 9, "", "gen.py", 5, doubt()),
        ("python gen.py", 9, "wrote a.py", "a.py", 5, owns()),
        ("python gen.py && git status", 9, "modified: a.py", "a.py", 5, doubt()),
        ("pytest", 9, "a.py ..F", "a.py", 5, doubt()),
        ("cd /elsewhere && make", 1, "", "a.py", 1, Verdict::Outside),
        ("sed -i s/a/b/ a.py && pytest", 9, "", "a.py", 1, owns()),
        ("sed -i s/a/b/ a.py && pytest", 9, "", "a.py", 5, doubt()),
        ("make && cp b.py a.py", 9, "", "a.py", 9, owns()),
        ("black . && ./ci.sh", 9, "", "a.py", 5, doubt()),
        ("echo other >> a.py; pytest", 9, "", "a.py", 1, doubt()),
        ("sed -i s/a/b/ *.py; nohup ./serve &", 0, "", "a.py", 3, doubt()),
        ("python gen.py > a.py", 9, "", "a.py", 5, owns()),
        ("npm install", 9, "", "package-lock.json", 5, owns()),
        ("cargo fmt && cargo test", 9, "", "src/a.rs", 1, owns()),
        ("cargo fmt && cargo test", 9, "", "src/a.rs", 5, doubt()),
    ] {
        assert_eq!(verdict(&[(command, ran(seconds), output)], file, second), expected, "{command}, {file}");
    }
}

#[test]
fn a_named_target_beats_an_opaque_command_and_two_of_a_kind_tie() {
    let (make, sed) = (("make", ran(1), ""), ("sed -i s/a/b/ a.py", ran(1), ""));
    assert_eq!(verdict(&[make, sed], "a.py", 1), Verdict::Call(1));
    assert_eq!(verdict(&[sed, make, sed], "a.py", 1), Verdict::Uncertain(vec![0, 2]));
    assert_eq!(verdict(&[("make", ran(9), ""), make], "a.py", 1), Verdict::Uncertain(vec![1, 0]));
}

#[test]
fn a_dev_server_clouds_its_first_minute_only() {
    let server = [("npm run dev > dev.log", Progress { outcome: Outcome::Background, ..ran(0) }, "")];
    assert_eq!(verdict(&server, "a.py", 30), Verdict::Uncertain(vec![0]));
    assert_eq!(verdict(&server, "a.py", 90), Verdict::Outside);
    assert_eq!(verdict(&server, "dev.log", 900), Verdict::Call(0));
}

#[test]
fn a_job_whose_file_was_caught_empty_still_owns_the_text_that_it_spells_out() {
    let (root, command, time) = (Path::new("/work"), "echo x > f &", Time(SECOND));
    let intent = Intent::Shell { command: command.into(), script: analyse(command, root, None) };
    let suspect =
        Suspect { intent: &intent, progress: &ran(0), output: "", scripts: "", has_written: true, lacks_hooks: false };
    let (window, path) = (Window { since: time.plus_ms(-1), found: time, time: Some(time) }, &root.join("f"));
    let (renamed_from, same_bytes, through_git) = (None, false, false);
    let sighting = |content| Sighting {
        root,
        path,
        renamed_from,
        content,
        fresh: &[b"x\n"],
        same_bytes,
        is_blank: false,
        window,
        through_git,
    };
    assert_eq!(judge(&sighting(b"x\n"), &[suspect]), Verdict::Call(0));
    assert_eq!(judge(&sighting(b"x\nx\n"), &[suspect]), Verdict::Uncertain(vec![0]));
}

#[test]
fn the_wait_for_permission_is_not_part_of_the_run() {
    let allowed = [("sed -i s/a/b/ a.py", Progress { asked: true, duration_ms: Some(10), ..ran(60) }, "")];
    assert_eq!((verdict(&allowed, "a.py", 30), verdict(&allowed, "a.py", 60)), (Verdict::Outside, Verdict::Call(0)));
}

#[test]
fn a_target_is_in_doubt_while_an_untimed_command_may_have_awaited_permission() {
    let sed = [("sed -i s/a/b/ a.py", Progress { asked: true, duration_ms: None, ..ran(9) }, "")];
    assert_eq!(verdict(&sed, "a.py", 3), Verdict::Uncertain(vec![0]));
    assert_eq!(verdict(&sed, "a.py", 9), Verdict::Call(0));
}
