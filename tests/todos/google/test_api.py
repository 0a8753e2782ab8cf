from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from paseo_ops import clock
from paseo_ops.todos.google.api import TasksApi
from paseo_ops.todos.google.errors import GoogleError, NotAllowed, Throttled
from paseo_ops.todos.google.sync import MAX_SERVER_ERRORS
from tests.support.fake_google import LIST, NO_REPLY


@pytest.mark.parametrize(
    ("name", "status", "reason", "kind", "message"),
    [
        ("list", 429, None, Throttled, "limiting requests"),
        ("list", 403, "rateLimitExceeded", Throttled, "limiting requests"),
        ("list", 403, "dailyLimitExceeded", Throttled, "limiting requests"),
        ("list", 403, "accessNotConfigured", NotAllowed, "API is not enabled"),
        ("list", 403, "insufficientPermissions", NotAllowed, "lack the scope"),
        ("list", 401, "authError", NotAllowed, "did not accept the credentials"),
        ("list", 404, "notFound", NotAllowed, "no such task list"),
        ("list", 502, None, GoogleError, "HTTP 502"),
        ("list", 200, None, GoogleError, "is not Google"),
        ("list", 302, None, GoogleError, "is not Google"),
        ("token", 200, None, NotAllowed, "is not Google"),
        ("token", 403, None, NotAllowed, "is not Google"),
        ("token", 503, None, NotAllowed, "sign-in service is unavailable"),
        ("token", NO_REPLY, None, NotAllowed, "sign-in service did not answer"),
    ],
)
def test_each_failure_has_its_own_message(google, api, name, status, reason, kind, message):
    google.fail(name, status, reason, times=2)
    with pytest.raises(kind, match=message) as raised:
        api.tasks(LIST)
    assert isinstance(raised.value, Throttled) == (kind is Throttled)


def test_a_wrong_client_secret_is_told_from_a_revoked_token(google, api):
    wrong = TasksApi(replace(api.account, client_secret="wrong"), google.url)
    with closing(wrong), pytest.raises(NotAllowed, match="client id and secret"):
        wrong.lists()
    google.revoke()
    with pytest.raises(NotAllowed, match="expired or was revoked"):
        api.lists()


def test_a_token_is_reused_until_google_turns_it_down_and_the_file_is_never_written(google, api, tmp_path):
    before = (tmp_path / "ada.json").stat().st_mtime_ns
    api.lists()
    api.lists()
    google.access_tokens.clear()
    assert [each.title for each in api.lists()] == ["My Tasks", "Work"]
    assert len(google.sent("token")) == 2
    assert (tmp_path / "ada.json").stat().st_mtime_ns == before


def test_an_unreadable_task_is_skipped_and_half_an_emoji_is_tolerated(google, here):
    google.add("Unreadable", due="some day")
    google.add("Cut \ud83d")
    here.sync()
    here.restart()
    assert here.titles() == ["Cut ?"]


def test_a_round_gives_up_when_google_fails_on_one_task_after_another(google, here):
    for number in range(2 * MAX_SERVER_ERRORS):
        here.add(f"Task {number}")
    google.fail("insert", 500, times=100)
    with pytest.raises(GoogleError, match="HTTP 500"):
        here.sync()
    assert len(google.sent("insert")) == MAX_SERVER_ERRORS


def test_a_large_list_is_fetched_whole_once_an_hour_and_its_changes_in_between(api, google, monkeypatch):
    first, *_ = [google.add(str(number), updated="2020-01-01T00:00:00Z") for number in range(250)]
    monkeypatch.setattr(clock, "now", lambda now=clock.now: now() + timedelta(days=1))  # Ours is a day fast.
    api.tasks(LIST)
    google.edit(first, title="Edited")
    titles = [task.title for task in api.tasks(LIST)]
    assert (len(titles), "Edited" in titles, len(google.sent("list"))) == (250, True, 3 + 1)
    monkeypatch.setattr(clock, "now", lambda now=clock.now: now() + timedelta(hours=1))
    api.tasks(LIST)
    assert len(google.sent("list")) == 3 + 1 + 3
