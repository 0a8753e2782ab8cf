"""The diff is git's, whatever the user's settings and the files' names."""

import os

import pytest

from paseo_ops.git.diff import ABSENT, EXECUTABLE, FILE, SUBMODULE, SYMLINK, Diff

LONG = "".join(f"line {number}\n" for number in range(30))
SETTINGS = {"diff.noprefix": "true", "color.ui": "always", "diff.external": "false", "diff.suppressBlankEmpty": "true"}


@pytest.fixture
def changed(clone):
    work = clone.work
    work.commit(
        "Before", {"a.sql": "-- old\n\nkept\n", "moved.txt": LONG, "run.sh": "x", "link": "file\n", "part": "p\n"}
    )
    before = clone.repository.resolve("HEAD")
    for name, value in SETTINGS.items():
        work.git("config", name, value)
    work.git("mv", "moved.txt", 'né "q" b/w.txt'.replace("/", " "))
    (work.directory / "run.sh").chmod(0o755)
    for name in ("link", "part"):
        (work.directory / name).unlink()
    (work.directory / "link").symlink_to("/etc/passwd")
    work.write({"a.sql": "\nkept\n++ new\n", "logo.png": "\0\1", "part/inner": "i\n", "*.sql": "star\n"})
    return before


@pytest.mark.parametrize("committed", [True, False])
def test_each_kind_of_change_is_shown_as_what_it_is(clone, changed, committed):
    if committed:
        clone.work.commit("After", {})
    diff = Diff.between(clone.repository, changed, "HEAD") if committed else Diff.uncommitted(clone.repository)
    files = {file.path: file for file in diff.files}
    patches = {path: diff.patch(file).rstrip("\n") for path, file in files.items() if not file.binary}
    assert patches == {
        "*.sql": "@@ -0,0 +1 @@\n+star" if committed else "@@ -0,0 +1,1 @@\n+star",
        "a.sql": "@@ -1,3 +1,3 @@\n--- old\n \n kept\n+++ new",
        "link": "@@ -1 +0,0 @@\n-file\n@@ -0,0 +1 @@\n+/etc/passwd\n\\ No newline at end of file",
        'né "q" b w.txt': "",
        "part": "@@ -1 +0,0 @@\n-p",
        "part/inner": "@@ -0,0 +1 @@\n+i" if committed else "@@ -0,0 +1,1 @@\n+i",
        "run.sh": "",
    }
    assert (files['né "q" b w.txt'].old_path, files['né "q" b w.txt'].added) == ("moved.txt", 0)
    modes = {path: (files[path].old_mode, files[path].new_mode) for path in ("link", "run.sh", "part")}
    assert modes == {"link": (FILE, SYMLINK), "run.sh": (FILE, EXECUTABLE), "part": (FILE, ABSENT)}
    assert files["logo.png"].binary


def test_a_submodule_shows_its_commit(clone):
    clone.work.git("update-index", "--add", "--cacheinfo", f"{SUBMODULE},{clone.start},lib")
    clone.work.git("commit", "-m", "Add lib")
    diff = Diff.between(clone.repository, clone.start, "HEAD")
    assert [(file.new_mode, diff.patch(file)) for file in diff.files] == [
        (SUBMODULE, f"@@ -0,0 +1 @@\n+Subproject commit {clone.start}\n")
    ]


def test_new_files_are_all_listed_and_no_link_is_followed(clone, tmp_path):
    (tmp_path / "secret").write_text("key")
    (clone.work.directory / "peek").symlink_to(tmp_path / "secret")
    (clone.work.directory / os.fsdecode(b"caf\xe9")).write_text("")
    (clone.work.directory / "rates.py").touch()
    clone.work.write({"dump.sql": "x" * (3 << 20), "z.txt": "last"})
    clone.work.git("config", "status.showUntrackedFiles", "no")
    diff = Diff.uncommitted(clone.repository)
    assert {file.path: diff.patch(file) for file in diff.files} == {
        "caf\udce9": "",
        "dump.sql": None,
        "peek": f"@@ -0,0 +1,1 @@\n+{tmp_path / 'secret'}",
        "z.txt": "@@ -0,0 +1,1 @@\n+last",
    }


def test_the_paseo_json_that_paseo_copies_is_not_the_agents_work_until_it_is_edited(clone):
    for checkout in (clone.shop, clone.work):
        checkout.write({"paseo.json": "{}"})
    assert Diff.uncommitted(clone.repository).files == ()
    clone.work.write({"paseo.json": "{ }"})
    assert [file.path for file in Diff.uncommitted(clone.repository).files] == ["paseo.json"]
