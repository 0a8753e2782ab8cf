"""What every list says about a run, and the controls that it offers."""

from paseo_ops.fleet import agent_rows
from paseo_ops.fleet.progress import RUNNING, WAITS_FOR_A_PERSON
from paseo_ops.fleet.rows import Badge, Block, Button, Row, look
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.storage.settings import Preset
from paseo_ops.todos.cards import Card
from paseo_ops.todos.model import DELIVERIES, Run, RunStatus, Todo

BADGES = {
    RunStatus.LAUNCHING: Badge("Launching", "blue", "rocket_launch"),
    RunStatus.WORKING: Badge("Working", "blue", "autorenew"),
    RunStatus.WAITING: Badge("Waiting for you", "orange", "front_hand"),
    RunStatus.BLOCKED: Badge("Blocked", "orange", "block"),
    RunStatus.REPORTED: Badge("Reported done", "orange", "rule"),
    RunStatus.UNREAD: Badge("Result unread", "orange", "mark_chat_unread"),
    RunStatus.PARTIAL: Badge("Delivered, subtasks open", "orange", "checklist"),
    RunStatus.DELIVERED: Badge("Delivered", "green", "task_alt"),
    RunStatus.STOPPED: Badge("Stopped", "gray", "stop_circle"),
    RunStatus.FAILED: Badge("Failed", "red", "error"),
    RunStatus.ARCHIVED: agent_rows.ARCHIVED,
}
EXPLANATIONS = {
    RunStatus.WAITING: "Its agent has stopped with no status. Reply shows what it last said.",
    RunStatus.REPORTED: "Its last reply says DONE, but that turn was not seen to complete.",
    RunStatus.UNREAD: "A turn ended while paseo-ops was not watching. Reading it starts the agent.",
}


def explanation(run: Run) -> str:
    if run.status == RunStatus.WAITING and run.briefing and run.turns:
        return "It has read the task and waits for your go-ahead."
    return run.note or EXPLANATIONS.get(run.status, "")


def card_block(card: Card) -> Block:
    text = "\n\n".join(filter(None, ("\n".join(card.changes), card.reply)))
    return Block(f"Turn {card.position + 1}: {card.line}", text, card.at, BADGES[card.outcome])


def preset_row(preset: Preset) -> Row:
    ids = (preset.id,)
    facts = tuple(filter(None, (preset.runtime, preset.thinking, preset.mode, preset.directory)))
    buttons = (Button("Edit", "edit-preset", ids, prominent=True), Button("Delete", "delete-preset", ids))
    return Row(preset.id, preset.label, facts=facts, buttons=buttons)


def controls(fleet: Fleet, todo: Todo, run: Run) -> list[Button]:
    """The prominent ones are the next step."""
    newest = run is todo.run and not todo.done

    def button(label: str, command: str, prominent: bool = False) -> Button:
        return Button(label, command, (todo.id, run.id), prominent=prominent and newest)

    buttons = [button("Accept", "accept", True)] if newest and run.status == RunStatus.REPORTED else []
    agent = fleet.agents.get(run.agent_id or "")
    if agent and fleet.daemon.connected:
        buttons += [agent_rows.answer_button(agent, request) for request in agent.pending_permissions]
        if run.status == RunStatus.UNREAD:
            buttons.append(button("Read result", "read-result", True))
        elif run.status not in RUNNING and not (agent.running and agent.loaded):
            first = "Send the prompt" if run.unsent_prompt else "Go ahead" if run.briefing else "Reply"
            buttons.append(button(first, "reply", run.status not in (RunStatus.REPORTED, RunStatus.STOPPED)))
            if run.status in (*DELIVERIES, RunStatus.REPORTED, RunStatus.WAITING) and not run.briefing:
                buttons.append(button("Ask for a review", "review"))
            if not agent.loaded or agent.archived_at:
                buttons.append(button("Resume", "resume"))
    if newest and (run.status in WAITS_FOR_A_PERSON or run.status == RunStatus.FAILED):
        buttons.append(button("Set aside", "set-aside"))
    if agent:
        buttons += [look("Show in Crew", "show-agent", agent.id), *agent_rows.open_in_paseo(fleet, agent.id)]
    return buttons
