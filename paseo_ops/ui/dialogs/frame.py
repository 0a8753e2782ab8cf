"""What all dialogs share: fresh widgets each time one opens, and a confirmation that runs once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import streamlit as st

from paseo_ops.actions.runner import Action, ActionOutcome
from paseo_ops.daemon.agent import Agent
from paseo_ops.errors import Refusal
from paseo_ops.fleet.snapshot import Fleet
from paseo_ops.todos.model import Todo
from paseo_ops.ui import acting, pickers, session
from paseo_ops.ui.components import board
from paseo_ops.ui.text import callout
from paseo_ops.views.target_rows import agent_row, todo_row

P = ParamSpec("P")
T = TypeVar("T")
OnDone = Callable[[ActionOutcome], None]


@dataclass
class DialogState:
    fleet: Fleet
    """The snapshot from when the dialog opened."""
    token: str = field(default_factory=acting.new_token)
    attempt: int = 0
    begun: bool = False
    problem: str = ""
    receipt_for: str = ""
    """If set, the outcome stays on the page as a receipt under this name, in place of a toast."""
    _refused: bool = False
    _kept: dict[str, Any] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """A widget key for this dialog alone. With a fixed key, text typed for one agent would show for the next."""
        return f"{name}_{self.token}"

    def once(self, name: str, make: Callable[[], T]) -> T:
        """Caches a value while the dialog is open, so that it does not change between reruns."""
        if name not in self._kept:
            self._kept[name] = make()
        value: T = self._kept[name]
        return value

    @property
    def catalog(self) -> pickers.Catalog:
        return self.once("catalog", pickers.catalog)

    def agents(self, name: str, agents: Sequence[Agent]) -> None:
        board(self.key(name), [agent_row(self.fleet, agent) for agent in agents])

    def todo(self, todo: Todo) -> None:
        board(self.key("todo"), [todo_row(todo)])

    def buttons(self, label: str, disabled: bool = False) -> bool:
        """Draws the confirming button beside Cancel, and says whether it was pressed."""
        with st.container(horizontal=True):
            clicked = st.button(label, self.key("confirm"), type="primary", disabled=disabled)
            self.cancel()
        return clicked

    def begin(self) -> None:
        """Draws the dialog again with `begun` set, so that it can show an outcome in place of its form."""
        self.begun = True
        st.rerun(scope="fragment")

    def refuse(self, refusal: Refusal) -> None:
        """Records a refusal, for `settle` to show."""
        self.problem, self._refused = str(refusal), True

    def confirm(
        self, label: str, action: Callable[[], Action], disabled: bool = False, on_done: OnDone | None = None
    ) -> None:
        notice = st.empty()
        clicked = self.buttons(label, disabled)
        with notice:
            self.settle(action if clicked else None, on_done)

    def settle(self, action: Callable[[], Action] | None, on_done: OnDone | None = None) -> None:
        """Performs what was chosen in this run, if anything. The dialog stays, with all its text, unless it is done."""
        if action:
            with st.spinner("Waiting for the outcome…"):
                if outcome := self.perform(action):
                    self.close(outcome, on_done)
        if self.problem:
            callout(self.problem, "red")
        if self._refused:  # A refusal is cleared at the next edit, which may well have fixed its cause.
            self.problem, self._refused = "", False

    def perform(self, action: Callable[[], Action]) -> ActionOutcome | None:
        """Runs the action and returns its outcome, or None if it did not succeed. `settle` then shows why."""
        try:
            outcome = acting.perform(action(), f"{self.token}:{self.attempt}")
        except Refusal as incomplete:
            outcome = ActionOutcome("refused", str(incomplete))
        if outcome.status == "done":
            return outcome
        self.problem, self._refused = outcome.message, outcome.status == "refused"
        # Reuse the idempotency token while the outcome is unknown, so that no click does it twice.
        self.attempt += outcome.status != "unknown"
        return None

    def close(self, outcome: ActionOutcome, on_done: OnDone | None = None) -> None:
        if on_done:
            on_done(outcome)
        if self.receipt_for:
            acting.add_receipt(self.token, self.receipt_for, outcome.message)
        else:
            acting.toast_after_rerun(outcome)
        st.rerun()

    def cancel(self) -> None:
        if st.button("Cancel", self.key("cancel"), type="tertiary"):
            st.rerun()

    def done(self) -> None:
        """The button of a dialog with nothing left to decide. Alone, one styled like Cancel would read as text."""
        if st.button("Done", self.key("done")):
            st.rerun()


def as_dialog(
    title: str, width: Literal["small", "medium"] = "small"
) -> Callable[[Callable[Concatenate[DialogState, P], None]], Callable[P, None]]:
    def decorate(body: Callable[Concatenate[DialogState, P], None]) -> Callable[P, None]:
        @wraps(body)
        def open_dialog(*args: P.args, **kwargs: P.kwargs) -> None:
            session.answer_click(opened_dialog=True)
            st.dialog(title, width=width)(body)(DialogState(session.services().fleet()), *args, **kwargs)

        return open_dialog

    return decorate
