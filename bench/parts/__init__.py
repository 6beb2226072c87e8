"""One module a measurement. Each has `run(rig)`, which yields figures."""
