"""The chart, as helm renders it, against the schemas of Kubernetes and of the Prometheus operator."""

import json
import re
import shutil
import subprocess

import kubernetes_validate
import pytest
import yaml

import exporter
from exporter.alerts.render import defaults
from exporter.cli.arguments import parse_arguments
from tests.alerts.samples import ALERTS, ALL_OFF, MISTAKES, everything_changed
from tests.oneshot.support import call
from tests.support import ROOT, need
from tests.tiers import Topic, slow

pytestmark = slow(Topic.DEPLOYMENT)

CHART = ROOT / "deploy/helm/htcondor-log-exporter"
SIDECAR = yaml.safe_load((ROOT / "deploy/helm/sidecar.yaml").read_text())
# These models are generated from the operator's definitions. They drop a key that they do not know.
THROUGH_OPERATOR_MODEL = """
import json, sys
from cloudcoil.models.prometheus_operator import v1
for resource in json.load(sys.stdin):
    print(getattr(v1, resource["kind"]).model_validate(resource).model_dump_json(by_alias=True, exclude_unset=True))
"""
CHANGED = {
    "image": {"repository": "site/exporter", "tag": "1"},
    "imagePullSecrets": [{"name": "pull"}],
    "pool": "007",
    "collectors": ["cm1.example.org", "cm2.example.org:9620"],
    "timezone": "Europe/Berlin",
    "config": {"probe": "off", "limits": {"hosts": 1000000}},
    "alerts": {"job": "batch", "HTCondorWatchdog": {"enabled": True}},
    "webConfigSecret": "web",
    "daemonSet": {
        "logFolders": ["/var/log/condor", "/var/log/condor-ce"],
        "stateFolder": "",
        "hostNetwork": True,
        "port": 9999,
        "priorityClassName": "high",
        "podAnnotations": {"a": "b"},
    },
    "podMonitor": {
        "labels": {"release": "stack"},
        "ephemeral": True,
        "endpoint": {"scheme": "https", "relabelings": [{"targetLabel": "site", "replacement": "x"}]},
    },
    "prometheusRule": {"labels": {"release": "stack"}},
    "dashboards": {"annotations": {"grafana_folder": "HTCondor"}},
}


def helm(*arguments, values=None):
    argv = [need("helm", "it with .ci/tools"), *arguments, *(["--values=-"] if values else [])]
    return subprocess.run(argv, input=json.dumps(values, ensure_ascii=False), capture_output=True, text=True)


def render(values=None, chart=CHART):
    done = helm("template", "condor", chart, values=values)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.load_all(done.stdout, getattr(yaml, "CSafeLoader", yaml.SafeLoader))))


def only(objects, kind):
    (found,) = (each for each in objects if each["kind"] == kind)
    return found


@pytest.fixture(scope="module")
def stock():
    return render()


@pytest.fixture(scope="module")
def changed():
    return render(CHANGED)


def misfits(resources):
    """The kinds of those that do not fit their schema, with the reason."""
    custom = [each for each in resources if each["apiVersion"] == "monitoring.coreos.com/v1"]
    argv = [need("python-with-operator-schemas", "it with .ci/tools"), "-c", THROUGH_OPERATOR_MODEL]
    done = subprocess.run(argv, input=json.dumps(custom), stdout=subprocess.PIPE, text=True, check=True)
    understood = zip(custom, map(json.loads, done.stdout.splitlines()), strict=True)
    found = {given["kind"]: "a key is unknown" for given, taken in understood if given["spec"] != taken["spec"]}
    for resource in (each for each in resources if each not in custom):
        try:
            kubernetes_validate.validate(resource, "1.29", strict=True)
        except kubernetes_validate.ValidationError as error:
            found[resource["kind"]] = error.message
    return found


def settings_in(workload, container, files, tmp_path):
    """What the exporter makes of a container's arguments, on the node `node-7` and in the pod `pod-1`."""
    fields = {"spec.nodeName": "node-7", "metadata.name": "pod-1"}
    variables = {each["name"]: fields[each["valueFrom"]["fieldRef"]["fieldPath"]] for each in container["env"]}
    arguments = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word) for word in container["args"]]
    volumes = {volume["name"]: volume for volume in workload["spec"]["template"]["spec"]["volumes"]}
    mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
    for folder in (path for path, volume in mounts.items() if "configMap" in volume):
        (config,) = (each for each in files if each["metadata"]["name"] == mounts[folder]["configMap"]["name"])
        (tmp_path / "config.yaml").write_text(config["data"]["config.yaml"])
        arguments = [word.replace(folder, str(tmp_path)) for word in arguments]
    settings = parse_arguments(arguments).settings()
    read_only = {mount["mountPath"] for mount in container["volumeMounts"] if mount.get("readOnly")}
    assert {str(source.path) for source in settings.sources} <= read_only
    assert "/var/lib/htcondor-log-exporter" in mounts.keys() - read_only
    assert settings.web.listen_address == (f":{container['ports'][0]['containerPort']}",)
    return settings


def node_settings(objects, tmp_path):
    daemons = only(objects, "DaemonSet")
    files = [each for each in objects if each["kind"] == "ConfigMap"]
    return settings_in(daemons, daemons["spec"]["template"]["spec"]["containers"][0], files, tmp_path)


def target_labels(monitor, workload, container):
    """The monitor's relabelling, of a pod of `workload`."""
    pod = workload["spec"]["template"]
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert endpoint["port"] == container["ports"][0]["name"]
    meta = {
        "name": "pod-1",
        "node_name": "node-7",
        "controller_kind": workload["kind"],
        "container_name": container["name"],
    }
    labels = {"job": "default/monitor", "pod": "pod-1", "container": container["name"]}
    for rule in endpoint["relabelings"]:
        if rule.get("action") == "labeldrop":
            labels = {name: value for name, value in labels.items() if not re.fullmatch(rule["regex"], name)}
            continue
        source = ";".join(meta[name.removeprefix("__meta_kubernetes_pod_")] for name in rule.get("sourceLabels", []))
        if found := re.fullmatch(rule.get("regex", "(.*)"), source):
            labels[rule["targetLabel"]] = rule.get("replacement", found[1])
    return labels


def node_labels(objects):
    daemons = only(objects, "DaemonSet")
    return target_labels(only(objects, "PodMonitor"), daemons, daemons["spec"]["template"]["spec"]["containers"][0])


def test_lint_passes():
    done = helm("lint", "--strict", CHART)
    assert done.returncode == 0, done.stdout


def test_every_object_fits_its_schema(stock, changed):
    assert {each["kind"] for each in stock} == {"ConfigMap", "DaemonSet", "PodMonitor", "PrometheusRule"}
    assert misfits([*stock, *changed, SIDECAR]) == {}


def test_the_schemas_refuse_an_unknown_key(stock):
    spoilt = [each | {"spec": each["spec"] | {"selectors": {}}} for each in stock if "spec" in each]
    assert misfits(spoilt).keys() == {"DaemonSet", "PodMonitor", "PrometheusRule"}


def test_host_and_instance_are_the_node(stock, tmp_path):
    assert [source.host for source in node_settings(stock, tmp_path).sources] == ["node-7"]
    assert node_labels(stock) == {"job": "htcondor-log", "instance": "node-7"}


def test_the_values_reach_the_exporter_and_prometheus(changed, tmp_path):
    settings = node_settings(changed, tmp_path)
    pool, gateway = settings.sources
    assert (pool.collectors, str(pool.dialect.zone)) == (tuple(CHANGED["collectors"]), "Europe/Berlin")
    assert (gateway.installation, settings.probe, settings.limits.hosts) == ("condor-ce", "off", 1000000)
    assert settings.web.config_file.name == "web.yaml"
    assert node_labels(changed) == {
        "job": "batch",
        "instance": "node-7",
        "pool": "007",
        "ephemeral": "true",
        "site": "x",
    }
    assert {only(changed, kind)["metadata"]["labels"]["release"] for kind in ("PodMonitor", "PrometheusRule")} == {
        "stack"
    }


def test_a_pages_link_has_the_port_that_instance_lacks():
    groups = only(render({"daemonSet": {"port": 9999}}), "PrometheusRule")["spec"]["groups"]
    links = [
        link for group in groups for rule in group["rules"] if (link := rule.get("annotations", {}).get("status_url"))
    ]
    assert [re.findall(r"\}\}:(\d+)", link) for link in links] == [["9999"]] * 2


def test_the_sidecar_is_scraped_as_its_pod(tmp_path):
    objects = render({"daemonSet": {"enabled": False}})
    assert "DaemonSet" not in {each["kind"] for each in objects}
    (container,) = SIDECAR["spec"]["template"]["spec"]["initContainers"]
    assert container["restartPolicy"] == "Always" and "readinessProbe" not in container
    assert settings_in(SIDECAR, container, [], tmp_path).sources[0].host == "pod-1"
    assert target_labels(only(objects, "PodMonitor"), SIDECAR, container) == {
        "job": "htcondor-log",
        "instance": "pod-1",
    }


def test_a_packaged_chart_holds_the_rules_and_dashboards_of_the_repository(tmp_path):
    assert helm("package", CHART, "--destination", tmp_path).returncode == 0
    objects = render(chart=next(tmp_path.glob("*.tgz")))
    assert only(objects, "PrometheusRule")["spec"] == yaml.safe_load((ROOT / "deploy/prometheus/rules.yml").read_text())
    maps = [each for each in objects if each["metadata"]["labels"].get("grafana_dashboard") == "1"]
    shipped = {name: json.loads(text) for each in maps for name, text in each["data"].items()}
    sources = (ROOT / "grafana/dashboards").glob("*.json")
    assert shipped == {f"htcondor-log-{file.name}": json.loads(file.read_text()) for file in sources}


@pytest.mark.parametrize("name", ["alert-template.yaml", "alert-defaults.yaml", "dashboards"])
def test_a_clone_without_links_is_refused_and_not_installed_empty(name, tmp_path):
    chart = shutil.copytree(
        CHART, tmp_path / "chart", ignore=lambda folder, _: [name] if folder.endswith("files") else []
    )
    (chart / "files" / name).write_text(str((CHART / "files" / name).readlink()))  # as git does on Windows
    done = helm("template", chart)
    assert done.returncode and f"files/{name} is a link" in done.stderr


@pytest.mark.parametrize(
    "alerts",
    [
        {},
        defaults(),
        everything_changed(lambda name: True),
        everything_changed(lambda name: ALERTS.index(name) % 2 == 1),
        ALL_OFF,
        {"labels": None, "HTCondorDaemonDown": {"for": 0}, "HTCondorJobsFailing": {"share": 1.0}, "majority": 0},
    ],
    ids=["none", "defaults", "changed", "half off", "all off", "edges"],
)
def test_the_rules_are_those_of_the_command(alerts, tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"alerts": alerts}))
    printed = call("rules", "--config", tmp_path / "config.yaml").out
    assert only(render({"alerts": alerts}), "PrometheusRule")["spec"] == yaml.safe_load(printed)


@pytest.mark.parametrize("alerts", [alerts for alerts, _ in MISTAKES], ids=str)
def test_what_the_command_refuses_is_refused_by_name(alerts):
    path, value = "alerts", alerts
    while isinstance(value, dict) and "Deamon" not in path:
        ((key, value),) = value.items()
        path += f".{key}"
    done = helm("template", CHART, values={"alerts": alerts})
    assert done.returncode and f"{path} " in done.stderr


def test_alerts_among_the_exporters_settings_are_refused():
    done = helm("template", CHART, values={"config": {"alerts": {"job": "batch"}}})
    assert done.returncode and "move `alerts` to the top" in done.stderr


def test_a_misspelt_value_is_refused():
    done = helm("template", CHART, values={"colectors": ["cm"]})
    assert done.returncode and "colectors" in done.stderr


def test_the_images_have_the_exporters_version(stock):
    pods = [workload["spec"]["template"]["spec"] for workload in (only(stock, "DaemonSet"), SIDECAR)]
    images = {pods[0]["containers"][0]["image"], *(pod["initContainers"][0]["image"] for pod in pods)}
    assert images == {f"htcondor-log-exporter:{exporter.__version__}"}
