"""A simulated turn. The lines of its prompt that start with `@` are its script:

@say TEXT       reply (`\\n` is a line break)      @tool FILE         report reading it, or a new file
@sleep SECONDS  keep the turn running              @item JSON         record this timeline item
@ask COMMAND    wait for permission to run it      @request JSON      make this request
@child MB       start a child process              @orphan MB         start one that outlives the agent
@cost DOLLARS   add to the reported cost           @stream RATE SECS  say so many chunks a second
@fail TEXT      fail the turn                      @fail STATUS TEXT  have the model's API fail, with an HTTP status
@background     start a shell that outlasts the turn, as Claude does
@commit SUBJECT in a worktree: note the subject in a file, commit all, and merge the base in
@later LINE     do this whenever a later prompt has no script
"""

import asyncio
import json
from contextlib import suppress

from paseo_ops.daemon.timeline import ASSISTANT, BOUNDARY, TOOL
from paseo_ops.daemon.wire import Json
from paseo_ops.demo import records
from paseo_ops.demo.agent import SimAgent
from paseo_ops.demo.records import new_id
from paseo_ops.demo.repository import DEFAULT_BRANCH, DemoRepository, GitFailed

CHUNK = 40
CHUNKS_A_MESSAGE = 100


class TurnFailed(Exception):
    pass


class ApiFailed(TurnFailed):
    pass


async def play(agent: SimAgent, script: str) -> None:
    try:
        for verb, _, argument in (line[1:].partition(" ") for line in script.splitlines() if line.startswith("@")):
            await _perform(agent, verb, argument)
    except (TurnFailed, ValueError, TypeError) as failure:  # The last two errors come from a mistyped script.
        if isinstance(failure, ApiFailed) and agent.provider == "claude":
            # Claude Code says it as a reply, and its turn completes.
            agent.emit({"type": ASSISTANT, "text": str(failure), "messageId": new_id()})
            agent.complete(output_tokens=0)
        else:
            agent.fail(str(failure))
    else:
        agent.complete(output_tokens=500)


async def _perform(agent: SimAgent, verb: str, argument: str) -> None:
    match verb:
        case "say":
            _say(agent, argument.replace("\\n", "\n"))
        case "stream":
            rate, seconds = map(float, argument.split())
            for number in range(1, round(rate * seconds) + 1):
                if number % CHUNKS_A_MESSAGE == 0:
                    await _perform(agent, "tool", "")
                _say(agent, "and so on, ".ljust(CHUNK, "."))
                await asyncio.sleep(1 / rate)
        case "tool":
            detail = {"type": "read", "filePath": argument or new_id()}
            agent.emit({"type": TOOL, "callId": new_id(), "name": "read", "status": "completed", "detail": detail})
        case "item":
            agent.emit(json.loads(argument))
        case "sleep":
            await asyncio.sleep(float(argument))
        case "ask":
            response = await agent.ask(records.shell_request(argument))
            allowed = response["behavior"] == "allow"
            _say(agent, f"answer: {response.get('selectedActionId', 'yes') if allowed else 'no'}\n")
        case "request":
            request = json.loads(argument)
            answer = agent.ask(request)
            if request.get("name") != records.ASYNC_QUESTION:
                await answer
        case "child":
            agent.spawn("node", int(argument))
        case "orphan":
            agent.spawn("node", int(argument), "detach")
        case "background":
            agent.spawn("bash", 1, records.SHELL_SNAPSHOT)
            detail = {"type": "shell", "output": "Command running in background with ID: b1."}
            agent.emit({"type": TOOL, "callId": new_id(), "name": "Bash", "status": "completed", "detail": detail})
        case "commit":
            _commit(agent, argument)
        case "cost":
            agent.cost += float(argument)
            agent.update(lastUsage=_usage(agent.cost))
        case "fail":
            status, _, text = argument.partition(" ")
            if status.isdigit():
                raise ApiFailed(records.api_error(agent.provider, int(status), text))
            raise TurnFailed(argument)


def _say(agent: SimAgent, text: str) -> None:
    last = agent.rows[-1] if agent.rows else {}
    goes_on = last.get("turnId") == agent.turn_id and last["item"]["type"] == ASSISTANT
    message_id = last["item"]["messageId"] if goes_on else records.message_id(agent.provider)
    if agent.provider == "codex" and not goes_on and agent.timeline.has_reply_in(agent.turn_id):
        text = BOUNDARY + text
    for start in range(0, len(text), CHUNK):
        agent.emit({"type": ASSISTANT, "text": text[start : start + CHUNK], "messageId": message_id})


def _commit(agent: SimAgent, subject: str) -> None:
    work = DemoRepository(agent.record["cwd"])
    if work.root and work.branch != DEFAULT_BRANCH:
        name = f"changes/{agent.id[:8]}.md"
        with suppress(GitFailed):
            work.commit(subject, {name: f"{subject}, in turn {agent.turn_id}.\n"})
            work.git("merge", "--strategy-option=ours", DEFAULT_BRANCH)


def _usage(cost: float) -> Json:
    used = min(int(cost * 30_000), 190_000)
    return {"totalCostUsd": cost, "contextWindowUsedTokens": used, "contextWindowMaxTokens": 200_000}
