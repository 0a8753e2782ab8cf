from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paseo_ops.views.markup import diff, markdown
from paseo_ops.views.markup.code import Lexers, code_block
from paseo_ops.views.markup.diff import DiffLine
from paseo_ops.views.markup.markdown import first_lines
from paseo_ops.views.markup.safe import as_typed


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]


def test_headings_lists_tables_and_code_are_rendered():
    html = markdown.rendered("# Plan\n\n3. one\n4. two\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```python\nreturn 1\n```")
    for part in ("<h1>Plan</h1>", '<ol start="3">', '<td style="text-align:right">2</td>', ">Copy</button>"):
        assert part in html
    assert '<span class="keyword">return</span>' in html


def test_only_web_addresses_become_links_and_an_image_is_one_of_them():
    text = (
        "[a](https://a.test/?x=1&y=2) (see http://b.test/c_(d)), [https://c.test](https://d.test) ![e](https://e.test) "
        "[f](javascript:alert(1)) [g](/settings) <mailto:h@h.test> `https://i.test` <img src=https://j.test/>"
    )
    page = Parsed(markdown.rendered(text))
    expected = ["https://a.test/?x=1&y=2", "http://b.test/c_(d)", "https://d.test", "https://e.test", "https://j.test/"]
    assert page.links == expected
    assert {tag for tag, _ in page.tags} == {"p", "a", "code"}
    assert "[f](javascript:alert(1))" in page.text


ADDRESSES = [
    "https://a.test/x",
    "https://a.test/pkg/__init__.py#L3",
    "https://a.test/_a_/b*c*d?e=1&copy;f&g[0]=h",
    "https://a.test/wiki/Zoë_(1–2)",
    "https://a.test/pkg/__main__",
    "http://[::1]:80/{id}",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_link_is_its_address_without_the_punctuation_around_it(address):
    for form in ["@.", "@?!", "(@),", "[@]", "{@}", "“@”", "'@'", "@…", "@—so", "@。好", "«@»", "@'s", "@→", "@✅"]:
        page = Parsed(markdown.rendered(text := form.replace("@", address)))
        assert (page.links, page.text.strip(), first_lines(text)) == ([address], text, text)
    for form in ["**@**.", "*@*,", "**See @.**", "~~@~~", "_see @._"]:
        page = Parsed(markdown.rendered(form.replace("@", address)))
        assert (page.links, len(page.tags)) == ([address], 3), form


@pytest.mark.parametrize(
    "path",
    [
        *("pkg/__init__.py", "__init__.py", "src/__tests__/a.ts", "__pycache__", "docs/_build_/a", "_posts/a_.md"),
        *(
            "src/*.py",
            "*.py",
            "src/**/*.ts",
            "**/*.js",
            "lib/*",
            "test_*.py",
            r"C:\Users\_a_\.git",
            r"a\b\__init__.py",
        ),
    ],
)
def test_a_path_stays_as_written_and_emphasis_around_it_still_works(path):
    text = f"See {path}, then {path}, lib/**, bin/**."
    assert (Parsed(markdown.rendered(text)).text.strip(), first_lines(text)) == (text, text)
    assert markdown.rendered(f"**See {path} now**").strip() == f"<p><strong>See {path} now</strong></p>"


@pytest.mark.parametrize("text", ["**src/**", "**/etc/hosts**", "**a**/**b**", "_a/b.py_", "*a.py*.", "__Big news__"])
def test_emphasis_beside_a_slash_or_a_dot_is_still_emphasis(text):
    assert first_lines(text) == text.replace("*", "").replace("_", "")


PIECES = [
    *(
        "\n",
        "\n\n",
        "> ",
        "- ",
        "1. ",
        "# ",
        "```",
        "```js\n",
        "`",
        "*",
        "**",
        "~~",
        "|",
        "|-|\n",
        "    ",
        "\\",
        "&#0;",
    ),
    *("[", "]", "](", ")", "![", "<", ">", '"', "'", "https://a.test/", "javascript:", "data:", "\0", "\u202e", "a"),
    *("<script>", "<img src=x onerror=y>", "<a href=", "</code>", "<!--", " style=", "[a]: "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([1, 1, 1, 40]))
def test_no_text_makes_anything_that_runs_or_is_fetched(piece, times):
    text = piece * times
    html = markdown.rendered(text)
    page = Parsed(html)
    assert not {tag for tag, _ in page.tags} & {"script", "img", "style", "iframe", "svg", "form", "input"}
    assert {name for _, attributes in page.tags for name in attributes} <= {"class", "href", "rel", "target", "start"}
    assert all(link.startswith("https://") for link in page.links)
    assert len(html) <= 100 + 60 * len(text)


@pytest.mark.parametrize(
    "text",
    [
        "> # a\nb\n" * 5000,
        "> " * 500 + "kept",
        "".join(f"{'  ' * depth}- kept\n" for depth in range(60)),
        "*a " * 2000 + "b* " * 2000,
        "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 5000,
        "word " * 50_000,
    ],
    ids=["quadratic", "quotes", "lists", "emphasis", "table", "long"],
)
def test_a_text_that_would_cost_too_much_is_shown_as_typed(text):
    assert markdown.rendered(text) == as_typed(text)


BACKTRACKING_LEXER = """
from pygments.lexer import RegexLexer, Text

class Stuck(RegexLexer):
    aliases = ["stuck"]
    tokens = {"root": [("(a+)+b", Text), ("\\n", Text)]}
"""


def test_a_lexer_that_hangs_is_ended_and_rested_while_others_carry_on(tmp_path, monkeypatch):
    (tmp_path / "stuck.py").write_text(BACKTRACKING_LEXER)
    (plugin := tmp_path / "stuck-1.dist-info").mkdir()
    (plugin / "entry_points.txt").write_text("[pygments.lexers]\nstuck = stuck:Stuck")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    lexers = Lexers()
    assert lexers.pieces("stuck", "ab") == [["", "ab"]]
    assert lexers.pieces("stuck", "a" * 80) == []
    assert lexers.pieces("stuck", "ab") == []
    assert lexers.pieces("python", "pass") == [["keyword", "pass"]]


def test_an_excerpt_says_how_much_is_left_out():
    assert "1,200 more characters" in markdown.excerpt("a\n" * 1000)
    assert markdown.excerpt("a\n") == "<p>a</p>\n"


@given(st.text("ab \n\t\"'#<&/*"), st.sampled_from(["", "python", "a.html", "no such language"]))
def test_colouring_changes_no_character(code, language):
    assert Parsed(code_block(code, language)).text == f"Copy{code}"


def test_hidden_characters_in_code_are_spelled_out():
    assert "\\u202e" in code_block("ls \u202e", "bash")
    assert "\\r" in diff.diff_html([DiffLine("add", "a\rb")])


def test_a_patch_has_line_numbers_and_a_removed_comment_is_not_a_header():
    patch = (
        "--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7,2 @@ select\n--- old\n+-- new\n from t\n\\ No newline at end of file\n"
    )
    lines = diff.patch_lines(patch)
    assert [line.kind for line in lines] == ["header"] * 3 + ["remove", "add", "context", "header"]
    assert lines[3:6] == [("remove", "-- old", 7, None), ("add", "-- new", None, 7), ("context", "from t", 8, 8)]
    assert '<i data-number="7"></i><i data-number=""></i><b>-</b>' in diff.diff_html(lines, "db/q.sql")


@given(st.text("ab\n"), st.text("ab\n"), st.sampled_from([1, 400]))
def test_both_sides_of_an_edit_can_be_read_from_its_diff(before, after, times):
    lines = diff.changed_lines(before * times, after * times)
    assert "\n".join(line.text for line in lines if line.kind != "add") == before * times
    assert "\n".join(line.text for line in lines if line.kind != "remove") == after * times
