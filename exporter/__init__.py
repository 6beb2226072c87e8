"""Count failures in HTCondor daemon logs, and serve the counts to Prometheus."""

__version__ = "0.2.0"
PROGRAM = "htcondor-log-exporter"
