import pytest

from paseo_ops.daemon.permission import Choice, Permission, answers, decision

REGIONS = {"header": "Regions", "question": "Deploy where?", "multiSelect": True, "options": [{"label": "EU"}]}


def question(*questions):
    return Permission(id="p", kind="question", name="AskUserQuestion", input={"questions": list(questions)})


@pytest.mark.parametrize(
    ("fields", "summary"),
    [
        ({"name": "Bash", "title": "Harmless", "detail": {"command": "make clean"}}, "make clean"),
        ({"kind": "plan", "title": "Plan", "input": {"plan": "1. Add index"}}, "Plan: 1. Add index"),
        ({"name": "Write", "detail": {"filePath": "/srv/a.py"}}, "Write: /srv/a.py"),
        ({"kind": "question", "input": {"questions": [REGIONS]}}, "Deploy where?"),
        ({"provider": "opencode", "name": "shell", "description": "make clean"}, "shell: make clean"),
        ({"kind": "mode"}, "mode"),
    ],
)
def test_a_summary_says_what_is_asked(fields, summary):
    assert Permission(id="p", **fields).summary == summary


def test_answers_are_keyed_by_header_beside_the_input_as_received():
    assert answers(question(REGIONS), {"Regions": ["EU", "US"]}) == {
        "behavior": "allow",
        "updatedInput": {"questions": [REGIONS], "answers": {"Regions": "EU, US"}},
    }


def test_free_text_is_offered_with_no_options_or_where_the_provider_allows_it():
    variants = ({}, {"allowOther": True}, {"isOther": True}, {"options": []})
    request = question(*({**REGIONS, "header": str(each), **each} for each in variants))
    assert [each.takes_text for each in request.questions] == [False, True, True, True]


def test_a_form_that_can_be_read_only_in_part_is_not_offered():
    assert question(REGIONS, {"question": "No header"}).questions == ()


def test_only_a_denial_carries_a_reason():
    once = Choice(id="once", label="Allow once", behavior="allow")
    assert decision(True, once, "ignored") == {"behavior": "allow", "selectedActionId": "once"}
    assert decision(False, None, "Not now") == {"behavior": "deny", "message": "Not now"}


def test_questions_that_share_a_header_make_no_form_because_one_answer_would_be_lost():
    questions = [{"header": "Where", "question": text} for text in ("Build where?", "Deploy where?")]
    assert Permission(id="p", kind="question", input={"questions": questions}).questions == ()
