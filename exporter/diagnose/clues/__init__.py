"""Patterns in the journals that several causes start from."""
