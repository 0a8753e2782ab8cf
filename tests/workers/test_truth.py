"""Random lives of agents, with what is shown compared after every step to what really happened."""

import random
from dataclasses import dataclass, field
from itertools import count

import pytest

from paseo_ops.daemon.agent import Agent
from paseo_ops.demo.agent import SimAgent
from tests.support.acting import do
from tests.support.fleets import add, allow, reconnected, shown, tell
from tests.support.launching import WORK
from tests.support.turns import becomes, go_on, is_heard_working, outcomes, told
from tests.support.waiting import until

STEPS = 45


@dataclass
class Life:
    """What really happened to one agent. It knows nothing of flags, streams or history."""

    agent: SimAgent
    turns: list[str] = field(default_factory=list)
    doing: str | None = None
    loaded: bool = True
    unread: bool = False
    flagged: bool = False
    """Paseo's app can take a result for read only while this is so."""
    marked: bool = False
    dropped: bool = False

    def load(self):
        self.flagged, self.loaded = self.flagged and self.loaded, True

    def begin(self):
        self.load()
        if self.doing:
            self.turns.append("stopped")
        self.doing, self.marked, self.dropped = "working", False, False

    def end(self, outcome):
        self.turns.append(outcome)
        self.doing, self.unread, self.flagged = None, True, True

    def unload(self, outcome):
        if self.doing:
            self.turns.append(outcome)
            self.dropped = self.doing == "asking"
        self.doing, self.loaded = None, False

    def expected(self):
        if self.doing:
            return ("Needs input", "request") if self.doing == "asking" else ("Working",)
        last, news = self.turns[-1] if self.turns else None, self.unread and not self.marked
        at_rest = "Closed" if not self.loaded else "Stopped" if last == "stopped" else "Idle"
        if not self.marked and (self.dropped or last == "cut_off"):
            return ("Request dropped", "dropped") if self.dropped else ("Cut off", "cut_off")
        if last == "failed" and (self.loaded or news):
            return ("Failed",) if self.marked else ("Failed", "failure")
        return ("Ready", "result") if last in ("completed", "unknown") and news else (at_rest,)


class Play:
    def __init__(self, serve, sim, seed):
        self.sim, self.serve, self.random = sim, serve, random.Random(seed)
        self.services = serve(sim)
        self.lives = [Life(add(sim, name, config={"provider": name})) for name in ("claude", "codex", "scripted")]
        self.numbers = count()

    def moves(self, life):
        moves = [self.prompt, self.restart_daemon, self.restart_server]
        if life.doing == "working":
            return moves + [self.finish, self.finish_unseen, self.ask, self.stop, self.close] * 2
        if life.doing == "asking":
            return [*moves, self.answer, self.stop, self.close]
        moves += [self.prompt, self.quick_turn, self.whole_turn_unseen, self.read_in_app, self.prompt_by_agent]
        moves += [self.mark_seen] * (len(life.expected()) > 1)
        return moves + ([self.close, self.wake_by_itself] if life.loaded else [self.crash_while_loading, self.load])

    def ending(self):
        reply = self.random.choice(["ok", f"Reply {next(self.numbers)}"])
        return self.random.choice([(f"@say {reply}", "completed")] * 2 + [("@fail 429 slow down", "failed")])

    def prompt(self, life):
        tell(self.sim, life.agent, WORK)
        life.begin()

    def prompt_by_agent(self, life):
        self.sim.do(life.agent.hear_from_agent, WORK)
        life.begin()

    def wake_by_itself(self, life):
        self.sim.do(life.agent.wake_by_itself, WORK)
        life.begin()

    def quick_turn(self, life):
        script, outcome = self.ending()
        as_shown = Agent.model_validate(life.agent.record)
        do(self.services, self.services.actions.agents.nudge(as_shown, script))
        life.begin()
        life.end(outcome)

    def finish(self, life, seen=True):
        script, outcome = self.ending()
        go_on(self.sim, life.agent, script)
        until(lambda: not life.agent.turn_id)
        life.end(outcome if seen or outcome == "failed" else "unknown")

    def finish_unseen(self, life):
        self.services.stop()
        self.finish(life, seen=False)
        self.services = self.serve(self.sim)

    def whole_turn_unseen(self, life):
        self.services.stop()
        self.random.choice([self.prompt, self.prompt_by_agent])(life)
        self.finish(life, seen=False)
        self.services = self.serve(self.sim)

    def ask(self, life):
        self.sim.do(lambda: life.agent.ask({"kind": "tool", "name": "Bash", "input": {"command": "ls"}}))
        until(lambda: (kept := self.services.fleet().remembered.get(life.agent.id)) and kept.asked_at)
        life.doing = "asking"

    def answer(self, life):
        allow(self.sim, life.agent)
        life.doing = "working"

    def stop(self, life):
        self.sim.do(life.agent.stop)
        life.end("stopped")

    def close(self, life):
        self.sim.do(life.agent.close)
        life.unload("stopped")

    def read_in_app(self, life):
        self.sim.do(life.agent.read_in_app)
        life.load()
        life.unread, life.flagged = life.unread and not life.flagged, False

    def load(self, life):
        self.sim.do(life.agent.load)
        life.load()

    def mark_seen(self, life):
        news = {life.agent.id: self.services.fleet().news_at(shown(self.services, life.agent, lambda it: True))}
        do(self.services, self.services.actions.agents.mark_seen(news, "one"))
        life.marked = True

    def restart_daemon(self, life, crash=None):
        with_the_server = self.random.random() < 0.3
        before = self.services.client.view.server
        if with_the_server:
            self.services.stop()
        self.sim.restart(self.random.random() < 0.5 if crash is None else crash)
        if with_the_server:
            self.services = self.serve(self.sim)
        reconnected(self.services, before)
        for each in self.lives:
            each.unload("cut_off")

    def crash_while_loading(self, life):
        self.sim.do(life.agent.record.update, status="initializing")
        self.restart_daemon(life, crash=True)

    def restart_server(self, life):
        self.services.stop()
        self.services = self.serve(self.sim)

    def remembered_flags(self, life):
        kept = self.services.fleet().remembered.get(life.agent.id)
        return kept and (kept.closed_unread, kept.flag_lost)

    def check(self, life, story):
        if life.doing:
            becomes(lambda: bool(is_heard_working(self.services, life.agent)), True, story)
        becomes(lambda: outcomes(self.services, life.agent), life.turns, story)
        until(lambda: self.services.fleet().latest_turns is self.services.stored.journal.latest)
        becomes(lambda: told(self.services, life.agent), life.expected(), story)
        flags = life.flagged and not life.loaded, life.unread and not life.flagged and not life.doing
        if any(flags) and life.turns[-1] not in ("stopped", "cut_off"):
            becomes(lambda: self.remembered_flags(life), flags, story)
        if life.doing != "asking":
            until(lambda: not self.services.fleet().recall(self.services.fleet().agents[life.agent.id]).asked_at)


@pytest.mark.parametrize("seed", range(2))
def test_what_is_shown_is_what_happened(serve, simulate, seed):
    play, story = Play(serve, simulate(modern=bool(seed % 2)), seed), []
    for _ in range(STEPS):
        life = play.random.choice(play.lives)
        move = play.random.choice(play.moves(life))
        story.append(f"{life.agent.provider}:{move.__name__}")
        move(life)
        for each in play.lives:
            play.check(each, f"{each.agent.provider}, after {' '.join(story)}")
