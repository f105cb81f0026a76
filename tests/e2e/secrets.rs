//! Secrets in conversations reach no pack, index or log: `docs/secrets.md`, case by case.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

/// Every planted secret holds this, and nothing else does.
const MARK: &str = "Zq7planted4Xw";

/// Adds the text of an object and of all that it names, but for the workspace's files.
fn gather(sandbox: &Sandbox, value: &Value, seen: &mut BTreeSet<String>, text: &mut String) {
    match value {
        Value::String(id) if id.len() == 64 && seen.insert(id.clone()) => {
            let content = sandbox.json(&["cat", id])["content"].take();
            *text += &content.as_str().map_or_else(|| content.to_string(), String::from);
            if !content.is_string() {
                gather(sandbox, &content, seen, text);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| gather(sandbox, item, seen, text)),
        Value::Object(fields) => {
            let of_conversation = fields.iter().filter(|(name, _)| !["tree", "changes"].contains(&name.as_str()));
            of_conversation.for_each(|(_, field)| gather(sandbox, field, seen, text));
        }
        _ => {}
    }
}

/// All that is on record of the conversation, which must not hold the mark; nor may any file in regent's home.
#[track_caller]
fn recorded(sandbox: &Sandbox, agent: &mut Agent) -> String {
    // A step names the transcript so far.
    agent.stop();
    agent.bash("true");
    let steps = sandbox.steps();
    let mut text = sandbox.ok(&["transcript", &agent.session, "--json"]) + &sandbox.ok(&["sessions", "--json"]);
    text += &sandbox.ok(&["status", "--json"]);
    for step in column(&steps, "step") {
        let mut show = sandbox.json(&["show", step]);
        show["diff"].take();
        text += &show.to_string();
    }
    gather(sandbox, &json!(column(&steps, "step")), &mut BTreeSet::new(), &mut text);
    assert!(!text.contains(MARK), "{:?}", Vec::from_iter(text.lines().filter(|line| line.contains(MARK))));
    assert_eq!(sandbox.sh(&format!("rgt daemon stop > /dev/null; grep -rl {MARK} $REGENT_HOME || true")), "");
    text
}

/// Says the text in each place where a conversation has text.
fn plant(agent: &mut Agent, text: &str) {
    agent.prompt(text).say(text).row("assistant", json!([{"type": "thinking", "thinking": text}]), json!({}));
    for result in [json!({"tool_response": {"stdout": text}}), json!({"error": text})] {
        let call = agent.begin_bash(text);
        agent.end(&call, result);
    }
    let call = agent.begin("Agent", json!({"prompt": text}));
    agent.fire("SubagentStart", json!({"agent_id": "helper"}));
    agent.end(&call, json!({"tool_response": {"content": [{"text": text}]}}));
    agent.fire("StopFailure", json!({"error_details": text}));
    agent.fire("Invented", json!({"prompt": text}));
    agent.fire("UserPromptSubmit", json!({"duration_ms": text}));
}

#[test]
fn known_shapes_are_masked_wherever_they_are_said() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let key = "RSA PRIVATE KEY-----";
    let secrets = [
        format!("use ghp_{}", MARK.repeat(3)),
        format!("psql postgres://app:{MARK}@db.example/app"),
        format!("curl -H \"Authorization: Bearer {MARK}\" localhost"),
        format!("export DB_PASSWORD={MARK}"),
        format!("{{\"api_key\": \"{MARK}\"}}"),
        format!("-----BEGIN {key}\n{0}\n{0}\n-----END {key}", MARK.repeat(5)),
    ];
    secrets.iter().for_each(|secret| plant(&mut agent, secret));
    let text = recorded(&sandbox, &mut agent);
    assert!(text.contains("use [masked:github]") && text.contains("postgres://app:[masked:password]@db.example/app"));
}

#[test]
fn the_values_of_ignored_env_files_are_masked() {
    for file in [".env", "services/api/.env.local"] {
        Sandbox::with_each_barrier(&[(".gitignore", ".env*\n"), ("services/api/main.py", "")], |sandbox| {
            let mut agent = Agent::start(sandbox);
            agent.prompt("Start");
            sandbox.write(file, format!("STAGE=production\nMAIL_PASSWORD=\"{MARK}\"\n"));
            plant(&mut agent, &format!("login with {MARK} in production"));
            assert!(recorded(sandbox, &mut agent).contains("login with [masked:value] in production"));

            // These events are the first that a new daemon sees, before it has looked at the tree.
            sandbox.without_daemon(|| plant(&mut agent, &format!("spooled {MARK}")));
            assert!(recorded(sandbox, &mut agent).contains("spooled [masked:value]"));
        });
    }
}

#[test]
fn an_env_file_that_a_call_writes_is_masked_in_that_call() {
    let writes: [fn(&mut Agent); 2] = [
        |agent| drop(agent.write(".env", &format!("SALT_FOR_IDS={MARK}\n"))),
        |agent| drop(agent.bash(&format!("echo SALT_FOR_IDS={MARK} >> .env"))),
    ];
    for write in writes {
        let sandbox = Sandbox::with(&[(".gitignore", ".env\n")]);
        let mut agent = Agent::start(&sandbox);
        write(agent.prompt("Configure"));
        assert!(recorded(&sandbox, &mut agent).contains("SALT_FOR_IDS=[masked:value]"));
    }
}

#[test]
fn the_users_own_patterns_are_masked() {
    let sandbox = Sandbox::configured("mask = ['ACME-\\w+']", &[]);
    let mut agent = Agent::start(&sandbox);
    plant(&mut agent, &format!("ticket ACME-{MARK}, please"));
    assert!(recorded(&sandbox, &mut agent).contains("ticket [masked:pattern], please"));
}

#[test]
fn what_an_agent_needs_to_resume_stays_byte_for_byte() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    // Encoded data can hold anything by chance, a token's prefix too.
    let opaque = format!("EqQBCkYIBxgCKkD/AKIA{}/AIza{}+token=", "IOSFODNN7EXAMPLE", "Sy9x".repeat(12));
    let blocks = json!([
        {"type": "thinking", "thinking": "Hm.", "signature": opaque},
        {"type": "redacted_thinking", "data": opaque},
        {"type": "image", "source": {"type": "base64", "data": opaque}},
    ]);
    agent.prompt("Look at commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b").row("assistant", blocks, json!({}));
    let text = recorded(&sandbox, &mut agent);
    assert!(sandbox.read(&agent.transcript).lines().take(2).all(|row| text.contains(row)));
}

#[test]
fn a_snapshot_stays_exact_while_the_call_that_wrote_it_is_masked() {
    let sandbox = Sandbox::with(&[]);
    let line = format!("TOKEN = \"ghp_{}\"", MARK.repeat(3));
    Agent::start(&sandbox).prompt("Hard-code it").write("settings.py", &format!("{line}\n"));
    let blamed = &sandbox.blame("settings.py")[0];
    assert_eq!((&blamed["text"], &blamed["evidence"]), (&json!(line), &json!("declared")));
    assert_eq!(sandbox.json(&["show"])["arguments"]["content"], "TOKEN = \"[masked:github]\"\n");
}

#[test]
fn text_from_snapshots_is_masked_on_its_way_out() {
    let sandbox = Sandbox::with(&[(".gitignore", ".env\n")]);
    sandbox.write(".env", format!("MAIL_PASSWORD=env{MARK}\n"));
    let mut agent = Agent::start(&sandbox);
    let file = format!("TOKEN = 'ghp_{}1'\nlogin('env{MARK}')\nticket('ACME-{MARK}')\n", MARK.repeat(3));
    agent.prompt("Hard-code them").write("settings.py", &file);
    agent.prompt("Rotate").edit("settings.py", "1'", "2'");
    // A daemon that has recorded nothing yet knows the values too, and a pattern covers what is older than it.
    sandbox.ok(&["daemon", "stop"]);
    sandbox.ok(&["config", "set", "mask", "ACME-\\w+"]);

    let blob = sandbox.json(&["cat", "@"])["content"]["changes"][0]["before"]["content"]["Regular"].take();
    let blob = blob.as_str().unwrap();
    assert_eq!(
        sandbox.ok(&["cat", blob]),
        "TOKEN = '[masked:github]'\nlogin('[masked:value]')\nticket('[masked:pattern]')\n"
    );
    assert_eq!(sandbox.ok(&["cat", blob, "--exact"]), file);
    for command in [&["show"][..], &["blame", "settings.py", "--at", "@"]] {
        assert!(!sandbox.json(command).to_string().contains(MARK), "{command:?}");
        assert!(sandbox.json(&[command, &["--exact"]].concat()).to_string().contains(MARK), "{command:?}");
    }
    let why = sandbox.json(&["why", "settings.py:1"]);
    assert!(!why.to_string().contains(MARK) && why["history"].as_array().unwrap().len() == 2, "{why}");
    assert!(why["diff"].as_str().unwrap().contains("-TOKEN = '[masked:github]'\n+TOKEN = '[masked:github]'\n"));
}

#[test]
fn an_env_file_that_a_command_names_is_learned_wherever_it_is() {
    let sandbox = Sandbox::with(&[(".gitignore", "deploy/\n")]);
    sandbox.write("deploy/.env", "STRIPE_KEY=Zq7aaaA91x\n");
    let call = Agent::start(&sandbox).prompt("Look").bash(". ./deploy/.env; echo \"it is $STRIPE_KEY\"");
    let result = sandbox.json(&["show", &call.id])["result"].to_string();
    assert!(result.contains("it is [masked:"), "{result}");
}
