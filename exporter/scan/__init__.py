"""Stored logs, read once by the one-shot commands. Start at `logs`."""
