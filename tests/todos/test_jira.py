import pytest

from paseo_ops.errors import Refusal
from paseo_ops.storage.settings import Settings
from paseo_ops.todos import jira
from paseo_ops.todos.model import Todo
from paseo_ops.validation import checked


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("SHOP-142 Add coupons", "SHOP-142"),
        ("[AB2-7]: fix it", "AB2-7"),
        ("See SHOP-142.", "SHOP-142"),
        ("https://acme.example/browse/SHOP-142?focus=1", "SHOP-142"),
        ("Merge feature/SHOP-142-coupons", "SHOP-142"),
        ("fix_SHOP-142", "SHOP-142"),
        ("fix-SHOP-142_coupons", "SHOP-142"),
        ("修正SHOP-142を確認", "SHOP-142"),
        ("Read UTF-8 for SHOP-9, then SHOP-10", "SHOP-9"),
    ],
)
def test_the_first_key_is_detected(text, key):
    assert jira.detect(text) == key


@pytest.mark.parametrize(
    "text",
    [
        "UTF-8",
        "SHA-256",
        "GPT-4",
        "GPT-4o",
        "GLM-5",
        "CVE-2024-1234",
        "ISO-8859-1",
        "RFC-9110",
        "TLS-1.3",
        "AES-256-GCM",
        "COVID-19",
        "X-1",
        "shop-142",
        "SHOP-0",
        "Q3-2026",
        "BSD-3-Clause",
        "550E8400-E29B-41D4",
        "INV-2026-0042",
    ],
)
def test_a_lookalike_is_no_key(text):
    assert jira.detect(f"Support {text} here") == ""


@pytest.mark.parametrize(
    ("text", "key"), [("ACME-5 for FIX_SHOP-1", "SHOP-1"), ("fix/glm-5", "GLM-5"), ("WORKSHOP-2, SHOP-1.5", "")]
)
def test_a_list_of_projects_ends_the_guessing(text, key):
    assert Todo(title=text).jira_key(Settings(jira_projects=" shop,GLM; shop").jira_projects) == key


def test_a_bad_key_is_refused_under_its_label():
    with pytest.raises(Refusal, match=r"^Jira key: must be a key such as ABC-123"):
        checked(Todo, {"title": "Coupons", "jira_override": "soon"})
    with pytest.raises(Refusal, match="with no issue number"):
        checked(Settings, {"jira_projects": "SHOP-1"})


def test_the_title_wins_over_the_notes_and_a_person_over_both():
    todo = Todo(title="Coupons", notes="Part of SHOP-1")
    assert todo.jira_key() == "SHOP-1"
    assert todo.replace(title="SHOP-2 Coupons").jira_key() == "SHOP-2"
    assert Todo(title="SHOP-2", jira_override=" utf-8 ").jira_key() == "UTF-8"
    assert Todo(title="SHOP-2", jira_override="").jira_key() == ""


@pytest.mark.parametrize(
    ("browse_url", "key", "link"),
    [
        ("https://acme.example/browse/", "SHOP-1", "https://acme.example/browse/SHOP-1"),
        ("http://acme.example/jira/browse", "SHOP-1", "http://acme.example/jira/browse/SHOP-1"),
        ("https://acme.example/", "SHOP-1", "https://acme.example/browse/SHOP-1"),
        ("https://acme.example", "", None),
        ("", "SHOP-1", None),
    ],
)
def test_a_link_needs_both_a_browse_url_and_a_key(browse_url, key, link):
    assert jira.link(browse_url, key) == link
