"""Wires the parts together: once over stored logs, or live."""
