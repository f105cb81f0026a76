"""A session, its calls, and the decorator that records a tool."""

from __future__ import annotations

import asyncio
import copy
import functools
import inspect
import os
import uuid
from collections.abc import Callable
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from ._effects import Effect, Path
from ._transport import Transport, plain

if TYPE_CHECKING:
    from typing_extensions import Self

Outcome = Literal["succeeded", "failed", "denied", "interrupted", "background", "unknown"]
Tool = TypeVar("Tool", bound=Callable[..., Any])


def _new_id() -> str:
    return uuid.uuid4().hex


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {plain(error)}"


class Session:
    """One conversation of an agent, or a subagent's part in it. As a context manager it ends on leaving.

    `agent` is the name that blame shows. Give an earlier `id` to continue that session. Relative paths are taken from
    `cwd`, or else from the current folder at the time of each call. `model` can be changed at any time.
    """

    def __init__(
        self,
        agent: str,
        *,
        id: str | None = None,
        model: str | None = None,
        cwd: Path | None = None,
        home: Path | None = None,
    ) -> None:
        self.agent, self.id, self.model, self.cwd = agent, id or _new_id(), model, cwd
        self._subagent: str | None = None
        self._transport = Transport(home)
        self._send("session_start")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(_describe(error) if isinstance(error, Exception) else None)

    def prompt(self, text: str) -> str:
        """Records what the person typed, which the calls after it are done for. Returns the message's id."""
        return self._say("prompt", text)

    def thinking(self, text: str) -> str:
        """Records the model's reasoning. Returns the message's id."""
        return self._say("thinking", text)

    def reply(self, text: str) -> str:
        """Records what the model said. Returns the message's id."""
        return self._say("reply", text)

    def usage(self, input: int, output: int, *, cache_read: int = 0, cache_write: int = 0) -> None:
        """Records the tokens of one response. `input` leaves out what was read from a cache or written to one."""
        tokens = {"input": input, "output": output, "cache_read": cache_read, "cache_write": cache_write}
        self._send("usage", id=_new_id(), tokens=tokens)

    def call(
        self,
        tool: str,
        input: object = None,
        effect: Effect | None = None,
        *,
        id: str | None = None,
        parent: str | None = None,
    ) -> Call:
        """Records that a tool is about to run. Call this once it is allowed to, and before it touches any file."""
        said = effect.fields if isinstance(effect, Effect) else {}
        call = Call(self, id or _new_id(), {"tool": tool, "input": plain(input), **said})
        self._send("call", id=call.id, parent=parent, **call._fields)
        return call

    def tool(self, effect: Callable[..., Effect] | None = None, *, name: str | None = None) -> Callable[[Tool], Tool]:
        """A decorator that records each call of a function or coroutine function, and its result or exception.

        `effect` gets the arguments that it has parameters for, by name, and says what the call will do.
        """

        def decorate(function: Tool) -> Tool:
            def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
                input, said = self._inspect(function, effect, args, kwargs)
                return self.call(name or getattr(function, "__name__", None) or type(function).__name__, input, said)

            @functools.wraps(function)
            def run(*args: Any, **kwargs: Any) -> Any:
                with begin(args, kwargs) as call:
                    output = function(*args, **kwargs)
                    call.result(output)
                    return output

            @functools.wraps(function)
            async def run_async(*args: Any, **kwargs: Any) -> Any:
                call = await _begin_aside(lambda: begin(args, kwargs))
                try:
                    output = await function(*args, **kwargs)
                except BaseException as error:
                    await _aside(functools.partial(call.fail, error))
                    raise
                await _aside(lambda: call.result(output))
                return output

            is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
            return cast(Tool, run_async if is_async else run)

        return decorate

    def end(self, error: str | None = None) -> None:
        """Ends the session or the subagent. With an error, a session shows as terminated."""
        if error is not None:
            self._send("turn_end", error=error)
        self._send("subagent_end" if self._subagent else "session_end")

    def _inspect(
        self,
        function: Callable[..., Any],
        effect: Callable[..., Effect] | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> tuple[dict[str, Any], Effect | None]:
        input: dict[str, Any] = {"args": args, **kwargs}
        try:
            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            input = {key: value for key, value in bound.arguments.items() if key not in ("self", "cls")}
            if effect is None:
                return input, None
            wanted = inspect.signature(effect).parameters
            takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
            return input, effect(**{key: value for key, value in bound.arguments.items() if takes_all or key in wanted})
        except Exception as error:
            self._transport.report(f"what a call does could not be worked out: {_describe(error)}")
            return input, None

    def _say(self, kind: str, text: str) -> str:
        id = _new_id()
        self._send(kind, id=id, text=text)
        return id

    def _send(self, kind: str, /, **own: object) -> None:
        try:
            cwd = os.path.abspath(self.cwd or os.getcwd())
        except (OSError, TypeError) as error:
            return self._transport.report(f"the folder is not known: {error}")
        who = {"agent": self.agent, "session": self.id, "subagent": self._subagent, "model": self.model}
        event = {"type": kind, **who, "cwd": cwd, "time": datetime.now(timezone.utc).isoformat(), **own}
        self._transport.send({key: value for key, value in event.items() if value is not None})


class Call:
    """A call that has begun. As a context manager it ends on leaving, as failed if there is an exception."""

    def __init__(self, session: Session, id: str, fields: dict[str, Any]) -> None:
        self.id = id
        self._session, self._fields, self._is_open = session, fields, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.result()
        else:
            self.fail(error)

    def result(self, output: object = None, outcome: Outcome = "succeeded") -> None:
        """Records how the call ended. Only the first result counts."""
        was_open, self._is_open = self._is_open, False
        if was_open:
            self._session._send("result", parent=self.id, output=output, outcome=outcome, **self._fields)

    def fail(self, error: BaseException) -> None:
        """Records an exception as the result. Ctrl-C and cancellation count as interruptions."""
        self.result(_describe(error), "failed" if isinstance(error, Exception) else "interrupted")

    def subagent(self, kind: str | None = None, *, model: str | None = None) -> Session:
        """Starts the subagent of a call whose effect is `delegates(task)`."""
        child = copy.copy(self._session)
        child._subagent, child.model = _new_id(), model or child.model
        child._send("subagent_start", id=child._subagent, parent=self.id, kind=kind, text=self._fields.get("task"))
        return child


Result = TypeVar("Result")


def _in_thread(work: Callable[[], Result]) -> asyncio.Future[Result] | None:
    """None if no asyncio loop is running, as under trio, or if it is shutting down."""
    try:
        return asyncio.get_running_loop().run_in_executor(None, work)
    except RuntimeError:
        return None


async def _aside(work: Callable[[], None]) -> None:
    """Does the work without holding up the event loop. It is finished even if the caller is cancelled."""
    future = _in_thread(work)
    return await asyncio.shield(future) if future else work()


async def _begin_aside(begin: Callable[[], Call]) -> Call:
    future = _in_thread(begin)
    if future is None:
        return begin()
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        # The tool will never run, and a call that is left open would be suspected of other people's changes.
        future.add_done_callback(lambda begun: begun.result().result("cancelled before it ran", "denied"))
        raise
