from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import until


def test_the_catalog_waits_for_providers_that_the_daemon_is_still_probing(sim, services):
    [provider] = sim.world.providers
    provider["status"] = "loading"
    with ThreadPoolExecutor() as pool:
        catalog = pool.submit(services.lookups.catalog)
        until(lambda: sim.requests["get_providers_snapshot_request"] > 1)
        provider["status"] = "ready"
        assert [each.status for each in catalog.result()[0]] == ["ready"]
