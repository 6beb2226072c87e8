"""Flags and YAML to one frozen `Settings`."""
