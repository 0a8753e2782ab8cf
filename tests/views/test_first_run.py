import pytest

from paseo_ops.daemon.provider import Provider
from paseo_ops.views.settings import next_step
from tests.support.fleets import fleet


@pytest.mark.parametrize(
    ("statuses", "step", "offered"),
    [
        (None, "is still checking which are ready.", []),
        ({"opencode": "loading"}, "is still checking opencode.", []),
        ({"claude": "ready", "opencode": "loading"}, "is still checking opencode.", ["claude"]),
        ({"claude": "ready", "opencode": "unavailable"}, "a todo is launched with.", ["claude"]),
        ({"opencode": "unavailable"}, "and sign in.", []),
    ],
)
def test_a_provider_that_is_still_being_checked_is_not_taken_for_missing(statuses, step, offered):
    providers = statuses and [Provider(id=name, status=status) for name, status in statuses.items()]
    text, shown = next_step(fleet(), providers)
    assert text.endswith(step) and [each.id for each in shown] == offered
