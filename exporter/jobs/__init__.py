"""The command `jobs`: each job's story, from stored logs. Start at `history`."""
