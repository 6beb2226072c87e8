"""The audit holds the built-in rules against the messages in HTCondor's own binaries. docs/testing.md describes it."""
