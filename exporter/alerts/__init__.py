"""The alert rules, made from a site's settings."""
