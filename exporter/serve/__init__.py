"""Logs being followed, for `serve` and `demo`. Start at `loop`."""
