import json
import re
import shutil
import subprocess

import pytest

from paseo_ops.web.metrics import FleetMetrics
from tests.support.server import ROOT
from tests.support.waiting import until

RULES = ROOT / "docs/prometheus/alerts.yml"
CASES = {
    # The alert: its metric, a value at which it is quiet, and one at which it fires.
    "PaseoOpsDown": ("up", 1, 0),
    "PaseoDaemonDown": ("paseo_ops_daemon_up", 1, 0),
    "PaseoRequestWaiting": ("paseo_ops_longest_request_wait_seconds", 1_700, 1_900),
    "PaseoInboxUnattended": ("paseo_ops_inbox_items", 0, 1),
    "PaseoMemoryLow": ("paseo_ops_headroom_bytes", 2 << 30, 500 << 20),
    "PaseoLeftovers": ("paseo_ops_leftover_resident_bytes", 500 << 20, 2 << 30),
    "PaseoOpsWorkerFailing": ("paseo_ops_worker_up", 1, 0),
}


def test_the_rules_use_only_metrics_that_are_served(services):
    until(lambda: services.fleet().sample)
    served = {metric.name for metric in FleetMetrics(services.fleet(), services.health()).collect()}
    assert served >= set(re.findall(r"paseo_ops_\w+", RULES.read_text()))
    assert re.findall(r"alert: (\w+)", RULES.read_text()) == list(CASES)


@pytest.mark.skipif(not shutil.which("promtool"), reason="It needs Prometheus' promtool.")
def test_promtool_accepts_the_rules_and_each_fires_only_for_the_host_in_trouble(tmp_path):
    def case(alert, metric, quiet, firing):
        series = [
            {"series": f'{metric}{{job="paseo-ops",instance="{host}"}}', "values": f"{value}x130"}
            for host, value in (("well", quiet), ("ill", firing))
        ]
        query = f'count by (instance) (ALERTS{{alertname="{alert}",alertstate="firing"}})'
        expected = {"expr": query, "eval_time": "125m", "exp_samples": [{"labels": '{instance="ill"}', "value": 1}]}
        return {"interval": "1m", "input_series": series, "promql_expr_test": [expected]}

    plan = {"rule_files": [str(RULES)], "tests": [case(alert, *values) for alert, values in CASES.items()]}
    (file := tmp_path / "test.yml").write_text(json.dumps(plan))
    for arguments in (["check", "rules", RULES], ["test", "rules", file]):
        result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
