# The long tail. The first rule is tried last, and only for a line that no other rule knows.

- id: other-error
  meaning: The line reports an error.
  contains: ["ERROR", "Error ", "Error:", "error ", "error:", "Failed ", "failed", "FAILED", "FAILURE", "failure", "an't ", "annot ", "ouldn't ", "ould not ", "nable to ", "nvalid ", " denied", "DENIED", "corrupt", "timed out", "exception", "EXCEPTION", "PANIC", "died ", "malformed"]
  pattern: '^(?!\w+ = |\*\* )(?:.*?\b(?i:errors?|failed|failure|can''t|cannot|couldn''t|could not|unable to|invalid|denied|corrupt|timed out|exception|panic|died|malformed)\b(?![\w\[=]| ?[=:]? ?(?:0|[Ff]alse)\b(?!\.))(?<!\b0 failed)(?<!\bno error))'
  event: other_error
  samples:
    - "Accountant: unable to write the usage of carol@example.net"
    - "ERROR: the spool of job 88.2 cannot be removed"
  near_misses: ["Sweep done: 12 kept, 0 failed", "Result of the operation: no error", "TransferInFailed = 3", "Cleaned up with error = 0"]
