//! The shell's own language.

use super::check;

#[test]
fn redirections() {
    check(&[
        ("", ""),
        ("# echo > a", ""),
        ("cat < a > b 2>> c", "c b"),
        ("ls &> a; ls >& b; ls >| c", "a b c"),
        ("ls > /dev/null 2>&1 >&2 3>&- >&$fd", ""),
        ("echo '> a' \\> b \"> c\"", ""),
        ("echo > 'données/日本 語.py'", "données/日本 語.py"),
        ("echo a \\\n > b", "b"),
        ("echo 99999999999>a", "a"),
        ("[[ a > b && $c =~ ^(d|e)$ ]] && (( f > 1 )) && echo $((2 > 1))", ""),
        ("[ -f a ] || touch a", "a"),
        ("cat <<A > a; cat <<B > b\nrm x\nA\nrm y\nB\nrm c", "a b c"),
        ("dir=d; cat <<EOF > ${dir}/a\nEOF", "d/a"),
        ("cat <<EOF\n$(rm a)\nEOF", "a"),
        ("git commit -nm \"$(cat <<'EOF'\nDon't (ever) > a\nEOF\n)\"", ""),
        ("diff <(sort a) <(sort -o b c) > >(tee d)", "b d"),
        ("echo `rm a` ${x:-$(rm b)}", "a b"),
        ("echo $(case a in a) rm b;; esac)", "b"),
    ]);
}

#[test]
fn folders() {
    check(&[
        ("cd a && touch b ../c", "a/b c"),
        ("cd a || exit 1; touch b", "a/b"),
        ("(cd a; touch b); touch c", "a/b c"),
        ("( (cd a; touch b) )", "a/b"),
        ("{ cd a; }; touch b", "a/b"),
        ("cd a | cat; touch b", "b"),
        ("cd a; cd -; touch b", "b"),
        ("pushd a; touch b; popd; touch c", "a/b c"),
        ("cd; touch a ~/b '~/c' $HOME/d", "/home/a /home/b /home/~/c /home/d"),
        ("cd /o && make", "?@/o"),
        ("cd $x; touch a /o/b", "/o/b ?"),
        ("if true; then cd a; fi; touch b", "?"),
        ("touch $(pwd)/a $PWD/b", "a b"),
    ]);
}

#[test]
fn expansions() {
    check(&[
        ("touch {a,b}.{c,d} e{1..2} {f}", "a.c a.d b.c b.d e1 e2 {f}"),
        ("f='a b'; touch $f \"$f\"", "a b a b"),
        ("export f=a; touch ${f}.py", "a.py"),
        ("f=a true; touch $f", "?"),
        ("fs=(a 'b c'); rm \"${fs[@]}\"", "a b c"),
        ("f=a; read f; touch $f", "?"),
        ("f=a; if x=1; then f=b; fi; touch $f", "?"),
        ("touch \"$f\" $d/a ./$f $PWD/$f", "?"),
        ("t=$(mktemp); sort a > $t; mv $t a.txt", "a.txt/"),
        ("for f in a b; do touch $f.py; done", "a.py b.py"),
        ("for f in src/*.txt; do cp \"$f\" \"${f%.txt}.md\"; done", "src/*.md"),
        ("for i in $(seq 9); do echo > f$i; done", "f*"),
        ("i=0; for ((i=0; i<9; i++)); do echo > f$i; done", "f*"),
        ("n=0; while true; do touch f$n; n=$((n+1)); done", "f0 f*"),
        ("mkdir gen; n=0; while read -r l; do n=$((n+1)); echo \"$l\" > gen/f$n.py; done < ../t", "gen/f*.py"),
        ("f() { touch \"$1\"; }; g() { rm x; }; f a; f b", "a b"),
        ("case $x in a) touch a;; *) touch b;; esac", "a b"),
        ("$EDITOR a", "?"),
    ]);
}

#[test]
fn nested_code() {
    check(&[
        ("bash -lc 'cd a && touch b'; touch c", "a/b c"),
        ("bash -euo pipefail -c 'touch $1' _ a", "a"),
        ("bash <<'EOF'\ntouch a\nEOF", "a"),
        ("curl -s x | sh", "?"),
        ("eval 'touch a'", "a"),
        ("trap 'rm a' EXIT", "a"),
        ("source .venv/bin/activate", ""),
        (". ./setup.sh", "?"),
    ]);
}

#[test]
fn background_jobs() {
    check(&[
        ("(sleep 3; echo late > late.txt) >/dev/null 2>&1 &", "late.txt &"),
        ("touch a & touch b & wait", "a b"),
        ("sleep 1 & sleep 2 & wait $!", "&"),
        ("(sleep 1 &); wait", "&"),
        ("nohup ./serve > log", "log ? &"),
        ("sleep 9 & disown; wait", "&"),
    ]);
}
