//! Many sessions at once in one workspace.

use std::collections::HashMap;

use crate::rig::{Agent, Sandbox};

/// `CALLS=500 cargo test --release --test e2e sixteen_sessions` is the long run.
#[test]
fn sixteen_sessions_lose_no_step_and_mix_up_no_line() {
    let calls: usize = std::env::var("CALLS").map_or(12, |calls| calls.parse().unwrap());
    let names: Vec<String> = (0..16).map(|n| format!("part{n}.py")).collect();
    let files: Vec<(&str, &str)> =
        names.iter().map(String::as_str).chain(["shared.py"]).map(|name| (name, "# end\n")).collect();
    Sandbox::with_each_barrier(&files, |sandbox| {
        // Agents that rewrite one file at the same instant lose each other's lines, whoever records them.
        let shared = std::sync::Mutex::new(());
        let work = |name: &String| {
            let (mut agent, mut made) = (Agent::start(sandbox), HashMap::new());
            for n in 0..calls {
                if n % 5 == 0 {
                    agent.prompt(&format!("{name} {n}"));
                }
                let line = format!("value_{n} = load('{name}')");
                let call = match n % 4 {
                    0 => agent.bash(&format!("echo \"{line}\" >> {name}")),
                    1 => agent.bash(&format!("sed -i \"1i {line}\" {name}")),
                    2 => agent.edit(name, "# end", &format!("{line}\n# end")),
                    _ => {
                        let _turn = shared.lock().unwrap();
                        agent.edit("shared.py", "# end", &format!("{line}\n# end"))
                    }
                };
                made.insert(line, (agent.session.clone(), call.id));
            }
            made
        };
        let made: HashMap<String, (String, String)> = std::thread::scope(|scope| {
            let threads: Vec<_> = names.iter().map(|name| scope.spawn(|| work(name))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });

        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let mut checked = 0;
        for line in files.iter().flat_map(|(name, _)| sandbox.blame(name)) {
            match made.get(&text(&line["text"])) {
                Some(by) => assert_eq!(*by, (text(&line["session"]), text(&line["tool_call_id"])), "{line}"),
                None => assert_eq!(line["origin"], "baseline", "{line}"),
            }
            checked += 1;
        }
        assert_eq!(checked, 16 * calls + files.len());
        let mut recorded: Vec<String> =
            sandbox.steps().iter().filter_map(|step| step["tool_call_id"].as_str().map(String::from)).collect();
        let mut expected: Vec<String> = made.into_values().map(|(_, call)| call).collect();
        recorded.sort();
        expected.sort();
        assert_eq!(recorded, expected);
    });
}
