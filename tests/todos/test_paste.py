import random

import pytest

from paseo_ops.errors import Refusal
from paseo_ops.todos import paste


def shape(items):
    """`title (notes)`, with an x before it if ticked, and then a list of what is below it."""
    found = []
    for item in items:
        found.append("x " * item.ticked + item.title + (f" ({'|'.join(item.notes)})" if item.notes else ""))
        found += [shape(item.below)] if item.below else []
    return found


def read(text, deepest=8):
    return shape(paste.read(text, deepest).items)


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
    ],
)
def test_a_list_is_read_as_its_writer_meant_it(text, expected):
    assert read(text) == expected


def test_what_is_skipped_is_counted():
    pasted = paste.read("## Backend\n- [x] Ship it\n- [X] Test it\n---\n- [ ] Open", 8)
    assert (shape(pasted.items), pasted.what_was_skipped) == (["Open"], "Skipped 1 heading, 1 rule, 2 ticked items.")


def test_what_is_too_deep_joins_the_deepest_level():
    assert read("A\n B\n  C\n   D", deepest=1) == ["A", ["B", "C", "D"]]


@pytest.mark.parametrize("text", ["a\n" * (paste.MAX_LINES + 1), "a" * (paste.MAX_CHARACTERS + 1)], ids=len)
def test_too_much_is_refused(text):
    with pytest.raises(Refusal, match="at most 5,000 lines and 500,000 characters"):
        paste.read(text, 8)


PIECES = [*'\t\n\n\n\r"|>#-*[]`\\\0•\uf0b7☐', "  ", "- ", "1. ", "[x] ", "```", "---", "===", "## ", "o\t", "> "]


def test_no_word_is_lost_without_a_mention_whatever_surrounds_it():
    def words(items):
        return [text for item in items for text in (item.title, *item.notes, *words(item.below))]

    for seed in range(1_500):
        rng = random.Random(seed)
        parts = [rng.choice(PIECES) if rng.random() < 0.7 else f"w{n}w" for n in range(rng.randint(1, 40))]
        pasted = paste.read("".join(parts), 3)
        kept = words(pasted.items)
        assert all(text.strip() for text in kept), seed
        everything = " ".join([*kept, *(text for texts in pasted.skipped.values() for text in texts)])
        assert all(everything.count(part) == 1 for part in parts if part[0] == "w"), seed
