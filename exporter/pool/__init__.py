"""One diagnosis of a whole pool, from its running exporters."""
