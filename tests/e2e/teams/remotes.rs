//! Records go to the URL that was agreed to, and explain only the code that was agreed to.

use super::*;

/// Ann has one session whose lines only `origin` has. There is also an empty repository, whose URL is returned.
fn private_work(host: &Host) -> (Sandbox, String) {
    let ann = host.member("Ann");
    work(&ann, "plan the takeover", "plan.rs");
    publish(&ann);
    host.server.sh("git init -q --bare ../public.git");
    (ann, host.url.replace("code.git", "public.git"))
}

fn public_has(host: &Host, text: &str) -> bool {
    host.server.sh("git -C ../public.git cat-file --batch-all-objects --batch").contains(text)
}

#[test]
fn a_remote_that_has_moved_on_does_not_get_the_records_of_origins_code() {
    let host = Host::new();
    let (ann, public) = private_work(&host);
    ann.sh(&format!("git push -q {public} HEAD~:refs/heads/main && rgt push --yes {public}"));
    host.server.sh(&format!("git commit -q --allow-empty -m more && git push -q {public} main"));
    ann.ok(&["push", &public]);
    assert!(!public_has(&host, "takeover"));
    assert!(ann.asks(&["push", &public, "--code", "origin"]).contains("consent"));
}

#[test]
fn the_branches_of_a_remotes_old_url_are_not_published() {
    let host = Host::new();
    let (ann, public) = private_work(&host);
    ann.sh(&format!("git remote set-url origin {public} && git switch -q --orphan open"));
    work(&ann, "write a greeting", "hello.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    assert!(public_has(&host, "write a greeting") && !public_has(&host, "takeover"));
}

#[test]
fn a_url_is_rewritten_once_and_consent_is_for_the_result() {
    let host = Host::new();
    let (ann, public) = private_work(&host);
    // Git applies no `pushInsteadOf` to a push URL.
    ann.sh(&format!("git config remote.origin.pushurl {0} && git config url.{public}.pushInsteadOf {0}", host.url));
    ann.ok(&["push", "--yes"]);
    assert!(host.refs().len() == 1 && !public_has(&host, "takeover"));

    ann.sh(&format!("git config url.{}.insteadOf team:code", host.url));
    assert!(ann.ok(&["push", "team:code"]).contains("Nothing new"));
    assert!(ann.asks(&["push", &host.url]).contains(&format!("anyone who can read {public}")));
}

#[test]
fn a_token_in_a_url_is_not_kept() {
    let host = Host::new();
    let (ann, _) = private_work(&host);
    let url = "https://ann:planted-token@example.invalid/code.git";
    ann.sh(&format!("git config url.{}.insteadOf {url}", host.url));
    let said = ann.ok(&["push", "--yes", url]) + &ann.ok(&["pull", url]);
    assert!(host.refs().len() == 1 && !said.contains("planted-token"));
    assert_eq!(ann.sh("grep -rl planted-token ../regent || true"), "");
}

#[test]
fn a_dry_run_names_the_committer_and_what_would_be_taken_back() {
    let host = Host::new();
    let (ann, public) = private_work(&host);
    let shown = ann.ok(&["push", "--dry-run"]);
    ann.sh(&format!("rgt push --yes && rgt push --yes {public}"));
    let by = host.server.sh(&format!("git -C ../code.git log --format='%cn <%ce>' {}", host.refs()[0]));
    assert!(shown.contains(by.trim()), "{shown}");

    let session = sessions(&ann)[0]["session"].clone();
    ann.ok(&["push", "--retract", session.as_str().unwrap()]);
    assert_eq!(ann.json(&["push", "--dry-run", &public])["withdrawn"][0], session);
    assert!(ann.ok(&["push", &public]).contains("Retracted"));
}
