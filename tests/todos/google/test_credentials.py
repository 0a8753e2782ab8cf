import re
from pathlib import Path

import pytest

from paseo_ops.todos.google.credentials import KEYS, SCOPE, load_account
from paseo_ops.todos.google.errors import NotAllowed


@pytest.fixture
def folder():
    return Path.home() / ".google_workspace_mcp" / "credentials"


def test_the_single_account_file_is_the_default(google, folder):
    google.write_credentials(folder / "ada@example.com.json")
    (folder / "oauth_states.json").write_text("{}")
    (folder / "._ada@example.com.json").write_text("")
    account = load_account("")
    assert account.name == "ada@example.com"
    assert "hush" not in repr(account) and google.refresh_token not in repr(account)


def test_no_account_file_is_said_plainly(folder):
    with pytest.raises(NotAllowed, match=re.escape(f"no account file in {folder}")):
        load_account("")


def test_several_account_files_are_named_and_one_can_be_chosen(google, folder):
    google.write_credentials(folder / "ada.json")
    google.write_credentials(folder / "bob.json")
    with pytest.raises(NotAllowed, match=r"several account files .* \(ada.json, bob.json\)"):
        load_account("")
    assert load_account(' "~/.google_workspace_mcp/credentials/bob.json" ').name == "bob"


@pytest.mark.parametrize("path", ["~/missing.json", "~", "~nobody-by-this-name/ada.json"])
def test_a_path_that_is_no_file_is_said_plainly(path):
    with pytest.raises(NotAllowed, match="no credentials file at"):
        load_account(path)


@pytest.mark.parametrize("key", KEYS)
def test_a_missing_key_is_named(google, tmp_path, key):
    with pytest.raises(NotAllowed, match=f"has no {key}\\."):
        load_account(str(google.write_credentials(tmp_path / "ada.json", **{key: None})))


@pytest.mark.parametrize("scopes", [{"scopes": [f"{SCOPE}.readonly"]}, {"scopes": None, "scope": "openid email"}])
def test_a_missing_scope_is_named(google, tmp_path, scopes):
    with pytest.raises(NotAllowed, match=f"lack the scope {SCOPE}"):
        load_account(str(google.write_credentials(tmp_path / "ada.json", **scopes)))


@pytest.mark.parametrize("scopes", [None, f"openid {SCOPE}", f"{SCOPE},openid"])
def test_scopes_may_be_one_string_or_absent(google, tmp_path, scopes):
    assert load_account(str(google.write_credentials(tmp_path / "ada.json", scopes=scopes))).client_id == "client"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ("[]", "has no refresh_token or client_id"),
        (" " * 200_000, "over 100 kB"),
    ],
    ids=["empty", "mistyped", "a list", "huge"],
)
def test_another_kind_of_file_is_said_plainly(tmp_path, text, message):
    (tmp_path / "ada.json").write_text(text)
    with pytest.raises(NotAllowed, match=message):
        load_account(str(tmp_path / "ada.json"))
