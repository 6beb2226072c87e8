"""The kinds of panel that the dashboards use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = style.DataSourceRef("prometheus", "${datasource}")
# Makes $__rate_interval at least 2 minutes, which holds two samples of a backfill, whatever the data source says.
MIN_STEP = "30s"
MAX_POINTS = 180

Panel = stat.Panel | statetimeline.Panel | table.Panel | timeseries.Panel
States = Mapping[int, tuple[str, str]]  # the text and the colour of each value
_P = TypeVar("_P", stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel)


def legend_of(*labels: str) -> str:
    return " ".join(f"{{{{{label}}}}}" for label in labels)


def number(
    title: str, about: str, query: str, *, unit: str = "short", alarm: str = "", legend: str = "", empty: str = ""
) -> stat.Panel:
    """A value at the end of the time range. From 1 on it has the colour `alarm`."""
    steps = [model.Threshold(None, "green"), model.Threshold(1, alarm)] if alarm else [model.Threshold(None, "text")]
    panel = (
        _described(stat.Panel(), title, about, width=4, height=4)
        .with_target(_query(query, legend or title).instant())
        .unit(unit)
        .graph_mode(style.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
    )
    return panel.no_value(empty) if empty else panel


def state(title: str, about: str, query: str, legend: str, states: States) -> stat.Panel:
    return (
        number(title, about, query, legend=legend)
        .mappings(_mappings(states))
        .color_mode(style.BigValueColorMode.BACKGROUND)
    )


def timeline(title: str, about: str, query: str, legend: str, states: States) -> statetimeline.Panel:
    return (
        _described(statetimeline.Panel(), title, about, width=24, height=6)
        .with_target(_query(query, legend).range())
        .mappings(_mappings(states))
        # With the default, thresholds, Grafana merges the states and ignores the mappings.
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("text"))
        .merge_values(True)
        .show_value(style.VisibilityMode.AUTO)
        .fill_opacity(80)
        .legend(common.VizLegendOptions().show_legend(False))
    )


def graph(title: str, about: str, unit: str, queries: Mapping[str, str]) -> timeseries.Panel:
    """`queries` are by their legend."""
    return (
        _described(timeseries.Panel(), title, about, width=12, height=7)
        .targets(
            [
                _query(query, legend).range().ref_id(chr(ord("A") + n))
                for n, (legend, query) in enumerate(queries.items())
            ]
        )
        .unit(unit)
        .min(0)
        .fill_opacity(10)
        .show_points(style.VisibilityMode.NEVER)
        .tooltip(common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI).sort(style.SortOrder.DESCENDING))
        .legend(
            common.VizLegendOptions()
            .show_legend(True)
            .display_mode(style.LegendDisplayMode.LIST)
            .placement(style.LegendPlacement.BOTTOM)
        )
    )


def bars(title: str, about: str, legend: str, query: str) -> timeseries.Panel:
    """Rates a minute, stacked. Series that stay at 0 are left out, so that the legend names only what happened."""
    return (
        graph(title, about, "cpm", {legend: f"{query} > 0"})
        .draw_style(style.GraphDrawStyle.BARS)
        .fill_opacity(80)
        .stacking(common.StackingConfig().mode(style.StackingMode.NORMAL))
        .no_value("None in this time range")
    )


def listing(
    title: str,
    about: str,
    query: str,
    columns: Sequence[str],
    value: str = "",
    *,
    unit: str = "short",
    links: Mapping[str, str] | None = None,
) -> table.Panel:
    """A row for each series, the largest first. `value` names the last column; `links` are URLs by column."""
    organize = {
        "excludeByName": {"Time": True, "Value": not value},
        "indexByName": {name: n for n, name in enumerate((*columns, "Value"))},
        "renameByName": {"Value": value} if value else {},
    }
    panel = (
        _described(table.Panel(), title, about, width=12, height=8)
        .with_target(_query(query, "").instant().format(PromQueryFormat.TABLE))
        .with_transformation(model.DataTransformerConfig("organize", options=organize))
        .sort_by([common.TableSortByFieldState().display_name(value or columns[0]).desc(bool(value))])
        .unit("string")  # labels stay as they are, even if they look like numbers
    )
    if value:
        panel.override_by_name(value, [model.DynamicConfigValue("unit", unit)])
    for column, url in (links or {}).items():
        panel.override_by_name(column, [model.DynamicConfigValue("links", [{"title": f"This {column}", "url": url}])])
    return panel


def _described(panel: _P, title: str, about: str, *, width: int, height: int) -> _P:
    panel.title(title).description(about).datasource(DATASOURCE).max_data_points(MAX_POINTS).span(width).height(height)
    return panel


def _query(query: str, legend: str) -> prometheus.Dataquery:
    return (
        prometheus.Dataquery().datasource(DATASOURCE).ref_id("A").expr(query).legend_format(legend).interval(MIN_STEP)
    )


def _mappings(states: States) -> list[model.ValueMapping]:
    results = {
        str(value): model.ValueMappingResult(text, color, index=value) for value, (text, color) in states.items()
    }
    return [model.ValueMap(results)]
