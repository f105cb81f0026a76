//! What each kind of program writes.

use super::check;

#[test]
fn readers() {
    check(&[
        ("cat a | grep -o b | sort -k2 | uniq -c | head -5; ls -la; sleep 4", ""),
        ("sed -n '/we/,/ew/p; s/w/e/g; 1a we' a", ""),
        ("awk '$1 > 2 { print $1 \"|>\" }' a", ""),
        ("curl -sSL -H 'a: b' x | jq . | python3 -m json.tool", ""),
        ("find . -name '*.py' -exec grep -l a {} +", ""),
        ("command -v black; node --version; /bin/cat a; mkdir -p src", ""),
        ("sed 's/a/b/w out' a", "?"),
        ("awk '{ print > $1 }' a", "?"),
        ("awk 'BEGIN { system(\"x\") }'", "?"),
        ("./cat a", "?"),
    ]);
}

#[test]
fn writers() {
    check(&[
        ("sed -i 's/a/b/' a b && false", "a b"),
        ("sed -i '' -e s/a/b/ -e s/c/d/ a", "a"),
        ("sed -Ei.bak s/a/b/ a", "a a.bak"),
        ("sed --in-place -f script a", "a"),
        ("sed -n '/x/p' a >> b && sed -i '/x/d' a", "b a"),
        ("perl -0777 -pi -e 's/a/b/' a", "a"),
        ("perl -Mstrict -ne print a", "?"),
        ("gawk -i inplace '{ print }' a", "a"),
        ("rm -f a -- -b; rm -rf c", "a -b c/"),
        ("touch -r a b; truncate -s 0 c", "b c"),
        ("chmod +x a; chmod -x b; chmod -R 755 c", "a b c/"),
        ("dd if=a of=b; sort -o c d; uniq e f", "b c f"),
        ("curl -sSLo a x; wget -qO b x; wget -O- x", "a b"),
        ("curl -O x", "?"),
        ("wget x", "?"),
        ("ls | tee -a a b", "a b"),
    ]);
}

#[test]
fn copies() {
    check(&[
        ("cp a.py b.py", "b.py"),
        ("cp a b", "b b/a"),
        ("cp x/a.py b.py d", "d/a.py d/b.py"),
        ("cp -t d a", "d/a"),
        ("cp x/*.py d/", "d/*.py"),
        ("cp -r a/. b", "b/"),
        ("cp $f .", "?"),
        ("mv a.py b.py", "b.py/ a.py/"),
        ("ln -s ../a", "a"),
        ("install -m 755 a bin/", "bin/a"),
        ("rsync -a --exclude x a/ b; rsync -a c d; rsync -a e host:f", "b/ d/c/"),
    ]);
}

#[test]
fn searches() {
    check(&[
        ("find src -type f -name '*.py' -exec sed -i s/a/b/ {} \\;", "src/**/*.py"),
        ("find . \\( -name '*.a' -o -name '*.b' \\) -print0 | xargs -0 rm", "**/*.a **/*.b"),
        ("find . -maxdepth 1 -name '*.a' | while read -r f; do rm \"$f\"; done", "*.a"),
        ("find . -name '*.a' -exec sh -c 'rm \"$1\"' _ {} \\;", "**/*.a"),
        ("find . -name '*.a' -mtime +3 -delete", "?"),
        ("find . ! -name '*.a' -delete", "?"),
        ("find . -exec grep -q a {} \\; -delete", "?"),
        ("echo a b | xargs touch", "a b"),
        ("printf 'a\\nb\\n' | xargs -I% cp %.in %.out", "a.out b.out"),
        ("grep -rl a . | xargs sed -i s/a/b/", "?"),
        ("git ls-files | xargs wc -l", ""),
    ]);
}

#[test]
fn formatters() {
    check(&[
        ("cargo +nightly fmt --all", ".:rs"),
        ("cargo fmt -- --check; black --diff .; prettier --check .; gofmt -l .", ""),
        ("rustfmt --edition 2024 a.rs", "a.rs:rs"),
        ("python3.12 -m black -l 99 src", "src:py"),
        ("uvx ruff@0.9 format; uv run --with ruff ruff check --fix a", ".:py a:py"),
        ("ruff check .", "?"),
        ("npx -y prettier@3 --config c.json --write src", "src:js"),
        ("./node_modules/.bin/eslint --fix a; pnpm eslint --fix b", "a:js b:js"),
        ("bunx @biomejs/biome check --write", ".:js"),
        ("go fmt ./...", ".:go"),
        ("clang-format -style=file a.c", ""),
        ("clang-format-18 -i a.c", "a.c:c"),
    ]);
}

#[test]
fn wrappers_and_unknown_programs() {
    check(&[
        ("sudo -u x env -C d A=b nice -n 5 timeout -k 1 5 touch a; touch b", "d/a b"),
        ("time command rm a", "a"),
        ("pytest tests/a.py -o x=y", "?"),
        ("python -m install a b", "?"),
        ("gcc a.c -o a; python gen.py --out=b", "a/ b/ ?"),
        ("unzip -o a.zip", "?"),
        ("go build -o . ./cmd", "?"),
        ("make -C sub", "?@sub"),
    ]);
}

#[test]
fn git() {
    check(&[
        ("git status; git --no-pager diff; git add .; git push; git stash list; git clean -n", ""),
        ("git stash pop -q", "git()"),
        ("git stash apply stash@{1}", "git(stash@{1})"),
        ("git -C sub checkout -b new main -- a.py", "git(main)@sub"),
        ("git switch -", "git(@{-1})"),
        ("git restore --source=HEAD~2 a.py", "git(HEAD~2)"),
        ("git cherry-pick a..b c...d", "git(a b c d)"),
        ("git merge -m 'a b' --squash x && git commit -qm y", "? git(x)"),
        ("git rebase --onto a b $c", "git(a b)"),
        ("git commit --no-verify -m a", ""),
        ("git commit -m -n", "?"),
        ("git show v1:a.py", ""),
        ("git show v1:a.py > a.py", "a.py git(v1)"),
        ("git mv a.py b.py; git rm -r c; git rm --cached d", "b.py/ a.py/ c/"),
        ("git archive --prefix=x/ -o a.tar v1 src", "a.tar git(v1)"),
        ("git some-alias", "?"),
        ("gh pr view 1; gh pr checkout 1", "git()"),
    ]);
}

#[test]
fn patches() {
    const DIFF: &str = "<<'EOF'\n--- a/s/a.py\n+++ b/s/a.py\n@@ -1 +1 @@\n--- x\n+++ y\n z\n\
        --- a/b.py\t1\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\nEOF";
    check(&[
        (&format!("git apply {DIFF}"), "s/a.py b.py"),
        (&format!("git apply --check {DIFF}"), ""),
        (&format!("patch -d d -p1 {DIFF}"), "d/s/a.py d/b.py"),
        ("patch a.py < fix.diff", "a.py"),
        ("patch -p1 < fix.diff", "?"),
        ("git apply fix.diff", "?"),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF", "a"),
    ]);
}

#[test]
fn git_commands_that_bring_work_in() {
    let brings = |command: &&str| super::script(command).git.iter().any(|git| git.brings_work);
    let bringing = ["git stash pop -q", "git pull", "git checkout other && cargo test -- a", "gh pr checkout 1"];
    let others =
        ["git stash", "git stash -- pop", "git -C a reset --hard", "git checkout HEAD~2 -- a", "git show a:b > c"];
    assert!(bringing.iter().all(brings) && !others.iter().any(brings));
}
