"""The projects and loads on which things are timed."""

from __future__ import annotations

import random
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scratch import Scratch

from width import interfaces
from width.agent import Agent, code_lines, commit, live, sources
from width.clock import Table, milliseconds
from width.subject import Subject

# An agent thinks between its calls.
PAUSE_SECONDS = 0.02


@dataclass
class Stage:
    table: Table
    binaries: Path
    folder: Path
    random: random.Random
    tree: Path | None

    @contextmanager
    def project(self, name: str, fill: Callable[[Scratch], object], sessions: int = 0) -> Iterator[Scratch]:
        """One with a history is made once, and each run works on a copy that is put in its place."""
        root, kept = self.folder / name, self.folder / f"{name}.kept"
        shutil.rmtree(root, ignore_errors=True)
        is_made = kept.exists()
        if is_made:
            shutil.copytree(kept, root, symlinks=True)
        scratch = Scratch(root, self.binaries)
        try:
            if not is_made:
                scratch.run("git", "init", "--quiet")
                fill(scratch)
                commit(scratch, "Start")
                self.table.add("first rgt init", [milliseconds(scratch.enrol)])
            if sessions and not is_made:
                live(scratch, random.Random(self.random.random()), sessions)
                self.table.memory(scratch.call("daemon")["pid"])
                scratch.run("rgt", "daemon", "stop")
                shutil.rmtree(scratch.home / "transcripts")
                shutil.copytree(root, kept, symlinks=True, ignore=shutil.ignore_patterns("*.sock"))
            scratch.connect()
            status = scratch.call("status")
            self.table.note("store", f"{status['store_bytes'] / 1e6:.1f} MB, index {status['index_bytes'] / 1e6:.1f} MB")
            yield scratch
            self.table.memory(scratch.call("daemon")["pid"])
        finally:
            scratch.run("rgt", "daemon", "stop")
            shutil.rmtree(root)

    def subject(self, scratch: Scratch) -> Subject:
        """The file that is worked on most."""
        return Subject(scratch, self.random, min(scratch.work.rglob("*.py")))

    def large_tree(self, scratch: Scratch) -> None:
        """Without --tree, 79,000 files of 100 lines."""
        if self.tree:
            scratch.run("cp", "-a", f"{self.tree}/.", ".")
            (scratch.work / ".gitignore").unlink(missing_ok=True)
        else:
            many_files(scratch, 79_000)
        (scratch.work / "0.py").write_text("".join(code_lines()[:2000]))


def library(scratch: Scratch, files: int = 300) -> None:
    for name, text in list(sources().items())[:files]:
        (scratch.work / name).parent.mkdir(exist_ok=True)
        (scratch.work / name).write_text(text)


def many_files(scratch: Scratch, count: int, mark: str = "first") -> None:
    for number in range(count):
        file, start = scratch.work / f"part{number // 400}/unit{number // 20}/{number}.txt", number * 7 % 50_000
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{mark} version of {number}\n" + "".join(code_lines()[start : start + 99]))


def history(sessions: int, stage: Stage) -> None:
    with stage.project(f"history-{sessions}", library, sessions) as scratch:
        subject = stage.subject(scratch)
        interfaces.everything(stage.table, subject)
        stage.table.memory(scratch.call("daemon")["pid"])
        beside_slow_work(stage.table, subject)
        cold(stage.table, subject)
        stage.table.time("rpc stop", lambda: scratch.call("stop"), after=scratch.restart)
        if not stage.table.only:
            stage.table.note("not timed in this scene", ", ".join(interfaces.untimed(stage.table, subject)))


class Unhooked(Agent):
    """It leaves only a transcript."""

    def fire(self, event: str, **fields: object) -> None:
        pass


def beside_slow_work(table: Table, subject: Subject) -> None:
    scratch = subject.scratch
    files = sorted(scratch.work.rglob("*.py"))[1:]
    for _ in range(200 if table.wants("hooks beside rgt import") else 0):
        unhooked = Unhooked(scratch, subject.agent.random)
        for _ in range(5):
            unhooked.work(files)
    subject.rgt("config", "set", "gc_outside_days", "0.00001")
    for name, *words in (["import", str(scratch.home / "transcripts")], ["gc"], ["log", "-n", "0"], ["fsck"]):
        if table.wants(label := f"hooks beside rgt {name}"):
            work, times = threading.Thread(target=subject.rgt, args=(name, *words)), list[float]()
            work.start()
            while not times or work.is_alive():
                times.append(subject.agent.edit(subject.file))
                time.sleep(PAUSE_SECONDS)
            table.add(label, times)


def cold(table: Table, subject: Subject) -> None:
    stop = partial(subject.rgt, "daemon", "stop")
    table.time("rgt daemon stop", stop, before=lambda: subject.rgt("status"))
    table.time("cold rgt daemon start", lambda: subject.rgt("daemon", "start"), before=stop)
    table.time("cold rgt blame FILE --no-git", lambda: subject.rgt("blame", subject.name, "--no-git"), before=stop)
    table.time("cold rgt log", lambda: subject.rgt("log"), before=stop)
    table.time("cold hooks of an edit", lambda: subject.agent.edit(subject.file), before=stop)
    subject.scratch.connect()


def one_file(text: Callable[[], str], stage: Stage) -> None:
    with stage.project("one-file", lambda scratch: (scratch.work / "big.py").write_text(text())) as scratch:
        subject, agent = (subject := stage.subject(scratch)), subject.agent
        agent.written = "value_0"

        def edit() -> float:
            return agent.replace(subject.file, agent.written, f"value_{stage.random.getrandbits(40):x}")

        stage.table.sample("hooks of an edit", edit)
        stage.table.time("from an edit to its step", lambda: subject.rpc("show", id="@"), before=edit)
        edit()
        subject.aim()
        interfaces.file_commands(stage.table, subject)
        interfaces.language_server(stage.table, subject)


def long_file() -> str:
    lines = (code_lines() * 2)[:100_000]
    return "".join([*lines[:50_000], "value_0 = 1\n", *lines[50_001:]])


def long_line() -> str:
    half = ("".join(code_lines()) * 2).replace("\n", ";")[:2_500_000]
    return f"{half} value_0 {half}\n"


def mass_change(stage: Stage) -> None:
    with stage.project("mass", partial(many_files, count=10_000)) as scratch:
        subject = Subject(scratch, stage.random, scratch.work / "part0/unit0/0.txt")
        script = "find . -name '*.txt' -exec sed -i '1s/$/ again/' {} +"
        blocked, answered = [], []
        for _ in range(3):
            blocked.append(subject.agent.shell(script))
            answered.append(milliseconds(lambda: subject.rgt("why", f"{subject.name}:1")))
        stage.table.add("hooks of the call", blocked)
        stage.table.add("from the call to rgt why", answered)
        for line in ("log", "show", "diff @"):
            interfaces.command(stage.table, subject, line)
        interfaces.command(stage.table, subject, "revert @", undo="undo")


def large(stage: Stage) -> None:
    with stage.project("large", stage.large_tree) as scratch:
        table, subject = stage.table, Subject(scratch, stage.random, scratch.work / "0.py")
        interfaces.hooks(table, subject)
        interfaces.file_commands(table, subject)
        for line in ("status", "log"):
            interfaces.command(table, subject, line)
        table.time("rpc files", lambda: subject.rpc("files"))
        branch_switch(table, subject)
        cold(table, subject)
        subject.rgt("config", "set", "barrier", "sweep")
        scratch.restart()
        subject.rgt("status")
        table.sample("sweep: hooks of a shell call", lambda: subject.agent.shell("make", lambda: "Nothing to be done."))
        table.sample("sweep: hooks of a call that cannot write", lambda: subject.agent.shell("ls"))
        table.sample("sweep: hooks of an edit", lambda: subject.agent.edit(subject.file))
        for line in ("blame FILE", "log", "status"):
            table.time(f"sweep: rgt {line}", partial(subject.rgt, *line.replace("FILE", subject.name).split()))


def branch_switch(table: Table, subject: Subject) -> None:
    """To a branch on which 2,000 files differ, and back."""
    scratch = subject.scratch
    if not table.wants("switch: "):
        return
    commit(scratch, "Before the branch")
    scratch.run("git", "switch", "--quiet", "--create", "other")
    names = [name for name in scratch.run("git", "ls-files", "-z").split("\0") if name.endswith((".c", ".txt"))]
    for name in subject.agent.random.sample(names, 2000):
        with (scratch.work / name).open("a") as file:
            file.write(subject.agent.code(5))
    commit(scratch, "On the branch")
    subject.rgt("status")
    blocked, answered = [], []
    for _ in range(6):
        blocked.append(subject.agent.shell("git switch --quiet -"))
        answered.append(milliseconds(lambda: subject.rgt("log")))
    table.add("switch: hooks of the call", blocked)
    table.add("switch: from the call to rgt log", answered)


def projects(stage: Stage) -> None:
    with stage.project("projects", partial(library, files=100)) as first:
        subjects = []
        for number in range(50):
            scratch = Scratch(first.root, first.binaries, f"project{number}")
            library(scratch, 100)
            scratch.enrol()
            live(scratch, stage.random, 2)
            subjects.append(stage.subject(scratch))
        stage.table.add("hooks of an edit, in each in turn", [one.agent.edit(one.file) for one in subjects * 2])
        for line in ("projects", "status", "blame FILE"):
            interfaces.command(stage.table, subjects[0], line)
        stage.table.memory(first.call("daemon")["pid"])
        ids = [one["project"] for one in first.call("projects")["projects"] if str(first.work) not in str(one)]
        stage.table.time("rpc forget", lambda: first.call("forget", project=ids.pop()))
        stage.table.time("rgt uninstall", lambda: subjects[0].rgt("uninstall"), after=first.enrol)


def busy_agent(root: Path, binaries: Path, file: Path) -> list[float]:
    agent, times = Agent(Scratch(root, binaries), random.Random(file.name + file.parent.name), spawn=True), []
    agent.ask()
    for _ in range(30):
        time.sleep(agent.random.random())
        times.append(agent.edit(file))
    return times


def crowd(stage: Stage) -> None:
    """Each agent makes two calls a second, several times what a real one does."""
    with stage.project("crowd", library) as scratch, ProcessPoolExecutor(32) as pool:
        results = pool.map(partial(busy_agent, scratch.root, scratch.binaries), sorted(scratch.work.rglob("*.py"))[:32])
        stage.table.add("hooks of an edit", [taken for times in results for taken in times])


SCENES: dict[str, Callable[[Stage], None]] = {
    "small": partial(history, 6),
    "year": partial(history, 2_000),
    "decade": partial(history, 20_000),
    "long-file": partial(one_file, long_file),
    "long-line": partial(one_file, long_line),
    "10k-files": mass_change,
    "large-tree": large,
    "50-projects": projects,
    "32-agents": crowd,
}
