//! OpenCode: installing its plugin, what the plugin makes of cases that no recording has, and its older stores.

mod imports;
mod plugin;

use serde_json::json;

use crate::rig::Sandbox;
use crate::rig::opencode::PLUGIN;

#[test]
fn the_plugin_is_installed_checked_and_removed_beside_another_of_its_name() {
    let sandbox = Sandbox::with(&[]);
    let (theirs, ours) = (sandbox.home.join(PLUGIN), sandbox.home.join(PLUGIN.replace(".js", "-2.js")));
    sandbox.write(&theirs, "export const Other = async () => ({});\n");
    let doctor = || String::from_utf8(sandbox.rgt(&["doctor"]).stdout).unwrap();
    assert!(doctor().contains("OpenCode is installed, and is not recorded"), "{}", doctor());

    let hooks = || sandbox.json(&["init", "--agent", "opencode"])["agents"][0]["hooks"].take();
    assert_eq!(hooks(), json!({"added": 1, "updated": 0, "unchanged": 0}));
    std::fs::remove_file(&ours).unwrap();
    assert!(doctor().contains("lacks regent's regent-2.js"), "{}", doctor());
    assert_eq!(hooks(), json!({"added": 1, "updated": 0, "unchanged": 0}));
    assert_eq!(hooks(), json!({"added": 0, "updated": 0, "unchanged": 1}));
    assert!(sandbox.ok(&["doctor"]).contains("OpenCode: an event arrived"));
    assert!(sandbox.sh("OPENCODE_PURE=1 rgt doctor || true").contains("`OPENCODE_PURE` is set"));

    sandbox.write(&ours, sandbox.read(&ours).replace("LINGER_MS", "OLDER"));
    assert!(doctor().contains("outdated regent-2.js"));
    assert_eq!(hooks(), json!({"added": 0, "updated": 1, "unchanged": 0}));

    sandbox.ok(&["uninstall"]);
    assert!(!ours.exists() && sandbox.read(&theirs).contains("Other"));
}
