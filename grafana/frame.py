"""What surrounds the panels: variables, links, annotations and rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as model

from exporter.metrics import catalog
from grafana.panels import DATASOURCE, MIN_STEP, Panel
from grafana.promql import EXPORTERS, POOLS, Scope

JOB = "htcondor-log"


class Board(NamedTuple):
    uid: str
    name: str

    def url(self, *more: str) -> str:
        """Host and instance do not carry over: they would narrow the pool to one machine, unnoticed."""
        kept = (f"${{{name}:queryparam}}" for name in ("datasource", "job", "pool"))
        return f"/d/{self.uid}?{'&'.join((*kept, *more))}"

    def link_from(self, column: str) -> str:
        """For a table whose column has the name of one of this dashboard's variables."""
        return self.url(f"var-{column}=${{__data.fields.{column}:percentencode}}", "${__url_time_range}")


POOL = Board("htcondor-log-pool", "Pool")
JOBS = Board("htcondor-log-jobs", "Jobs")
HOST = Board("htcondor-log-host", "Host")
HEALTH = Board("htcondor-log-exporter", "Exporter health")


def assemble(
    board: Board,
    about: str,
    panels: Sequence[Panel],
    folded: Mapping[str, Sequence[Panel]],
    annotations: Sequence[dashboard.AnnotationQuery],
) -> model.Dashboard:
    """The rows in `folded` run no query until they are opened."""
    builder = (
        dashboard.Dashboard(f"HTCondor logs / {board.name}")
        .uid(board.uid)
        .description(about)
        .tags(["htcondor", JOB])
        .readonly()
        .time("now-3h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .annotations([*annotations])
    )
    for variable in _variables(board):
        builder.with_variable(variable)
    for other in (POOL, JOBS, HOST, HEALTH):
        if other != board:
            link = dashboard.DashboardLink(other.name).type(model.DashboardLinkType.LINK).icon("dashboard")
            builder.link(link.url(other.url()).keep_time(True))
    ids = count(1)
    for panel in panels:
        builder.with_panel(panel.id(next(ids)))
    for title, hidden in folded.items():
        row = dashboard.Row(title).id(next(ids))
        for panel in hidden:
            row.with_panel(panel.id(next(ids)))
        builder.with_row(row)
    built = builder.build()
    # The SDK's default tucks these away in a menu.
    controls: list[model.DashboardLink | model.AnnotationQuery] = [
        *(built.links or ()),
        *(built.annotations.list_val or ()),
    ]
    for control in controls:
        control.placement = None  # type: ignore[assignment]
    return built


def annotation(name: str, color: str, query: str, text: str) -> dashboard.AnnotationQuery:
    return (
        dashboard.AnnotationQuery()
        .name(name)
        .datasource(DATASOURCE)
        .enable(True)
        .icon_color(color)
        .expr(query)
        .step(MIN_STEP)
        .title_format(name)
        .text_format(text)
    )


def _variables(board: Board) -> list[dashboard.QueryVariable]:
    # Backfilled history has no `up`, and an exporter that is down has nothing else.
    ours, targets = (catalog.BUILD_INFO.name, "up") if board == HEALTH else (catalog.UP.name, catalog.UP.name)
    of_job = Scope('job=~"$job"', "")
    instance = _several(_variable("instance", of_job.select(targets, 'pool=~"$pool"')))
    found = [
        _several(_variable("job", ours)).current(model.VariableOption(True, [JOB], [JOB])),
        _several(_variable("pool", of_job.select(targets)), everything=".*"),  # also where there is no such label
        # A verdict from some of a pool's exporters would be wrong.
        instance if board == HEALTH else instance.hide(model.VariableHide.HIDE_VARIABLE),
        _several(_variable("installation", EXPORTERS.select(catalog.UP))),
    ]
    return [*found, _variable("host", POOLS.select(catalog.UP))] if board == HOST else found


def _variable(label: str, selector: str) -> dashboard.QueryVariable:
    query = f"label_values({selector}, {label})"
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATASOURCE)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def _several(variable: dashboard.QueryVariable, everything: str = ".+") -> dashboard.QueryVariable:
    """Without `everything`, All would put thousands of names into each query."""
    everyone = model.VariableOption(True, ["All"], ["$__all"])
    return variable.multi(True).include_all(True).all_value(everything).current(everyone)
