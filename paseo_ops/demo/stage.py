"""Runs the demo's daemon in a process of its own, so that the scanner can tell it from the dashboard."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paseo_ops.demo.deliveries import deliver
from paseo_ops.demo.memory_history import store_history
from paseo_ops.demo.scenario import Scenario
from paseo_ops.demo.simulator import Simulator
from paseo_ops.demo.stored import store_past_work, store_todos
from paseo_ops.errors import OpsError
from paseo_ops.storage import folder


@contextmanager
def staged() -> Iterator[dict[str, str]]:
    """Yields the variables that point a server at it. It ends when our pipe closes, however this process ends."""
    if not shutil.which("git"):
        raise OpsError("The demo needs git, for its made-up repositories. Install it, and try again.")
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as daemon:
        assert daemon.stdout
        if not (line := daemon.stdout.readline()):
            raise OpsError("The demo's daemon did not start.")
        yield json.loads(line)


def main() -> None:
    threading.stack_size(1 << 20)  # Each held process has a thread, whose whole stack would count as commit.
    with tempfile.TemporaryDirectory(prefix="paseo-demo-") as root, Simulator(Path(root, "home")) as simulator:
        scenario = simulator.do(Scenario, simulator.world, Path(root))
        simulator.do(scenario.backdate)
        delivered = simulator.do(deliver, simulator.world, scenario.workspaces)
        data = Path(root, "data")
        with folder.locked(data):
            store_todos(data, scenario, delivered)
            store_past_work(data, scenario)
            store_history(data, scenario)
        variables = {"PASEO_HOME": simulator.home, "PASEO_HOST": simulator.address, "PASEO_OPS_DATA_DIR": data}
        print(json.dumps(variables | {"PASEO_OPS_DEMO": "1", "PASEO_OPS_NAME": "demo"}, default=str), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
