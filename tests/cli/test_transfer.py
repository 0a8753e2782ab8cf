import json
import shutil
import subprocess
from tempfile import TemporaryFile

from paseo_ops.todos.store import TodoStore
from paseo_ops.todos.transfer import plugin_file
from tests.support.commands import PASEO_OPS, paseo_ops
from tests.support.samples import PLUGIN_TODOS

COUNT = len(json.loads(PLUGIN_TODOS.read_bytes())["todos"])


def test_the_plugins_todos_are_imported_once_and_exported_beside_a_running_server(serve, sim, tmp_path, monkeypatch):
    plugin_file(sim.home).parent.mkdir(parents=True)
    shutil.copy(PLUGIN_TODOS, plugin_file(sim.home))
    assert f"Todos imported: {COUNT}." in paseo_ops("import").stdout
    again = paseo_ops("import")
    assert (again.returncode, f"Todos imported: 0. Already here: {COUNT}." in again.stdout) == (0, True)

    services = serve(sim, paseo_ops_data_dir=sim.home / "paseo-ops")
    exported = paseo_ops("export").stdout

    monkeypatch.setenv("PASEO_OPS_DATA_DIR", str(tmp_path / "new"))
    assert paseo_ops("import", "/dev/stdin", input=exported).returncode == 0
    assert TodoStore(tmp_path / "new").items.keys() == services.todos.items.keys()


def test_standard_input_can_be_a_file_that_has_no_name():
    with TemporaryFile(buffering=0) as nameless:
        nameless.write(PLUGIN_TODOS.read_bytes())
        nameless.seek(0)
        printed = subprocess.check_output([PASEO_OPS, "import", "/dev/stdin"], stdin=nameless, text=True)
    assert f"Todos imported: {COUNT}." in printed


def test_a_bad_record_is_reported_by_position_and_fails_the_command(tmp_path):
    document = json.loads(PLUGIN_TODOS.read_bytes())
    document["todos"].insert(1, {"id": "bad"})
    (file := tmp_path / "todos.json").write_text(json.dumps(document))
    result = paseo_ops("import", file)
    assert result.returncode == 1
    assert f"Todos imported: {COUNT}." in result.stdout
    assert "Todo 2 was left out." in result.stdout


def test_a_missing_folder_or_file_is_one_plain_line(tmp_path):
    for arguments, cause in (
        (["export"], "There is no data folder"),
        (["import", tmp_path / "no.json"], "cannot be read"),
    ):
        result = paseo_ops(*arguments)
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
        assert cause in result.stderr
