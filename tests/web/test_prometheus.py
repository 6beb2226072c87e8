"""A real Prometheus scrapes the exporter, set up as docs/security.md says."""

import json
from contextlib import contextmanager

import yaml

from tests.support import free_port, need, wait_for
from tests.tiers import Topic, slow
from tests.web.support import from_the_manual, node_exporter, once_listening, running, serving, write_line

pytestmark = slow(Topic.SCRAPING)


@contextmanager
def prometheus(work, port, *jobs):
    """Scrapes `port` with each job. Gives a function that asks its API."""
    scrapes = [job | {"static_configs": [{"targets": [f"127.0.0.1:{port}"]}]} for job in jobs]
    config, own = work / "prometheus.yml", free_port()
    config.write_text(yaml.safe_dump({"global": {"scrape_interval": "1s"}, "scrape_configs": scrapes}))
    flags = (f"--config.file={config}", f"--storage.tsdb.path={work / 'tsdb'}", f"--web.listen-address=127.0.0.1:{own}")

    def api(path):
        body = once_listening(own, f"/api/v1/{path}")
        return json.loads(body)["data"] if body else {}

    with running(work, need("prometheus", "prometheus"), *flags):
        yield api


def counted(api):
    found = api("query?query=sum(htcondor_log_socket_errors_total{job='htcondor-log'})").get("result")
    return float(found[0]["value"][1]) if found else None


def test_over_tls_with_a_certificate_and_a_password(tmp_path, certificates):
    certificates.install_for_the_manual(tmp_path)
    (tmp_path / "password").write_text("change-me\n")
    [job] = yaml.safe_load(from_the_manual("prometheus.yml"))["scrape_configs"]
    wrong = job | {"job_name": "wrong-password", "basic_auth": {"username": "prometheus", "password": "guess"}}
    bare = job | {"job_name": "no-certificate", "tls_config": {"ca_file": "ca.crt"}}

    def errors():
        targets = api("targets").get("activeTargets", [])
        return {target["scrapePool"]: target["lastError"] for target in targets}

    with (
        serving(tmp_path, web=from_the_manual("web.yml")) as served,
        prometheus(tmp_path, served.port, job, wrong, bare) as api,
    ):
        assert "(TLS, client certificates, allowed names, basic auth)" in served.log
        write_line(tmp_path / "log")
        wait_for(lambda: counted(api) == 1)
        wait_for(lambda: "401 Unauthorized" in errors()["wrong-password"])
        wait_for(lambda: "certificate required" in errors()["no-certificate"])


def test_through_node_exporter_with_the_job_that_the_rules_select(tmp_path):
    [job] = yaml.safe_load(from_the_manual("prometheus.yml, for the textfile"))["scrape_configs"]
    with (
        serving(tmp_path, "--textfile", tmp_path / "htcondor_log.prom"),
        node_exporter(tmp_path) as port,
        prometheus(tmp_path, port, job) as api,
    ):
        write_line(tmp_path / "log")
        wait_for(lambda: counted(api) == 1)
        assert api("query?query=node_textfile_scrape_error{job='node'}==0")["result"]
