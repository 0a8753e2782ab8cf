import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from paseo_ops.storage.folder import StorageError, kept_secret, locked, write_atomically
from paseo_ops.todos.model import Todo
from paseo_ops.todos.store import TodoStore
from tests.support.acting import do


def test_a_second_server_is_refused_and_the_first_goes_on(serve, sim, services):
    with pytest.raises(StorageError) as raised:
        serve(sim)
    assert str(raised.value) == (
        f"Another paseo-ops is using {sim.home / 'paseo-ops'}. Stop it first, or give this one its own "
        "PASEO_OPS_DATA_DIR."
    )
    do(services, services.actions.todos.add("Kept"))
    services.stop()
    assert [todo.title for todo in serve(sim).todos.items.values()] == ["Kept"]


def test_the_folder_of_a_killed_server_is_free_at_once(data, fork):
    def hold(send):
        with locked(data):
            send("held")
            signal.pause()

    process, pipe = fork(hold)
    pipe.recv()
    with pytest.raises(StorageError, match="Another paseo-ops"), locked(data):
        pass
    process.kill()
    process.join()
    with locked(data):
        pass


def test_the_folder_and_every_file_are_private_whatever_the_umask(serve, sim, data, cleanup):
    cleanup.callback(os.umask, os.umask(0))
    data.chmod(0o777)
    services = serve(sim, paseo_ops_data_dir=data)
    do(services, services.actions.todos.add("Private"))
    do(services, services.actions.settings.change(services.settings.current, {"max_running": 1}))
    kept_secret(data / "password")
    names = ["lock", "password", "history.sqlite", "history.sqlite-wal", "history.sqlite-shm"]
    names += ["todos.json", "todos.json.last-good", "settings.json", "settings.json.last-good"]
    assert {file.name: stat.S_IMODE(file.stat().st_mode) for file in data.iterdir()} == dict.fromkeys(names, 0o600)
    assert stat.S_IMODE(data.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["password", "cookie-key", "api-token"])
def test_a_secret_is_kept_while_it_is_whole_and_replaced_when_it_is_not(data, name, caplog):
    secret = kept_secret(file := data / name)
    for saved in (f"{secret}\n", secret, f"\ufeff{secret} \r\n"):
        file.write_bytes(saved.encode())
        assert kept_secret(file) == secret
    whole = secret.encode()
    for damaged in (b"", whole[:1], whole[:1] + b"\n", whole[:-1], bytes(44), whole[:18] + bytes(26), b"\xff" * 44):
        caplog.clear()
        file.write_bytes(damaged)
        new = kept_secret(file)
        assert (len(new), new == secret, kept_secret(file)) == (len(secret), False, new)
        assert f"{file} is damaged" in caplog.text
        assert damaged in [kept.read_bytes() for kept in data.glob(f"{name}.unreadable-*")]


def test_threads_that_change_one_todo_lose_nothing(data):
    store = TodoStore(data)
    store.add([Todo(id="a", title="Tally")])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: store.change("a", lambda todo: todo.replace(notes=todo.notes + "|")), range(40)))
    assert TodoStore(data).items["a"].notes == "|" * 40


def test_a_file_that_a_scanner_holds_open_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    file, replace, refusals = tmp_path / "todos.json", Path.replace, [2]

    def as_on_windows(source, target):
        if refusals[0]:
            refusals[0] -= 1
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("paseo_ops.storage.folder.MOVE_PAUSES", (0, 0, 0))
    write_atomically(file, b"first")
    refusals[0] = 99
    with pytest.raises(StorageError, match=r"Access is denied\. Nothing was changed"):
        write_atomically(file, b"second")
    assert file.read_bytes() == b"first"
