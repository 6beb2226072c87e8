"""What `scan` and `serve` share: where the logs of each host are, and the one way from its events into the model."""
