"""Whom a diagnosis asks in a large pool."""

import pytest

from exporter.pool.sample import choose
from exporter.pool.targets import Target


def pool(name, workers, in_trouble=0, dead=0):
    def one(host, **more):
        return Target(f"http://{host}.{name}", host, name, **more)

    ours = [one("cm", daemons={"collector", "negotiator"}, scrape_error="timeout"), one("ap", daemons={"schedd"})]
    ours += [
        one(f"ep{n}", trouble="cut off" * (n < in_trouble), scrape_error="x" * (n >= workers - dead))
        for n in range(workers)
    ]
    return ours


def test_a_small_pool_is_asked_whole_and_each_large_one_by_its_core():
    chosen = choose([*pool("small", 30), *pool("large", 2000, 900, 1000), *pool("other", 500)])
    hosts = {name: {each.host for each in chosen if each.pool == name} for name in ("small", "large", "other")}
    assert len(hosts["small"]) == 32
    assert {"cm", "ap"} <= hosts["large"] & hosts["other"] and len(hosts["large"]) <= 100


@pytest.mark.parametrize("in_trouble", [1, 30, 400, 900, 1100, 1990])
def test_the_sample_has_the_majority_that_the_pool_has(in_trouble):
    workers = [each for each in choose(pool("a", 2000, in_trouble)) if not each.daemons]
    assert (2 * sum(bool(each.trouble) for each in workers) > len(workers)) == (in_trouble > 1000)


def test_a_rare_trouble_and_a_host_that_is_asked_for_are_among_them():
    targets = pool("a", 2000, 1500)
    targets[1400].trouble = "a worker fails its jobs"
    assert {targets[1400].host, "ep1999"} <= {each.host for each in choose(targets, ["EP1999.example.org"])}


def test_targets_of_which_nothing_is_known_are_asked_and_hosts_without_an_address_are_not():
    unknown = [Target(f"http://z{n}", f"z{n}", "a", is_unknown=True) for n in range(150)]
    chosen = {each.host for each in choose([*pool("a", 2000, 900), *unknown, Target("", "textfile", "b")])}
    assert {each.host for each in unknown} <= chosen and "textfile" not in chosen
