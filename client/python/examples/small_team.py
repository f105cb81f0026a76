"""Two scripted agents, a subagent and a person build a rate limiter in the current folder, which `rgt init` has enrolled.

    mkdir limiter && cd limiter && rgt init && python ../client/python/examples/small_team.py && rgt ui

It gives `rgt ui` something to show. The README's picture is made from it.
"""

import subprocess
import sys
from pathlib import Path

import regent

BUCKET = '''"""A token bucket: steady on average, with room for short bursts."""

import time


class Bucket:
    def __init__(self, rate: float, burst: int) -> None:
        self.rate = rate
        self.burst = burst
        self.tokens = float(burst)
        self.filled_at = time.time()

    def take(self, cost: int = 1) -> bool:
        self._refill()
        if self.tokens < cost:
            return False
        self.tokens -= cost
        return True

    def _refill(self) -> None:
        now = time.time()
        earned = (now - self.filled_at) * self.rate
        self.tokens = min(self.burst, self.tokens + earned)
        self.filled_at = now
'''

RETRY_AFTER = '''    def retry_after(self, cost: int = 1) -> int:
        """Whole seconds until `take` can succeed."""
        self._refill()
        missing = max(0.0, cost - self.tokens)
        return math.ceil(missing / self.rate)

'''

TEST = """from bucket import Bucket

bucket = Bucket(rate=0.1, burst=2)
assert [bucket.take() for _ in range(3)] == [True, True, False]
print("1 passed")
"""


def write(session: regent.Session, path: str, content: str) -> None:
    with session.call("Write", {"path": path, "content": content}, regent.writes(path, content)):
        Path(path).write_text(content)


def edit(session: regent.Session, path: str, old: str, new: str) -> None:
    with session.call("Edit", {"path": path, "old": old, "new": new}, regent.replaces(path, old, new)):
        Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def read(session: regent.Session, path: str) -> None:
    with session.call("Read", {"path": path}, regent.reads(path)) as call:
        call.result(Path(path).read_text())


def run_tests(session: regent.Session) -> None:
    command = "python -B test_bucket.py"
    with session.call("Shell", {"command": command}, regent.runs(command)) as call:
        call.result(subprocess.check_output([sys.executable, *command.split()[1:]], text=True))


def build(session: regent.Session) -> None:
    session.prompt("Add a rate limiter that allows short bursts.")
    session.thinking("A token bucket allows bursts and needs no timer: it can refill whenever it is asked.")
    write(session, "bucket.py", BUCKET)
    task = "Test that a burst is allowed, and that the next request is refused."
    with session.call("Task", {"task": task}, regent.delegates(task)) as call, call.subagent("tester") as tester:
        read(tester, "bucket.py")
        write(tester, "test_bucket.py", TEST)
        run_tests(tester)
        tester.reply("The test passes.")
    session.reply("`Bucket` is a **token bucket** with a `rate` and a `burst`, and it has a test.")


def fix(session: regent.Session) -> None:
    session.prompt("Clients were locked out after the clock was set back. Why?")
    read(session, "bucket.py")
    session.thinking("If time.time() jumps back, `earned` is negative and drains the bucket.")
    session.reply("The bucket uses the wall clock, so a step back *removes* tokens. I'll use `time.monotonic()`.")
    edit(session, "bucket.py", "self.filled_at = time.time()", "self.filled_at = time.monotonic()")
    edit(session, "bucket.py", "now = time.time()", "now = time.monotonic()")
    run_tests(session)
    session.reply("Fixed: a monotonic clock never goes back.")


def extend(session: regent.Session) -> None:
    session.prompt("Tell refused clients how long to wait.")
    read(session, "bucket.py")
    session.thinking("Retry-After takes whole seconds. Rounding down would send clients back too early.")
    session.reply("I'll add `retry_after` and round it **up**, so that a client who obeys it is not refused again.")
    edit(session, "bucket.py", "    def _refill", RETRY_AFTER + "    def _refill")
    edit(session, "bucket.py", "import time", "import math\nimport time")
    run_tests(session)
    session.reply("Done. Send it as `Retry-After` with each `429`.")


def main() -> None:
    if Path("bucket.py").exists() or Path("test_bucket.py").exists():
        sys.exit("This would overwrite bucket.py or test_bucket.py: run it in an empty folder.")
    with regent.Session("builder", model="script-1") as session:
        build(session)
    by_hand = '        if rate <= 0:\n            raise ValueError("rate must be positive")\n        self.rate = rate\n'
    Path("bucket.py").write_text(BUCKET.replace("        self.rate = rate\n", by_hand))
    with regent.Session("fixer", model="script-2") as session:
        fix(session)
    with regent.Session("builder", model="script-1") as session:
        extend(session)


if __name__ == "__main__":
    main()
