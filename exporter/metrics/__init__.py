"""Counts and states to Prometheus text."""
