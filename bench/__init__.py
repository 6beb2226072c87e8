"""The benchmarks. `python -m bench --help` lists the parts."""
