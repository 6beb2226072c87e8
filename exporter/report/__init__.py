"""Findings as text, JSON, HTML and the status page."""
