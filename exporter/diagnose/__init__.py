"""Events to findings, and findings to text, JSON and HTML."""
