"""What the HTML report and the status page show. `exporter.diagnose.html` puts these parts together."""
