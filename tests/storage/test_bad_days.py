"""A server and an export on a folder that is full, read-only or gone."""

import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import Mock

import pytest

from paseo_ops.storage.database import ROOM_IN_MEMORY, Database
from paseo_ops.storage.folder import StorageError, held
from paseo_ops.storage.key_values import KeyValueStore
from paseo_ops.todos.store import TodoStore
from tests.support.acting import OPERATOR, do
from tests.support.fleets import add
from tests.support.processes import lose_write_access
from tests.support.samples import FIXTURES
from tests.support.server import STREAMLIT, Server
from tests.support.waiting import until

FORMAT_1 = FIXTURES / "format-1"
# Output goes through a pipe, which the limit on file sizes does not reach.
ON_A_FULL_DISK = ("bash", "-c", 'exec > >(cat) 2>&1; ulimit -f 0; exec "$@"', "-")


def test_on_a_full_disk_the_server_shows_agents_and_an_export_is_whole(sim, tmp_path, monkeypatch):
    data = shutil.copytree(FORMAT_1, tmp_path / "stored")
    (data / "cookie-key").unlink()
    add(sim, script="@ask make")
    variables = {"PASEO_OPS_DATA_DIR": data, "PASEO_HOST": sim.address, "PASEO_HOME": sim.home}
    with (
        Server(tmp_path / "log", variables, (*ON_A_FULL_DISK, *STREAMLIT)) as server,
        server.ready().client() as client,
    ):
        until(lambda: 'paseo_ops_agents{state="needs_input"} 1' in client.get("/metrics").text)
    assert "Traceback" not in server.output

    monkeypatch.setenv("PASEO_OPS_DATA_DIR", str(data))
    export = (Path(sys.executable).with_name("paseo-ops"), "export")
    full, usual = (json.loads(subprocess.check_output(command)) for command in ((*ON_A_FULL_DISK, *export), export))
    assert full["todos"] == usual["todos"] != []


def test_a_read_only_folder_opens_whole_and_says_that_nothing_is_saved(cleanup, in_child):
    data = Path(cleanup.enter_context(TemporaryDirectory()))  # The folders above pytest's are closed to other users.
    shutil.copytree(FORMAT_1, data, dirs_exist_ok=True)
    for file in data.iterdir():
        file.chmod(0o444)

    def work():
        lose_write_access(data)
        os.chmod = Mock(side_effect=OSError(errno.EROFS, "Read-only file system"))  # Or its owner would mend it.
        with held(data) as hold, closing(Database(data)) as database:
            assert hold.problem().endswith("Read-only file system. Mend that, then restart paseo-ops.")
            assert TodoStore(data).items
            assert database.query("SELECT count(*) FROM activity") != [(0,)]
            KeyValueStore(database, "count", int).update({"kept for now": 1})
            assert "kept only until paseo-ops stops" in database.problem
            with pytest.raises(StorageError, match="then restart it"):
                KeyValueStore(database, "text", str).update({"too much": "x" * ROOM_IN_MEMORY})

    in_child(work)


def test_a_folder_deleted_under_a_server_is_noticed_and_its_successor_is_not_overwritten(serve, sim, services):
    do(services, services.actions.todos.add("The first server's"))
    assert services.health().folder_problem is None
    shutil.rmtree(services.config.data_dir)
    second = serve(sim)
    do(second, second.actions.todos.add("The second server's"))
    assert "was deleted or moved" in services.health().folder_problem
    assert "was deleted or moved" in services.runner.run(OPERATOR, services.actions.todos.add("Late")).message
    services.stop()
    assert [todo.title for todo in TodoStore(second.config.data_dir).items.values()] == ["The second server's"]
