import csv
import io

from tests.support.commands import paseo_ops
from tests.support.launching import BLOCKED, DONE, Desk


def test_it_reports_what_a_running_server_has_recorded(serve, sim):
    desk = Desk(serve, sim, paseo_ops_data_dir=sim.home / "paseo-ops")
    todo = desk.reaches(desk.launch(f"@cost 1.25\n{BLOCKED}", desk.add("Añadir cupones")), "blocked")
    desk.tell(desk.agent(todo), f"@cost 0.5\n{DONE}")
    desk.reaches(todo, "delivered")
    desk.reaches(desk.launch(BLOCKED, desk.add("Sign webhooks")), "blocked")

    text = paseo_ops("report").stdout
    assert "1 delivered, 1 blocked, 0 failed and 0 still open. Cost: at least $1.75." in text
    assert "- **Sign webhooks** (shop): no key" in text
    table = csv.DictReader(io.StringIO(paseo_ops("report", "--csv").stdout))
    assert [(row["title"], row["status"], row["turns"], row["cost_usd"]) for row in table] == [
        ("Añadir cupones", "delivered", "2", "1.7500"),
        ("Sign webhooks", "blocked", "1", ""),
    ]


def test_a_bad_day_or_a_missing_folder_is_one_plain_line():
    for arguments, cause in ((["--from", "Friday"], "is not a day"), ([], "There is no data folder")):
        result = paseo_ops("report", *arguments)
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
        assert cause in result.stderr
