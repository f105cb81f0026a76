"""Puts a marker above every line that regent takes for safe, and has each language's own parser compare the files.

    python3 tests/bench/markers.py FOLDER...

It needs gcc, bash, go, java, rustc and node for the languages that it finds, and `npm ci` in client/web.
"""

from __future__ import annotations

import argparse
import ast
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from subprocess import PIPE

ROOT = Path(__file__).resolve().parents[2]
MARKER = re.compile(rb"(#|//|/\*) ?rgt:0{11}1 ")
TEST = "cargo test --lib -- --ignored --nocapture mark_every_safe_line"

#: Answers each path with a hash of the file's syntax tree, JSDoc included, or with nothing if the file has errors.
TYPESCRIPT = """
const ts = require("typescript");
require("readline").createInterface(process.stdin).on("line", (path) => {
  const file = ts.createSourceFile(path, ts.sys.readFile(path), ts.ScriptTarget.Latest, true);
  const hash = require("crypto").createHash("sha256");
  for (const pending = [file]; pending.length; ) {
    const node = pending.pop(), children = node.getChildren(file);
    const isText = !children.length && node.kind !== ts.SyntaxKind.SyntaxList || ts.isJSDoc(node);
    hash.update(`${node.kind} ${ts.isJsxText(node) ? node.text : isText ? node.getText(file) : children.length}\\n`);
    children.forEach((child) => pending.push(child));
  }
  console.log(file.parseDiagnostics.length ? "" : hash.digest("hex"));
});
"""

#: The same for Go, with the text of each declaration's documentation, which is also where cgo finds its C.
GO = """
package main
import ("bufio"; "crypto/sha256"; "fmt"; "go/ast"; "go/parser"; "go/token"; "os"; "reflect")
func main() {
  for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
    file, err := parser.ParseFile(token.NewFileSet(), paths.Text(), nil, parser.ParseComments)
    if err != nil { fmt.Println(); continue }
    hash := sha256.New()
    ast.Inspect(file, func(node ast.Node) bool {
      if group, is := node.(*ast.CommentGroup); is { fmt.Fprint(hash, group.Text()); return false }
      fmt.Fprint(hash, reflect.TypeOf(node))
      switch leaf := node.(type) {
      case *ast.Ident: fmt.Fprint(hash, leaf.Name)
      case *ast.BasicLit: fmt.Fprint(hash, leaf.Value)
      }
      return true
    })
    fmt.Printf("%x\\n", hash.Sum(nil))
  }
}
"""

#: The same for Java. A tree is printed with its Javadoc.
JAVA = """
import java.util.*;
import javax.tools.*;
class Main {
  public static void main(String[] none) throws Exception {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, java.nio.charset.StandardCharsets.UTF_8);
    for (var paths = new Scanner(System.in); paths.hasNextLine(); ) {
      var errors = new DiagnosticCollector<JavaFileObject>();
      var task = compiler.getTask(null, files, errors, null, null, files.getJavaFileObjects(paths.nextLine()));
      var tree = ((com.sun.source.util.JavacTask) task).parse().iterator().next().toString();
      System.out.println(errors.getDiagnostics().isEmpty() ? UUID.nameUUIDFromBytes(tree.getBytes("UTF-8")) : "");
    }
  }
}
"""

#: What a file means. It raises one of `UNREADABLE` for a file that is not valid.
Meaning = Callable[[Path], object]
UNREADABLE = (SyntaxError, ValueError, RecursionError, subprocess.CalledProcessError)


def output(path: Path, *argv: str) -> bytes:
    return subprocess.run(argv, input=path.read_bytes(), capture_output=True, check=True).stdout


def python(path: Path) -> object:
    return ast.dump(ast.parse(path.read_bytes()))


def toml(path: Path) -> object:
    return repr(tomllib.loads(path.read_text()))


def c(path: Path) -> object:
    """With its directives hidden from the preprocessor, which then only takes out the comments."""
    text = re.sub(rb"(?m)^(\s*)#", rb"\1@", path.read_bytes().replace(b"\\\n", b""))
    argv = ["gcc", "-x", "c++", "-fpreprocessed", "-E", "-P", "-w", "-"]
    lines = subprocess.run(argv, input=text, capture_output=True, check=True).stdout.splitlines()
    return [line.strip() for line in lines if line.strip()]


def shell(path: Path) -> object:
    """Bash prints an empty line for a comment."""
    lines = output(path, "bash", "--pretty-print", "-O", "extglob", "/dev/stdin").splitlines()
    return [line for line in lines if line]


def rust(path: Path) -> object:
    """The compiler's syntax tree, less its positions."""
    argv = ["env", "RUSTC_BOOTSTRAP=1", "rustc", "--edition=2021", "-Zunpretty=ast-tree", "-"]
    return re.sub(rb"<anon>:\d+:\d+: \d+:\d+|no-location", b"", output(path, *argv))


class Parser:
    """A program that answers paths. It is started when it is first asked."""

    def __init__(self, folder: Path, *argv: str) -> None:
        self.start = cache(lambda: subprocess.Popen(argv, cwd=folder, stdin=PIPE, stdout=PIPE, text=True, bufsize=1))

    def __call__(self, path: Path) -> object:
        process = self.start()
        assert process.stdin and process.stdout
        print(path, file=process.stdin)
        if tree := process.stdout.readline().strip():
            return tree
        raise SyntaxError(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=1000, help="files for each language")
    parser.add_argument("--only", nargs="+", metavar="LANGUAGE")
    parser.add_argument("--test", default=TEST, help="the command that makes the marked copies")
    args = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    Path(scratch.name, "main.go").write_text(GO)
    Path(scratch.name, "Main.java").write_text(JAVA)
    go = Parser(Path(scratch.name), "go", "run", "main.go")
    script = Parser(ROOT / "client/web", "node", "-e", TYPESCRIPT)
    languages: dict[str, tuple[str, Meaning]] = {
        "C": (".c .h", c),
        "C++": (".cc .cpp .hpp", c),
        "Go": (".go", go),
        "Java": (".java", Parser(Path(scratch.name), "java", "Main.java")),
        "JavaScript": (".js .mjs .cjs .jsx", script),
        "Python": (".py", python),
        "Rust": (".rs", rust),
        "Shell": (".sh .bash", shell),
        "TOML": (".toml", toml),
        "TypeScript": (".ts", script),
        "TSX": (".tsx", script),
    }
    found = sorted(Path(at, name) for top in args.folders for at, _, names in os.walk(top.resolve()) for name in names)
    random.Random(0).shuffle(found)
    changed = 0
    for language, (extensions, meaning) in languages.items():
        if args.only and language not in args.only:
            continue
        fitting = (path for path in found if path.suffix in extensions.split() and path.is_file())
        paths = [path for path in fitting if path.stat().st_size < 300_000][: args.most]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "list").write_text("".join(f"{path}\n" for path in paths))
            subprocess.run(shlex.split(args.test), cwd=ROOT, env=os.environ | {"FOLDER": folder}, check=True)
            count = compare(paths, Path(folder), meaning)
        print(f"{language}:", ", ".join(f"{number:,} {name}" for name, number in sorted(count.items())), flush=True)
        changed += count["CHANGED"]
    return 1 if changed else 0


def compare(paths: list[Path], copies: Path, meaning: Meaning) -> Counter[str]:
    count: Counter[str] = Counter()
    for number, path in enumerate(paths):
        copy = copies / str(number) / path.name
        try:
            before = meaning(path)
        except UNREADABLE:
            count["invalid"] += 1
            continue
        if not copy.exists():
            count["skipped"] += 1
            continue
        try:
            is_same = meaning(copy) == before
        except UNREADABLE:
            is_same = False
        count["same" if is_same else "CHANGED"] += 1
        count["markers"] += len(MARKER.findall(copy.read_bytes()))
        if not is_same:
            print(f"changed: {path}")
    return count


if __name__ == "__main__":
    sys.exit(main())
