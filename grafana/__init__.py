"""The sources of the dashboards. `python -m grafana` builds dashboards/*.json from them."""
