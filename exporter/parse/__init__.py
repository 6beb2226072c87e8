"""Bytes to records: lines, headers, time stamps, addresses and secrets."""
