"""The kinds of panel that the dashboards use. Colour means state, so nothing is green unless it is said to be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.promql import settled

DATASOURCE = style.DataSourceRef("prometheus", "${datasource}")
# Makes $__rate_interval at least 2 minutes, which holds two samples of a backfill, whatever the data source says.
MIN_STEP = "30s"
WHOLE_STEPS = "1m"  # A step that is read whole must hold a sample of a backfill.
MAX_POINTS = 180
NONE_COUNTED = "None was counted"
_WEEK = 7 * 86400

Panel = stat.Panel | statetimeline.Panel | table.Panel | timeseries.Panel
Looks = Mapping[int, tuple[str, str]]  # the text and the colour of each value
_P = TypeVar("_P", stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel)


class Column(NamedTuple):
    field: str  # a label, or Value
    title: str
    width: int = 0  # Columns without one share the rest.
    unit: str = "string"  # so that labels stay as they are, even if they look like numbers
    link: str = ""
    looks: Looks | None = None
    instead: str = ""  # what each cell says in place of its value


def count(title: str) -> Column:
    return Column("Value", title, 90, "locale")


def duration(title: str) -> Column:
    return Column("Value", title, 105, "dtdurations")


def number(title: str, about: str, query: str, *, unit: str = "locale", alarm: str = "") -> stat.Panel:
    """A value at the end of the time range. From 1 on it has the colour `alarm`."""
    steps = [model.Threshold(None, "text"), *[model.Threshold(1, alarm)] * bool(alarm)]
    return _stat(title, about, {title: query}, steps).unit(unit).no_value("Unknown")


def lasting(title: str, about: str, queries: Mapping[str, str], empty: str) -> stat.Panel:
    """A time under its legend. Only one of the queries has a result."""
    return (
        _stat(title, about, queries, [model.Threshold(None, "text")])
        .unit("dtdurations")
        .decimals(0)
        .mappings(_ages())
        .text_mode(style.BigValueTextMode.VALUE_AND_NAME)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(22))
        .no_value(empty)
    )


def state(title: str, about: str, query: str, looks: Looks) -> stat.Panel:
    return (
        _stat(title, about, {title: query}, [model.Threshold(None, "gray")])
        .mappings(_mappings(looks))
        .color_mode(style.BigValueColorMode.BACKGROUND_SOLID)
        .no_value("Unknown")
    )


def timeline(title: str, about: str, query: str, legend: str, looks: Looks) -> statetimeline.Panel:
    return (
        _described(statetimeline.Panel(), title, about, width=24, height=5)
        .with_target(_query(settled(query), legend).range().interval(WHOLE_STEPS))
        .mappings(_mappings(looks))
        # With the default, thresholds, Grafana merges the states and ignores the mappings.
        .color_scheme(_fixed("text"))
        .merge_values(True)
        .per_page(8)
        .show_value(style.VisibilityMode.AUTO)
        .fill_opacity(80)
        .legend(common.VizLegendOptions().show_legend(False))
        .no_value("Unknown")
    )


def graph(
    title: str, about: str, unit: str, queries: Mapping[str, str], colors: Mapping[str, str], step: str = MIN_STEP
) -> timeseries.Panel:
    """`queries` are by their legend, and `colors` by the name of a series. Any other is blue."""
    panel = (
        _described(timeseries.Panel(), title, about, width=12, height=7)
        .targets([target.range().interval(step) for target in _targets(queries)])
        .unit(unit)
        .min(0)
        .axis_soft_max(1 if unit in ("short", "s", "bytes") else 0)
        .color_scheme(_fixed("blue"))
        .fill_opacity(0)
        .line_width(2)
        .line_interpolation(
            style.LineInterpolation.STEP_AFTER if step == WHOLE_STEPS else style.LineInterpolation.LINEAR
        )
        .show_points(style.VisibilityMode.NEVER)
        .tooltip(common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI).sort(style.SortOrder.DESCENDING))
        .legend(
            common.VizLegendOptions()
            .show_legend(True)
            .display_mode(style.LegendDisplayMode.LIST)
            .placement(style.LegendPlacement.BOTTOM)
        )
    )
    for name, color in colors.items():
        panel.override_by_name(name, [model.DynamicConfigValue("color", {"mode": "fixed", "fixedColor": color})])
    return panel


def with_bars(panel: timeseries.Panel, names: str) -> timeseries.Panel:
    """For series of whole steps that come and go, since a line would not show a single step."""
    look = {"drawStyle": "bars", "barAlignment": 1, "barWidthFactor": 1, "fillOpacity": 60, "lineWidth": 1}
    look["stacking"] = {"mode": "normal", "group": "bars"}
    return panel.override_by_regexp(names, [model.DynamicConfigValue(f"custom.{key}", look[key]) for key in look])


def bars(title: str, about: str, queries: Mapping[str, str], colors: Mapping[str, str]) -> timeseries.Panel:
    """Rates a minute, stacked. Series that stay at 0 are left out, so that the legend names only what happened."""
    return (
        graph(f"{title}, a minute", about, "short", {name: f"{query} > 0" for name, query in queries.items()}, colors)
        .axis_soft_max(0)
        .draw_style(style.GraphDrawStyle.BARS)
        .line_width(1)
        .fill_opacity(80)
        .stacking(common.StackingConfig().mode(style.StackingMode.NORMAL))
        .no_value(NONE_COUNTED)
    )


def listing(
    title: str, about: str, query: str, columns: Sequence[Column], empty: str, first_by: str = ""
) -> table.Panel:
    """A row for each series, the largest value first. The label `first_by` comes before that, the highest first."""
    shown = {column.field: n for n, column in enumerate(columns)}
    panel = (
        _described(table.Panel(), title, about, width=12, height=7)
        .with_target(_query(query, "").instant().format(PromQueryFormat.TABLE))
        .cell_height(style.TableCellHeight.SM)
        .min_width(70)
        .no_value(empty)
        .unit("string")
    )
    for field in filter(None, ("Value", first_by)):
        order = {"sort": [{"field": field, "desc": True}]}
        panel.with_transformation(model.DataTransformerConfig("sortBy", options=order))
    hidden = {field: True for field in ("Time", "Value", first_by) if field and field not in shown}
    organize = {"excludeByName": hidden, "indexByName": shown}
    panel.with_transformation(model.DataTransformerConfig("organize", options=organize))
    for column in columns:
        settings = _settings(column).items()
        panel.override_by_name(column.field, [model.DynamicConfigValue(name, value) for name, value in settings])
    return panel


def _settings(column: Column) -> dict[str, object]:
    # The panel's text for no rows would also fill each empty cell.
    settings: dict[str, object] = {"displayName": column.title, "unit": column.unit, "noValue": " "}
    if column.width:
        settings["custom.width"] = column.width
    if column.field != "Value" and not column.instead:
        # Grafana has moved this option, and each version ignores the other's.
        settings |= {"custom.wrapText": True, "custom.cellOptions": {"type": "auto", "wrapText": True}}
    if column.link:
        settings["links"] = [{"title": column.title, "url": column.link}]
    if column.instead:
        pattern = model.DashboardRegexMapOptions("^.+$", model.ValueMappingResult(column.instead, index=0))
        settings["mappings"] = [model.RegexMap(pattern)]
    if column.unit == "dtdurations":
        settings |= {"decimals": 0, "mappings": _ages()}
    if column.looks:
        colored = {"type": "color-background", "mode": "basic"}
        settings |= {"mappings": _mappings(column.looks), "custom.cellOptions": colored, "custom.align": "left"}
    return settings


def _stat(title: str, about: str, queries: Mapping[str, str], steps: list[model.Threshold]) -> stat.Panel:
    return (
        _described(stat.Panel(), title, about, width=4, height=3)
        .targets([target.instant() for target in _targets(queries)])
        .graph_mode(style.BigValueGraphMode.NONE)
        .text(common.VizTextDisplayOptions().value_size(28))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
    )


def _described(panel: _P, title: str, about: str, *, width: int, height: int) -> _P:
    panel.title(title).description(about).datasource(DATASOURCE).max_data_points(MAX_POINTS).span(width).height(height)
    return panel


def _targets(queries: Mapping[str, str]) -> list[prometheus.Dataquery]:
    return [_query(query, legend).ref_id(chr(ord("A") + n)) for n, (legend, query) in enumerate(queries.items())]


def _query(query: str, legend: str) -> prometheus.Dataquery:
    return (
        prometheus.Dataquery().datasource(DATASOURCE).ref_id("A").expr(query).legend_format(legend).interval(MIN_STEP)
    )


def _fixed(color: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(color)


def _mappings(looks: Looks) -> list[model.ValueMapping]:
    results = {
        str(value): model.ValueMappingResult(text, color, index=n)
        for n, (value, (text, color)) in enumerate(looks.items())
    }
    return [model.ValueMap(results)]


def _ages() -> list[model.ValueMapping]:
    spans = ((0, 59.999, "under 1 min"), (_WEEK, None, "over a week"))
    return [
        model.RangeMap(model.DashboardRangeMapOptions(low, high, model.ValueMappingResult(text, index=n)))
        for n, (low, high, text) in enumerate(spans)
    ]
