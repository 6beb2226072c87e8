"""Failed runs, and whether a worker or the jobs are behind them."""
