"""Every later release must open these samples. They are those of format 2, with all that format 3 added."""

import pytest

from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.turns.journal import Journal

pytestmark = pytest.mark.parametrize("release", ["format-3"])


def test_a_turn_is_found_by_its_prompt_and_has_its_new_values(database):
    [turn] = Journal(database).search("round_tax", 9)
    assert (turn.prompt, turn.last_command_failed, turn.spent) == ("Use round_tax.", True, 0.5)


def test_the_commit_that_was_last_reviewed_is_read(database):
    assert KeyValueStore(database, "reviewed", str).items == {"agent-4": "b" * 40}
