"""What `classify` makes of a log, and all that the later parts know of it: events, each with a typed fact."""
