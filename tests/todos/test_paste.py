import random

import pytest

from paseo_ops.errors import Refusal
from paseo_ops.todos import paste
from paseo_ops.todos.paste import todo_of


def shape(items):
    """`title (notes)`, with an x before it if ticked, and then a list of what is below it."""
    found = []
    for item in items:
        found.append("x " * item.ticked + item.title + (f" ({'|'.join(item.notes)})" if item.notes else ""))
        found += [shape(item.below)] if item.below else []
    return found


def read(text):
    return shape(paste.read(text, 8).items)


@pytest.mark.parametrize("line", ["2026. Planning", "1. First", "- 5 degrees", "# of users", '"Quoted"', "a, b"])
def test_a_single_line_is_a_title_as_typed(line):
    assert read(f"\ufeff \n{line} \r\n\n") == [line]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A\n  B\n    C\n  D\nE", ["A", ["B", ["C"], "D"], "E"]),
        ("1. A\n  - B\n\t* [x] C\n2) D", ["A", ["B", ["x C"]], "D"]),
        ("    - A\n    - B", ["A", "B"]),
        ("> - A\n>   - B\n> - C", ["A", ["B"], "C"]),
        ("- A long\n  sentence\n- B\nC", ["A long (sentence)", "B", "C"]),
        ("2026. Planning\n#12 is broken\n-5 °C\n3.5 mm", ["2026. Planning", "#12 is broken", "-5 °C", "3.5 mm"]),
        ("\uf0b7\tA", ["A"]),
        ("\uf0b7\tA\r\no\tB\r\n\uf0a7\tC\r\n•\u00a0D\r\n2.\tE\r\n☐ F", ["A", ["B", ["C"]], "D", "E", "F"]),
        ('"Fix login\nsee logs"', ["Fix login (see logs)"]),
        ('Task\tNotes\nA\t"one\n\ntwo"\n\tB\t\n"Say ""hi"""\t', ["A (one|two)", ["B"], 'Say "hi"']),
        ('"Save" is broken\n"Unclosed\nA, B', ['"Save" is broken', '"Unclosed', "A, B"]),
        ("| Task | Who |\n|---|---|\n| A | Ada |\n| B | |", ["A (Ada)", "B"]),
        ("- A\n```sh\n# run\n  - it\n```\n- B", ["A (```sh|# run|  - it|```)", "B"]),
        ("Plan\n====\nFix a\n---\nBackend\n-------\nFix b\n***", ["Fix a", "Fix b"]),
        ("- [x] A\n  - [ ] B\n  - [x] C\n✅ D", ["B"]),
        ("```markdown\n- A\n- B\n```", ["A", "B"]),
        ("-\xa0[\xa0]\xa0A\n\x1b[32m- B\x1b[0m", ["A", "B"]),
        ('Sprint 4\n\nKey,Summary\nS-1,"A, then B"\n,C', ["A, then B (S-1)", "C"]),
        ("Title;Notes\nA;one\nB;", ["A (one)", "B"]),
        ("Tasks, all of them\nA, B", ["Tasks, all of them", "A, B"]),
        ("A\n## Next\n  - B", ["A", "B"]),
        ("1. A\n   a. B\n   b. C\n      i. D\n2. E", ["A", ["B", "C", ["D"]], "E"]),
        ("1.\tA\na.\tB\ni.\tC\nb)\tD\n2.\tE\n2.1\tF", ["A", ["B", ["C"], "D"], "E", ["F"]]),
        ("1. A\n  A. B\n  B. C", ["A", ["B", "C"]]),
        ("E. coli test\nv. 2 is out\n# of users is wrong", ["E. coli test", "v. 2 is out", "# of users is wrong"]),
        ("Tasks:\n- A\n  - B", ["A", ["B"]]),
        ("- Pipe a | b\n- C", ["Pipe a | b", "C"]),
    ],
)
def test_a_list_is_read_as_its_writer_meant_it(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("bullet", ["", "- ", "1. ", "• ", "[ ] "])
@pytest.mark.parametrize("title", ["Add id,title,status columns", "Add id, title, status", "Sort by name;title;due"])
@pytest.mark.parametrize("place", range(3))
def test_a_todo_that_names_columns_is_no_header(bullet, title, place):
    titles = ["Fix login", "Ship it, at last"]
    titles.insert(place, title)
    assert read("\n".join(bullet + each for each in titles)) == titles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| # | Task | Owner |\n|---|---|---|\n| 1 | A | Ada |\n| 2 | B | |", ["A (Ada)", "B"]),
        ("## Plan\nId | What\n--|--\n7 | A \\| B | extra\n- C", ["A | B (7|extra)", "C"]),
        ("| Owner | **Task** |\n|:-|-:|\n| Ada | A |\n| | |", ["A (Ada)"]),
        ("| 1 | A |\n| 2 | B |", ["A", "B"]),
        ('Title, Due\nA, Friday\n"B, C", "May 1, 2027"', ["A (Friday)", "B, C (May 1, 2027)"]),
        ("Title, Due\nA\nB", ["A", "B"]),
        ("Task, Story Points\nA, 3", ["A (3)"]),
        ('Title\nA, B\n Ship\n# of users\n"C, D"', ["A, B", "Ship", "# of users", "C, D"]),
        ("Title,Due\nA,\n Ship,\n# Count,\n---,\n- 5 degrees,", ["A", "Ship", "# Count", "---", "- 5 degrees"]),
        ('Title,Due\n"A\n' + "- b\n" * 600 + '",\nC,', [f"A ({'|'.join(['- b'] * 600)})", "C"]),
        (
            "Tasks,,\n,,\nIssue key,Summary,Custom field (a b)\nS-1,A,\nIssue key,Summary,Custom field (a b)",
            ["A (S-1)"],
        ),
        ("```csv\nTitle;Due\nA;\n```", ["A"]),
        ('1\t"Save" is broken\tAda\n2\t"B\nmore"\t', ['"Save" is broken (Ada)', "B (more)"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_each_row_of_a_table_is_one_todo(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("".join(f"{' ' * depth}- a\n" for depth in range(10)), "Line 10: it is nested 9 deep, and the limit is 8"),
        (f"A\n\n{'b' * 2_001}", "Line 3: Title: should have at most 2000 characters"),
        (f'Title,Notes\n"A\nmore",\n{"b" * 2_001},', "Line 4: Title: should have at most"),
        (f"- A\n  - {'b' * 2_001}", "Line 2: Title: should have at most"),
        ("A\n" + "  b\n" * 501, "Line 502: A todo can have at most 500 subtasks"),
        ('Title,Due\nA,\n"B,\nC,', "Line 3: a quoted cell does not end"),
        ("Title,Due\nA,\n,Friday", "Line 3: that row has no title in column 1"),
        ("- A\n```\n- B", "Line 2: that code block is never closed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_line(text, message):
    with pytest.raises(Refusal, match=message):
        for item in paste.read(text, 8).items:
            todo_of(item, "", (), "Ada")


def test_what_is_skipped_is_counted():
    pasted = paste.read("## Backend\n- [x] Ship it\n- [X] Test it\n---\n- [ ] Open", 8)
    assert (shape(pasted.items), pasted.what_was_skipped) == (["Open"], "Skipped 1 heading, 1 rule, 2 ticked items.")


def test_a_header_and_what_is_above_it_are_counted():
    assert paste.read("Sprint 4\nKey,Summary\nS-1,A", 8).what_was_skipped == "Skipped 1 title row, 1 header row."


@pytest.mark.parametrize("text", ["a\n" * (paste.MAX_LINES + 1), "a" * (paste.MAX_CHARACTERS + 1)], ids=len)
def test_too_much_is_refused(text):
    with pytest.raises(Refusal, match="at most 5,000 lines and 500,000 characters"):
        paste.read(text, 8)


PIECES = [*'\t\n\n\n\r"|>#-*[]`\\\0•\uf0b7☐', "  ", "- ", "1. ", "[x] ", "```", "---", "===", "## ", "o\t", "> "]
PIECES += [",", "Title,Due\n", "Title\n", "|a|b|\n|-|-|\n", "a. "]


def test_no_word_is_lost_without_a_mention_whatever_surrounds_it():
    def words(items):
        return [text for item in items for text in (item.title, *item.notes, *words(item.below))]

    for seed in range(1_500):
        rng = random.Random(seed)
        parts = [rng.choice(PIECES) if rng.random() < 0.7 else f"w{n}w" for n in range(rng.randint(1, 40))]
        try:
            pasted = paste.read("".join(parts), 3)
        except Refusal as refusal:
            assert str(refusal).startswith("Line "), seed
            continue
        kept = words(pasted.items)
        assert all(item.title.strip() for item in pasted.items), seed
        everything = " ".join([*kept, *(text for _, text in pasted.skipped)])
        assert all(everything.count(part) == 1 for part in parts if part[0] == "w"), seed
