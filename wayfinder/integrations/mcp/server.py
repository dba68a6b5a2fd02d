"""The protocol: lists the tools, and runs their calls with progress and cancellation."""

import asyncio
import os
import signal
import time
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from wayfinder import __version__
from wayfinder.errors import WayfinderError
from wayfinder.integrations.calls import Call
from wayfinder.integrations.mcp.arguments import Search
from wayfinder.integrations.mcp.tools import TOOLS, Answer, Context, Tool
from wayfinder.integrations.mcp.workspace import Workspace
from wayfinder.runtime.run.executors import kill_children

PROGRESS_EVERY = 1.0  # seconds
LAST_WAIT = 1.0  # seconds that a cancelled call gets to end when the server does
INSTRUCTIONS = (
    "Wayfinder searches for Lean 4 proofs on this machine, and Lean checks each one. Write the statement and the "
    "outline of a proof, leave `sorry` for the rest, and call `prove` before you write tactics by hand. "
    "The first call on a file loads it; later ones are fast."
)


class Service:
    """Calls take turns, since each may use every core and its time limit is by the clock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._thread = ThreadPoolExecutor(1)
        self._calls: list[Call[Answer]] = []

    async def list_tools(self, request: ServerRequestContext[Any], parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        self, request: ServerRequestContext[Any], parameters: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := TOOLS.get(parameters.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {parameters.name!r}. Use {', '.join(TOOLS)}.")
        try:
            asked = tool.arguments.model_validate(parameters.arguments or {})
        except ValidationError as error:
            answer = Answer(_refusal(error, tool), failed=True)
        else:
            answer = await self._run(request, tool, asked)
        content = types.TextContent(type="text", text=answer.text)
        result = types.CallToolResult(content=[content], is_error=answer.failed)
        if answer.data is not None:
            result.structured_content = answer.data
        return result

    def close(self) -> None:
        """Loading a file cannot be cancelled, so what is still running after a short wait is killed."""
        for call in self._calls:
            call.cancel()
        wait([self._thread.submit(self._workspace.close)], LAST_WAIT)
        kill_children(os.getpid())

    async def _run(self, request: ServerRequestContext[Any], tool: Tool, asked: Any) -> Answer:
        doing, started = "Waiting for an earlier call", time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal doing
            doing = f"{done} of {total} holes done"

        def work(call: Call[Answer]) -> Answer:
            nonlocal doing
            doing = "Loading the file"
            return _answer(tool, Context(self._workspace, call, progress), asked)

        call = Call(self._thread, work)
        self._calls = [*(each for each in self._calls if not each.future.done()), call]
        self._thread.submit(self._workspace.trim)  # after the call, so that its answer does not wait
        answer = asyncio.wrap_future(call.future)
        try:
            # Progress counts seconds: it must grow each time, and one hole can take the whole call.
            while not (await asyncio.wait([answer], timeout=PROGRESS_EVERY))[0]:
                await request.session.report_progress(round(time.monotonic() - started, 1), message=doing)
        finally:
            call.cancel()
        return answer.result()


def serve(workspace: Workspace) -> None:
    """Until standard input ends. The SDK sends whatever else is written to standard output to standard error."""
    service = Service(workspace)
    server: Server[Any] = Server(
        "wayfinder",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=service.list_tools,
        on_call_tool=service.call_tool,
    )
    server.middleware.clear()  # The SDK's own makes a trace of each request.

    async def listen() -> None:
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    def leave(number: int, _: object) -> None:
        """An exception would wait for the thread that reads standard input."""
        service.close()
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave)
    try:
        anyio.run(listen)
    finally:
        service.close()


def _answer(tool: Tool, context: Context, asked: Any) -> Answer:
    if context.call.cancelled.is_set():
        return Answer("The call was cancelled.", failed=True)
    try:
        return tool.run(context, asked)
    except WayfinderError as error:
        return Answer(str(error), failed=True)
    except OSError as error:
        return Answer(f"{error.filename or asked.file}: {error.strerror or error}.", failed=True)
    except Exception as error:
        traceback.print_exc()
        context.workspace.close()  # What is open may be in any state.
        return Answer(f"Wayfinder failed: {error!r}. The server's log has the traceback.", failed=True)


def _listed(name: str, tool: Tool) -> types.Tool:
    """With plain types in its schema, since some clients refuse a choice of types."""
    schema = tool.arguments.model_json_schema()
    for field in schema["properties"].values():
        field |= field.pop("anyOf", [{}])[0]
        del field["title"]
        if field.get("default", "") is None:
            del field["default"]
    del schema["title"]
    writes = issubclass(tool.arguments, Search)
    hints = types.ToolAnnotations(read_only_hint=not writes, destructive_hint=False, open_world_hint=False)
    return types.Tool(name=name, description=schema.pop("description"), input_schema=schema, annotations=hints)


def _refusal(error: ValidationError, tool: Tool) -> str:
    faults = [f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}." for each in error.errors()]
    return "\n".join([*faults, f"The arguments are {', '.join(tool.arguments.model_fields)}."])
