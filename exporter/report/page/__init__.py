"""What the HTML report and the status page show. `exporter.report.html` puts these parts together."""
