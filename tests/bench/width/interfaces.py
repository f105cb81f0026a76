"""Every command, RPC method, LSP request, MCP tool and page, timed on one project."""

from __future__ import annotations

import itertools
import json
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from scratch import Scratch

from width import peers
from width.agent import commit, sources
from width.clock import Table, milliseconds
from width.subject import Subject


def hooks(table: Table, subject: Subject) -> None:
    agent, file = subject.agent, subject.file

    def edit_and_answer() -> float:
        agent.edit(file)
        return milliseconds(lambda: subject.rgt("blame", "--json", subject.name))

    table.sample("hooks of a read", lambda: agent.read(file), 101)
    table.sample("hooks of a shell call", lambda: agent.shell("make", lambda: "Nothing to be done."), 101)
    table.sample("hooks of an edit", lambda: agent.edit(file), 101)
    table.sample("from an edit to its blame", edit_and_answer)
    table.time("from an edit to its step", lambda: subject.rpc("show", id="@"), before=lambda: agent.edit(file))
    agent.stop()
    agent.ask()
    agent.edit(file)
    subject.aim()


def command(table: Table, subject: Subject, line: str, stdin: str = "", undo: str = "") -> None:
    """In `line`, FILE, LINE, STEP and the like stand for the subject's, and NEW for a path that is free."""
    new = subject.scratch.root / "new"
    names = {
        "FILE": subject.name,
        "FILE:LINE": f"{subject.name}:{subject.line}",
        "STEP": subject.step,
        "EARLIER": subject.earlier,
        "SESSION": subject.session,
        "WORDS": " ".join(subject.agent.prompt.split()[:3]),
        "CODE": subject.agent.written,
        "OTHER": subject.other_session,
        "NEW": str(new),
    }
    words = [names.get(word, word) for word in shlex.split(line)]

    def tidy() -> None:
        if undo:
            subject.rgt(*undo.split())
        shutil.rmtree(new) if new.is_dir() else new.unlink(missing_ok=True)

    may_fail = words[0] in ("doctor", "audit")
    table.time(f"rgt {line}", lambda: subject.rgt(*words, stdin=stdin, may_fail=may_fail), after=tidy)


def file_commands(table: Table, subject: Subject) -> None:
    for line in ("blame FILE", "blame FILE --json", "why FILE:LINE", "log FILE", "show STEP", "diff STEP"):
        command(table, subject, line)
    command(table, subject, "revert STEP", undo="undo")


def commands(table: Table, subject: Subject) -> None:
    file_commands(table, subject)
    for line in """
        --help; log; log --graph; log --session SESSION; log --agent codex; log --until 2020-01-01; diff; diff SESSION
        blame FILE --at STEP; transcript SESSION; sessions; sessions -n 20; status; doctor; projects; config; cat STEP; pin
        daemon status; init --agent claude; import; checkout STEP --into NEW
        fork STEP --here; run -- true; gc --dry-run; erase --dry-run no-such-text; fsck; reindex
        completions bash; man NEW; search the; search WORDS; search the --path FILE; search the --until 2020-01-01
        find CODE; report HEAD~5..HEAD; blame FILE --rev HEAD~5; audit SESSION; audit; stats; compare SESSION OTHER
        export; export --format agent-trace HEAD~5..HEAD; bundle SESSION -o NEW; bundle --backup NEW
    """.strip().replace("\n", ";").split(";"):
        command(table, subject, line.strip())
    command(table, subject, "rewind STEP --before", undo="undo")
    command(table, subject, "restore FILE --at EARLIER", undo="undo")
    command(table, subject, "pause", undo="resume")
    command(table, subject, "trace", stdin=traceback(subject))
    table.time("rgt resume", lambda: subject.rgt("resume"), before=lambda: subject.rgt("pause"))
    table.time("rgt undo", lambda: subject.rgt("undo"), before=lambda: subject.rgt("revert", subject.step))
    test = f"! grep -qF {subject.agent.written.split()[0]} {subject.name}"
    table.time("rgt bisect", lambda: subject.rgt("bisect", "--good", subject.earlier, "--", "sh", "-c", test))
    # Random edits leave no valid code, and only that is annotated.
    new, text = subject.scratch.work / "written.py", max(sources().values(), key=len)
    subject.agent.call("Write", {"file_path": str(new), "content": text}, lambda: new.write_text(text))
    command(table, subject, "annotate written.py", undo="undo")


def traceback(subject: Subject) -> str:
    files = sorted(subject.scratch.work.rglob("*.py"))[:10]
    frames = (f'  File "/ci/build/{file.relative_to(subject.scratch.work)}", line 20, in main\n' for file in files)
    return f"Traceback (most recent call last):\n{''.join(frames)}KeyError: 1\n"


def sharing(table: Table, subject: Subject) -> None:
    """The first push has the whole history, and each later one a turn. team.py times pulls among many."""
    scratch, remote = subject.scratch, subject.scratch.root / "remote.git"
    scratch.run("git", "init", "--quiet", "--bare", str(remote))
    scratch.run("git", "remote", "add", "origin", str(remote))

    def publish() -> None:
        subject.agent.ask()
        subject.agent.edit(subject.file)
        commit(scratch, "More")
        scratch.run("git", "push", "--quiet", "origin", "HEAD")

    table.time("rgt push, the first", lambda: subject.rgt("push", "--yes"), before=publish, rounds=1)
    table.time("rgt push", lambda: subject.rgt("push", "--yes"), before=publish)
    command(table, subject, "pull")
    for known in scratch.call("sharing")["remotes"]:
        tips = scratch.run("git", "rev-parse", "HEAD").split()
        push = {"remote": known, "tips": tips, "name": "Bench", "email": "", "retract": [], "dry_run": True}
        table.time("rpc draft_push", partial(subject.rpc, "draft_push", **push))
        table.time("rpc take_pull", partial(subject.rpc, "take_pull", remote=known))


def backup(table: Table, subject: Subject) -> None:
    """It is restored for another daemon, as on another machine."""
    file, other = subject.scratch.root / "backup", subject.scratch.root / "other"
    table.time("rpc backup", partial(subject.rpc, "backup", file=str(file)))
    if table.wants("rpc restore_backup"):
        subject.rpc("backup", file=str(file))
        scratch = Scratch(other, subject.scratch.binaries)
        scratch.connect()
        try:
            table.time("rpc restore_backup", partial(scratch.call, "restore_backup", file=str(file)), rounds=1)
        finally:
            scratch.run("rgt", "daemon", "stop")
            shutil.rmtree(other)
    file.unlink(missing_ok=True)


def servers(table: Table, subject: Subject) -> None:
    def start(peer: Callable[[Scratch], AbstractContextManager[object]]) -> None:
        with peer(subject.scratch):
            pass

    table.time("rgt lsp until it is ready", partial(start, peers.editor))
    table.time("rgt mcp until it is ready", partial(start, peers.assistant))
    table.time("rgt ui until it is ready", partial(start, peers.browser))


def queries(subject: Subject) -> dict[str, dict[str, object]]:
    path, step, session = str(subject.file), subject.step, subject.session
    dry: dict[str, object] = {"dry_run": True}
    into = str(subject.scratch.root / "new")
    return {
        **{method: {} for method in ("daemon", "enrol", "import", "files", "sessions", "status", "projects")},
        **{method: {} for method in ("pause", "resume", "checkup", "timeline", "pin", "fsck", "reindex")},
        **{method: {"id": step} for method in ("show", "cat", "diff", "first_line")},
        "event": {"type": "prompt", "agent": "wide", "session": "wide", "text": subject.agent.prompt},
        **{method: {} for method in ("stats", "sharing")},
        "search": {"text": " ".join(subject.agent.prompt.split()[:3]), "limit": 20},
        "find": {"text": subject.agent.written, "limit": 20},
        "trace": {"texts": [traceback(subject)]},
        "report": {"range": "HEAD~5..HEAD"},
        "commits": {"range": "HEAD~5..HEAD"},
        "export": {"table": "steps"},
        "audit": {"sessions": [session]},
        "compare": {"a": session, "b": subject.other_session},
        "annotate": {"paths": [path]} | dry,
        "mask": {"text": subject.agent.prompt},
        "bundle": {"sessions": [session], "level": "full", "name": "Bench"} | dry,
        "past_projects": {"folders": []},
        "saved": {"path": path},
        "blame": {"path": path},
        "why": {"path": path, "line": subject.line},
        "log": {"limit": 50},
        "transcript": {"id": session},
        "messages": {"id": session, "limit": 200},
        "rewind": {"step": subject.earlier} | dry,
        "revert": {"id": step} | dry,
        "restore": {"paths": [path], "at": subject.earlier} | dry,
        "checkout": {"step": step, "into": into} | dry,
        "fork": {"id": step} | dry,
        "erase": {"target": {"text": "no-such-text"}} | dry,
        "gc": dry,
    }


def methods(table: Table, subject: Subject) -> None:
    for method, params in queries(subject).items():
        table.time(f"rpc {method}", partial(subject.rpc, method, **params))
    table.time("rpc undo", lambda: subject.rpc("undo"), before=lambda: subject.rpc("revert", id=subject.step))
    table.time("rpc hook", lambda: subject.scratch.hook("PreCompact", session_id=subject.session))
    open_ones: list[int] = []

    def subscribe() -> None:
        open_ones.append(subject.scratch.call("subscribe"))

    def unsubscribe() -> None:
        subject.scratch.request("unsubscribe", [open_ones.pop()])

    table.time("rpc subscribe", subscribe, after=unsubscribe)
    table.time("rpc unsubscribe", unsubscribe, before=subscribe)


def language_server(table: Table, subject: Subject) -> None:
    document, here = {"uri": subject.file.as_uri()}, {"line": subject.line - 1, "character": 0}
    screen = {"start": here, "end": {"line": subject.line + 60, "character": 0}}
    versions = itertools.count(2)
    with peers.editor(subject.scratch) as server:
        opened = document | {"text": subject.file.read_text(), "version": 1, "languageId": "python"}
        server.send(method="textDocument/didOpen", params={"textDocument": opened})
        ask = partial(server.call, textDocument=document, position=here, range=screen, context={"diagnostics": []})
        for request in ("hover", "inlayHint", "codeLens", "codeAction"):
            table.time(f"lsp {request}", partial(ask, f"textDocument/{request}"))

        def typed() -> None:
            change = {"range": {"start": here, "end": here}, "text": "x"}
            params = {"textDocument": document | {"version": next(versions)}, "contentChanges": [change]}
            server.send(method="textDocument/didChange", params=params)
            ask("textDocument/inlayHint")

        table.time("lsp inlayHint after a keystroke", typed)


def tools(table: Table, subject: Subject) -> None:
    calls: dict[str, dict[str, object]] = {
        "why": {"path": subject.name, "line": subject.line},
        "blame": {"path": subject.name},
        "search": {"text": " ".join(subject.agent.prompt.split()[:3])},
        "find": {"code": subject.agent.written},
        "transcript": {"id": subject.step},
    }
    with peers.assistant(subject.scratch) as server:
        for name in (tool["name"] for tool in server.call("tools/list")["tools"]):
            table.time(f"mcp {name}", partial(server.call, "tools/call", name=name, arguments=calls[name]))


def pages(table: Table, subject: Subject) -> None:
    """All that a view fetches. Drawing it is the browser's work, and is not timed."""
    views = {
        "projects": ["projects"],
        "files": ["status", "files"],
        "file": ["blame", "why", "messages"],
        "sessions": ["sessions", "log"],
        "session": ["messages", "log"],
        "step": ["show"],
        **{name: [name] for name in ("search", "stats", "audit")},
    }
    known, place = queries(subject), {"cwd": str(subject.scratch.work)}
    with peers.browser(subject.scratch) as browser:

        def view(names: list[str]) -> None:
            for method in names:
                browser.fetch(f"/api/{method}", known[method] | place)

        table.time("page itself", lambda: [browser.fetch(path) for path in ("/", "/app.css", "/app.js")])
        for name, names in views.items():
            table.time(f"page {name}", partial(view, names))


def everything(table: Table, subject: Subject) -> None:
    for part in (hooks, servers, language_server, tools, pages, methods, commands, sharing, backup):
        part(table, subject)


def untimed(table: Table, subject: Subject) -> list[str]:
    """The commands and methods that the product has and the table lacks."""
    reference = json.loads((Path(__file__).parents[3] / "docs/openrpc.json").read_text())
    names = [f"rpc {method['name']}" for method in reference["methods"] if "result" in method]
    names += [f"rgt {name}" for name in re.findall(r"^  ([a-z]+)  ", subject.scratch.run("rgt", "--help"), re.MULTILINE)]
    return [name for name in names if not any(re.match(rf"{name}\b", timed) for timed in table.names)]
