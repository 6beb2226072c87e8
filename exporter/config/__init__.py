"""This package turns flags and YAML into one frozen `Settings`."""
