"""Runs: each is one attempt at one job. Only open runs are kept one by one, and an ended one goes into tallies."""
