"""Logs that went through a mail or a terminal: `signs` recognises them, `repair` mends them, `titles` parts them.

`mail` and `markup` take the text out of a saved mail and out of HTML.
"""

MAX_PASTE = 1 << 20  # Nobody mails more, and larger input must stay on the fast path.
