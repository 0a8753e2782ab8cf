"""A coding agent with no model behind it, for trying things against a real Paseo daemon.

It speaks the Agent Client Protocol on stdio, so Paseo runs it as a custom provider
(see home.py). Lines of a prompt that start with `@` are its script:

    @say TEXT       reply with TEXT (`\\n` is a line break), streamed in small chunks
    @tool TITLE     report a finished tool call
    @sleep SECONDS  keep the turn running; an interrupt ends it
    @ask TITLE      request permission and wait for the answer
    @alloc MB       hold that much touched memory
    @child MB       start a child process that holds that much
    @orphan MB      the same, but detached, so that it outlives the agent
    @fail TEXT      fail the turn
    @run COMMAND    run a shell command in its directory
    @later LINE     do this whenever a later prompt has no script

A prompt without a script gets "ok". History is kept under $SCRIPTED_AGENT_HOME,
so a closed agent resumes with its transcript.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

HOME = Path(os.environ.get("SCRIPTED_AGENT_HOME", Path(tempfile.gettempdir()) / "scripted-agent"))
HOLD = "import sys, time; held = b'x' * (int(sys.argv[1]) << 20); time.sleep(3600)"
CHUNK = 9
CATALOG = {
    "modes": {
        "currentModeId": "ask",
        "availableModes": [{"id": "ask", "name": "Always ask"}, {"id": "auto", "name": "Auto"}],
    },
    "models": {
        "currentModelId": "small",
        "availableModels": [{"modelId": "small", "name": "Small"}, {"modelId": "large", "name": "Large"}],
    },
}

held: list[bytes] = []
answers: dict[str, asyncio.Future] = {}
turns: dict[str, asyncio.Task] = {}


def send(**message) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def remember(session: str, update: dict) -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{session}.jsonl").open("a") as history:
        history.write(json.dumps(update) + "\n")


def emit(session: str, update: dict) -> None:
    remember(session, update)
    send(method="session/update", params={"sessionId": session, "update": update})


def say(session: str, text: str) -> None:
    for start in range(0, len(text), CHUNK):
        content = {"type": "text", "text": text[start : start + CHUNK]}
        emit(session, {"sessionUpdate": "agent_message_chunk", "content": content})


async def ask(session: str, title: str) -> str:
    request_id = str(uuid.uuid4())
    answers[request_id] = asyncio.get_running_loop().create_future()
    call = {"toolCallId": request_id, "title": title, "kind": "execute", "rawInput": {"command": title}}
    options = [
        {"optionId": "yes", "name": "Allow once", "kind": "allow_once"},
        {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
        {"optionId": "no", "name": "Reject", "kind": "reject_once"},
    ]
    params = {"sessionId": session, "toolCall": call, "options": options}
    send(id=request_id, method="session/request_permission", params=params)
    outcome = (await answers[request_id])["outcome"]
    return outcome.get("optionId", outcome["outcome"])


async def perform(session: str, verb: str, argument: str) -> None:
    if verb == "say":
        say(session, argument.replace("\\n", "\n"))
    elif verb == "tool":
        call = {"toolCallId": str(uuid.uuid4()), "title": argument, "kind": "read", "status": "completed"}
        emit(session, {"sessionUpdate": "tool_call", **call})
    elif verb == "sleep":
        await asyncio.sleep(float(argument))
    elif verb == "ask":
        say(session, f"answer: {await ask(session, argument)}\n")
    elif verb == "alloc":
        held.append(b"x" * (int(argument) << 20))
    elif verb == "child":
        subprocess.Popen([sys.executable, "-c", HOLD, argument], stdout=subprocess.DEVNULL)
    elif verb == "orphan":
        detach = ["sh", "-c", '"$@" </dev/null >/dev/null 2>&1 &', "sh"]
        subprocess.run([*detach, sys.executable, "-c", HOLD, argument], start_new_session=True, check=True)
    elif verb == "run":
        subprocess.run(argument, shell=True, stdout=subprocess.DEVNULL, check=False)
    elif verb == "fail":
        raise RuntimeError(argument)


async def prompt(params: dict) -> dict:
    session = params["sessionId"]
    text = "\n".join(block.get("text", "") for block in params["prompt"])
    remember(session, {"sessionUpdate": "user_message_chunk", "content": {"type": "text", "text": text}})
    script = [line[1:].partition(" ") for line in text.splitlines() if line.startswith("@")]
    history = (json.loads(line) for line in (HOME / f"{session}.jsonl").read_text().splitlines())
    prompts = "\n".join(each["content"]["text"] for each in history if each["sessionUpdate"] == "user_message_chunk")
    script = script or [line.partition(" ") for line in re.findall(r"(?m)^@later (.+)", prompts)]
    turns[session] = asyncio.current_task()
    try:
        for verb, _, argument in script or [("say", " ", "ok")]:
            await perform(session, verb, argument)
    except asyncio.CancelledError:
        return {"stopReason": "cancelled"}
    return {"stopReason": "end_turn"}


def load(params: dict) -> dict:
    history = HOME / f"{params['sessionId']}.jsonl"
    for line in history.read_text().splitlines() if history.exists() else []:
        send(method="session/update", params={"sessionId": params["sessionId"], "update": json.loads(line)})
    return CATALOG


async def answer(request: dict) -> None:
    method, params = request["method"], request.get("params", {})
    try:
        if method == "initialize":
            result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        elif method == "session/new":
            result = {"sessionId": str(uuid.uuid4()), **CATALOG}
        elif method == "session/load":
            result = load(params)
        elif method == "session/prompt":
            result = await prompt(params)
        else:
            result = {}
    except RuntimeError as error:
        send(id=request["id"], error={"code": -32603, "message": str(error)})
    else:
        send(id=request["id"], result=result)


async def main() -> None:
    running = set()
    while line := await asyncio.to_thread(sys.stdin.readline):
        message = json.loads(line)
        if "method" not in message:
            if not (future := answers.pop(message["id"])).done():
                future.set_result(message["result"])
        elif message["method"] == "session/cancel":
            if turn := turns.get(message["params"]["sessionId"]):
                turn.cancel()
        elif "id" in message:
            task = asyncio.create_task(answer(message))
            running.add(task)
            task.add_done_callback(running.discard)


if __name__ == "__main__":
    asyncio.run(main())
