import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.daemon.permission import Permission
from paseo_ops.daemon.timeline import TimelineItem
from paseo_ops.views import request as request_view
from paseo_ops.views.agent import foot_rows
from paseo_ops.views.inbox import needs_list
from paseo_ops.views.markup.sections import Section, shown
from paseo_ops.views.request import request_sections
from tests.support.fleets import agent, fleet

PATCH = "--- a.py\n+++ a.py\n@@ -1,1 +1,1 @@\n-rate=15\n+rate=20\n"
OPENCODE_EDIT = {"patterns": ["a.py"], "metadata": {"filepath": "/srv/a.py", "diff": PATCH}, "tool": {"callID": "c"}}


def sections(call=None, **request):
    """Without the heading."""
    return request_sections(Permission.model_validate({"id": "p", "kind": "tool", **request}), "/srv", call)[1:]


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (
            {"input": {"command": "make", "description": "Build it"}, "detail": {"type": "shell", "command": "make"}},
            [Section("text", "Build it"), Section("code", "make", "In /srv", "bash")],
        ),
        (
            {"title": "Run command: make", "input": {"command": "make", "cwd": "/etc"}, "metadata": {"itemId": "c"}},
            [Section("code", "make", "In /etc", "bash")],
        ),
        (
            {"input": {"file_path": "/srv/a.py", "old_string": "a", "new_string": "", "replace_all": False}}
            | {"detail": {"type": "edit", "filePath": "/srv/a.py", "oldString": "a"}},
            [Section("edit", "", "/srv/a.py", "a.py", "a")],
        ),
        (
            {"input": {"file_path": "a.py", "content": "x"}, "detail": {"type": "write", "filePath": "a.py"}},
            [Section("code", "x", "a.py", "a.py")],
        ),
        (
            {"provider": "opencode", "description": "Scope: a.py", "input": OPENCODE_EDIT}
            | {"detail": {"type": "unknown", "input": {"permission": "edit", **OPENCODE_EDIT}, "output": None}},
            [Section("text", "Scope: a.py"), Section("patch", PATCH, "/srv/a.py", "a.py")],
        ),
        (
            {"kind": "plan", "input": {"plan": "# Go", "planFilePath": "/p.md"}, "metadata": {"planText": "# Go"}},
            [Section("markdown", "# Go")],
        ),
    ],
    ids=["claude command", "codex command", "claude edit", "claude write", "opencode edit", "plan"],
)
def test_each_providers_request_is_shown_once_and_without_its_plumbing(request_, expected):
    assert sections(**request_) == expected


def test_a_request_begins_with_its_tools_name():
    request = Permission(id="p", kind="tool", name="mcp__forge__delete_repo", input={"repo": "shop"})
    assert text_of(shown(request_sections(request, "/srv")).html) == "mcp__forge__delete_repoRepoCopyshop"


def test_what_widens_a_request_or_contradicts_it_is_never_folded_away():
    found = sections(input={"command": "ls", "replace_all": True, "tool": "x"}, detail={"command": "rm -r ."})
    assert [each.text for each in found] == ["ls", "Replace all: true", "x", "rm -r ."]


NAMES = ["command", "cwd", "file_path", "filePath", "old_string", "newString", "content", "diff", "plan", "description"]
NAMES += ["metadata", "tool", "type", "input", "text", "reason", "other"]


@given(st.lists(st.sampled_from(NAMES), unique=True), st.sampled_from(["claude", "codex", "acp"]))
def test_every_input_of_a_tool_is_on_the_page(names, provider):
    given_to_it = {name: f"value{place}x" for place, name in enumerate(names)}
    page = text_of(shown(sections(provider=provider, input=given_to_it)).html)
    assert [value for value in given_to_it.values() if value not in page] == []


@pytest.mark.parametrize("field", ["command", "plan", "content", "old_string", "description", "other"])
def test_hidden_characters_are_spelled_out_and_a_huge_field_is_cut_until_asked_for(field):
    found = sections(input={"file_path": "a", field: "a\u202eb " * 250_000 + "last"})
    part, whole = shown(found), shown(found, whole=True)
    assert (part.left_out, whole.left_out) == (980_004, 0)
    assert len(part.html) < 100_000
    assert "a\\u202eb" in text_of(part.html)
    assert "last" in whole.html
    assert "\u202e" not in whole.html


def test_an_entity_cannot_bring_a_hidden_character_into_a_plan():
    assert "\\u202e" in shown(sections(kind="plan", input={"plan": "a &#x202e; b"})).html


def test_codexs_edit_comes_from_its_tool_call_and_says_what_may_be_missing():
    call = TimelineItem(type="tool_call", detail={"type": "edit", "filePath": "a.py", "unifiedDiff": PATCH})
    request = {"name": "CodexFileChange", "detail": {"type": "unknown", "input": {"reason": None}}}
    patch, caveat = sections(call, **request)
    assert (patch.text, caveat.caption) == (PATCH, request_view.ONLY_THE_FIRST_FILE)


@pytest.mark.parametrize(
    ("detail", "looked_up"),
    [
        (None, "call_1"),
        ({"type": "unknown", "input": {"reason": "Tidy"}, "output": None}, "call_1"),
        ({"type": "edit", "filePath": "a.py", "unifiedDiff": PATCH}, None),
    ],
)
def test_codexs_edit_is_looked_up_only_if_its_request_lacks_it(detail, looked_up):
    request = Permission(id="p", name="CodexFileChange", detail=detail, metadata={"itemId": "call_1"})
    assert request_view.call_to_look_up(request) == looked_up


def test_a_plan_request_with_no_plan_says_so():
    assert [each.caption for each in sections(kind="plan", name="ExitPlanMode")] == [request_view.NO_PLAN]


def test_claudes_plan_says_that_approving_it_changes_the_mode():
    for provider, says in (("claude", True), ("codex", False)):
        found = sections(provider=provider, kind="plan", input={"plan": "Go"})
        assert (request_view.ALSO_CHANGES_THE_MODE in [each.caption for each in found]) == says


def test_opencodes_patch_loses_only_a_preamble_that_repeats_its_path():
    hunk = "@@ -1,1 +1,1 @@\n-a\n+b\n"
    patch = f"Index: /srv/a.py\n{'=' * 67}\n--- /srv/a.py\n+++ /srv/a.py\n{hunk}"
    for path, expected in (("/srv/a.py", hunk), ("/srv/b.py", patch)):
        [section] = sections(provider="opencode", input={"metadata": {"filepath": path, "diff": patch}})
        assert section.text == expected


def test_the_log_gets_how_far_an_answer_goes_and_none_of_the_providers_label():
    actions = [
        {"id": "allow_always", "label": "Yes, and for `login s3cret` from now on", "behavior": "allow"},
        {"id": "1", "label": "Run login s3cret once", "behavior": "allow"},
        {"id": "2", "label": "No", "behavior": "deny"},
    ]
    found = request_view.answer_options(Permission.model_validate({"id": "p", "actions": actions}))
    assert [way.log_label for way in found] == ["Allow once", "Allow always", "Deny"]


def test_seventeen_requests_of_a_megabyte_make_small_pages():
    big = "<\u200b" * 500_000
    shapes = [{"input": {"command": big}}, {"title": big, "name": big}, {"kind": big}, {"input": {big: 1}}]
    shapes += [{"kind": "question", "input": {"questions": [{"header": "h", "question": big}]}}]
    for shape in shapes:
        requests = tuple(Permission(id=f"p{number}", **shape) for number in range(17))
        asking = fleet(agent("a", status="running", pending_permissions=requests))
        rows = [*foot_rows(asking, "a", True), *needs_list(asking, 100).rows]
        assert len(json.dumps([(row.json, row.for_viewers.json) for row in rows])) < 500_000
        assert not request_view.has_a_form(requests[0])


def test_a_viewer_gets_no_part_of_a_pending_request():
    request = Permission(id="p", kind="tool", name="Bash", input={"command": "login s3cret"})
    asking = fleet(agent("a", status="running", pending_permissions=(request,)))
    assert "s3cret" in foot_rows(asking, "a", True)[0].json
    assert "s3cret" not in foot_rows(asking, "a", False)[0].for_viewers.json
