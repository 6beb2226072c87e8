"""A recorded outage, and its replay."""
