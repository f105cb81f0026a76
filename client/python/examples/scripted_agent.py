"""A scripted agent makes two edits in a scratch folder, and `rgt why` explains them.

    pip install ./client/python && python client/python/examples/scripted_agent.py

It needs `rgt` on the PATH. It uses a scratch home and a daemon of its own, so it leaves nothing behind.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import regent


def work() -> None:
    with regent.Session("scripted-agent", model="script-1") as session:

        @session.tool(regent.writes)
        def write_file(path: str, content: str) -> str:
            Path(path).write_text(content)
            return f"wrote {path}"

        @session.tool(regent.replaces)
        def edit_file(path: str, old: str, new: str) -> str:
            Path(path).write_text(Path(path).read_text().replace(old, new, 1))
            return f"edited {path}"

        session.prompt("Create greet.py with a greet function.")
        session.thinking("One small function is enough.")
        write_file("greet.py", 'def greet(name):\n    return "Hello, " + name\n')
        session.reply("I created greet.py.")

        session.prompt("Use an f-string in greet.")
        session.thinking("Only the return line has to change.")
        edit_file("greet.py", '"Hello, " + name', 'f"Hello, {name}!"')
        session.reply("greet now uses an f-string.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        os.chdir(project)
        # `rgt init` also installs hooks for the agents that it finds, which must not be yours.
        kept = {name: os.environ[name] for name in ("PATH", "TERM", "LANG") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=scratch, REGENT_HOME=str(Path(scratch, "regent")))
        try:
            subprocess.run(["rgt", "init"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
            work()
            for line in (1, 2):
                subprocess.run(["rgt", "--no-pager", "why", f"greet.py:{line}"], check=True)
                print(flush=True)
        finally:
            subprocess.run(["rgt", "daemon", "stop"], stdout=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    main()
