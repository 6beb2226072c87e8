"""The tables of findings and alerts, which the pool's and the host's dashboards share."""

from __future__ import annotations

from exporter.config.settings import DEFAULT_PORT
from exporter.metrics import catalog
from grafana import frame
from grafana.panels import Column, Panel, duration, listing
from grafana.promql import HOST, POOL, TOP, Scope, age, either, labelled
from grafana.states import OUR_ALERTS, with_pool_name_if_needed

HOST_COLUMN = Column("host", "Host", link=frame.HOST.link_from("host"))
POOL_COLUMN = Column("pool", "Pool", 120)
_STOP_THE_POOL = "collector_down|collector_name_unknown|no_matchmaking"
_LEVELS = {3: ("Critical", "red"), 2: ("Warning", "orange"), 1: ("Pending", "gray")}


def _with_status_page(rows: str) -> str:
    """The label `instance` makes way for `url`: the alerts' `status_url` if that is set, and else the exporter's."""
    setting = 'topk(1, group by (url) (site:htcondor_status_page:info{url!=""}) or vector(0))'
    joined = f"{rows} * on () group_left (url) group by (url) ({setting})"
    text = f'label_join({joined}, "url", " ", "url", "instance", "pool")'
    # The first form that fits leaves no space, so no later one does. Grafana would not escape a pool's odd name.
    forms = {
        "([^ ]+) [^ ]* ([A-Za-z0-9_.-]+)": "$1?pool=$2",
        "([^ ]+) .*": "$1",
        " ([^ ]+:[0-9]+) .*": "http://$1/",
        " ([^ ]+) .*": f"http://$1:{DEFAULT_PORT}/",
    }
    for form, address in forms.items():
        text = f'label_replace({text}, "url", "{address}", "url", "{form}")'
    return f"max without (instance) ({text})"


def findings(scope: Scope, *, name_hosts: bool) -> Panel:
    """In an outage each host reports the same, which is one row: that of the host that has said it for longest."""
    same = f"{POOL}, cause, gist"
    gists = scope.select(catalog.FINDING_INFO)
    each = f"{gists} * on ({HOST}, job, instance, cause) group_left () {age(scope.select(catalog.FINDING))}"
    hosts = f'count_values by ({same}) ("hosts", count by ({same}) (group by ({same}, host) ({gists})))'
    oldest = f"topk by ({same}) (1, max by ({same}, host, instance) ({each}))"
    rows = _with_status_page(oldest)
    if name_hosts:
        rows = f"{rows} * on ({same}) group_left (hosts) {hosts}"
    on_managers = f"{rows} and on ({HOST}) {scope.select(catalog.MANAGER_DOWN_FOR)}"
    by_host = f"{labelled(on_managers, 'rank', 1)} or ignoring (rank) {labelled(rows, 'rank', 0)}"
    # A leading 2 sorts these first, whether Grafana takes the label for a number or for text.
    grave = f'label_replace({by_host}, "weight", "2", "cause", "{_STOP_THE_POOL}")'
    ranked = f'max without (weight) (label_join({grave}, "rank", "", "weight", "rank"))'
    page = Column("url", "Status page", 110, link="${__value.raw}", instead="open")
    where = (
        (
            HOST_COLUMN._replace(title="Seen on", width=250),
            Column("hosts", "Hosts", 70),
            POOL_COLUMN._replace(width=220),
        )
        if name_hosts
        else ()
    )
    return listing(
        "What is wrong",
        "The exporters' ongoing findings: those that stop the pool first, then the manager's, then the oldest. "
        "The status page has the evidence and the next steps.",
        with_pool_name_if_needed(ranked) if name_hosts else f"max without ({HOST}) ({ranked})",
        (Column("cause", "Cause", 195), Column("gist", "Finding"), *where, duration("Seen for"), page),
        "No exporter reports a finding",
        first_by="rank",
    )


def alerts(scope: Scope, *, name_hosts: bool) -> Panel:
    # The alerts about exporters have no installation.
    scope = scope._replace(recorded=scope.recorded.replace('"$installation"', '"$installation|"'))
    ages = f"time() - {scope.select('ALERTS_FOR_STATE', OUR_ALERTS)}"
    matchers = {
        3: ('alertstate="firing"', 'severity="critical"'),
        2: ('alertstate="firing"', 'severity!="critical"'),
        1: ('alertstate="pending"',),
    }
    levels = either(
        *(
            labelled(f"{ages} and ignoring (alertstate) {scope.select('ALERTS', OUR_ALERTS, *more)}", "level", level)
            for level, more in matchers.items()
        )
    )
    reasoned = f'label_join({levels}, "alertname", ": ", "alertname", "reason")'
    named = f'label_replace({reasoned}, "alertname", "$1", "alertname", "HTCondor(.+?)(?:: )?")'
    by = f"level, alertname, {HOST}" if name_hosts else "level, alertname"
    rows = f"topk by (level) ({TOP}, max by ({by}) ({named}))"
    return listing(
        "Alerts",
        f"The shipped alerts, silenced or not: the gravest first, and of each level the {TOP} oldest.",
        with_pool_name_if_needed(rows) if name_hosts else rows,
        (
            Column("level", "Level", 80, looks=_LEVELS),
            Column("alertname", "Alert", 195 if name_hosts else 0),
            *(HOST_COLUMN, POOL_COLUMN) * name_hosts,
            duration("For"),
        ),
        "No alert fires" if name_hosts else "No alert names this host",
        first_by="level",
    )
