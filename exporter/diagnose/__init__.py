"""Why it is so: the causes, and the engine that chooses among what they propose."""
