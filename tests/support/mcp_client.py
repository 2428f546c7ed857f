"""The official MCP client, driven by lines of JSON: REVISION ELICITATION SERVER…

It prints what the server says of itself, and then the outcome of each call that it reads.
"""

import json
import os
import signal
import sys

import anyio
import mcp.client.session
from mcp import Client, StdioServerParameters, types

revision, elicitation, program, *arguments = sys.argv[1:]
call = {}
questions = []


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def answer(_context, question):
    questions.append(plain(question))
    return types.ElicitResult(**call["answer"])


async def interrupt(scope):
    while not os.path.exists(call["interrupt_at"]):
        await anyio.sleep(0.02)
    if call.get("die"):
        os.kill(os.getpid(), signal.SIGKILL)
    scope.cancel()


async def outcome(client):
    found = {}
    async with anyio.create_task_group() as tasks:
        if "interrupt_at" in call:
            tasks.start_soon(interrupt, tasks.cancel_scope)
        found = plain(await client.call_tool(call["tool"], call["arguments"]))
        tasks.cancel_scope.cancel()
    return found | {"questions": questions}


async def main():
    is_newest = revision == "newest"
    if not is_newest:
        mcp.client.session.LATEST_HANDSHAKE_VERSION = revision
    async with Client(
        StdioServerParameters(command=program, args=arguments),
        mode="auto" if is_newest else "legacy",
        client_info=types.Implementation(name="test-agent", version="1.0"),
        elicitation_callback=answer if elicitation == "asks" else None,
    ) as client:
        greeting = plain(await client.list_tools())
        greeting["revision"] = client.protocol_version
        greeting["instructions"] = client.instructions
        print(json.dumps(greeting), flush=True)
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            call.clear()
            call.update(json.loads(line))
            questions.clear()
            print(json.dumps(await outcome(client)), flush=True)


anyio.run(main)
