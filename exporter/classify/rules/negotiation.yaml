# The negotiator meets each schedd twice in a cycle: to prefetch, then to negotiate. Both log the same failure lines,
# so such a line is held until the next one says which it was. Only the second skips the submitter.

- id: cycle-aborted
  meaning: Without ads from the collector, nothing is matched in this cycle.
  daemons: [negotiator]
  starts: "Aborting negotiation cycle"
  event: negotiation_failure
  labels: {reason: collector}
  samples: ["Aborting negotiation cycle"]

- id: schedd-failed
  meaning: The talk with a schedd failed.
  daemons: [negotiator]
  starts:
    - "Failed to connect to "
    - "Failed to send NEGOTIATE"
    - "Failed to send scheddName/eom"
    - "Failed to send submitterName/eom"
    - "Failed to send negotiation header"
    - "Failed to send SEND_JOB_INFO"
    - "Failed to send SEND_RESOURCE_REQUEST_LIST"
    - "Failed to get reply from schedd"
    - "Could not send PERMISSION"
    - "Could not send END_NEGOTIATE"
    - "Could not send rejection"
  pattern: '(?!Failed to connect to (?!(?:\S+ ?\()?<))(?:[^<]*(?P<peer><[^>]*>))?'
  event: negotiation_failure
  labels: {reason: schedd}
  group: submitter
  hold: true
  samples:
    - "Failed to connect to carol@example.net (<10.1.0.2:9618?alias=submit.example.net>)"
    - "Failed to send NEGOTIATE to <10.1.0.2:50200>"
    - "Failed to get reply from schedd"
  near_misses: ["Could not send MATCH_INFO/claim id to slot4@n07", "Failed to connect to schedd <10.1.0.2:9618>"]

- id: prefetch-failed
  meaning: The failure before this was in the prefetch round. The submitter still gets its turn.
  daemons: [negotiator]
  starts: ["Failed to prefetch resource request lists", "Error when prefetching from", "Timeout when prefetching from"]
  event: retract
  group: submitter
  step: 2
  samples: ["Failed to prefetch resource request lists for carol@example.net(<10.1.0.2:9618>)."]

- id: prefetch-unanswered
  meaning: A schedd had not answered when the prefetch round ended. The submitter still gets its turn.
  daemons: [negotiator]
  starts: "At end of the prefetch cycle, still waiting"
  pattern: '.*? from (?P<peer>[^;]+)'
  event: peer_failure
  fields: {in_prefetch: true}
  samples: ["At end of the prefetch cycle, still waiting on response from <10.1.0.2:9618>; giving up and invalidating socket."]
  near_misses: ["Prefetch summary: 2 attempted, 2 successful."]

- id: submitter-skipped
  meaning: This submitter's jobs are not matched in this cycle.
  daemons: [negotiator]
  starts: ["Error: Ignoring submitter for this cycle", "Error: Ignoring schedd for this cycle"]
  event: negotiation_failure
  labels: {reason: schedd}
  group: submitter
  step: 2
  samples: ["Error: Ignoring submitter for this cycle"]

- id: negotiator-unknown
  meaning: The schedd hung up on a negotiator that it does not know. That negotiator counts the failure.
  daemons: [schedd]
  starts: "Unknown negotiator"
  pattern: '(?:Unknown negotiator \(?(?:(?:name=.*?, ?)?host=)?(?P<peer>[^\s)]+?)(?:,? ?(?:pool|tag)=.*?)?\)?\. )?'
  event: unknown_negotiator
  samples:
    - "Unknown negotiator (10.9.0.1).  Aborting negotiation."
    - "Unknown negotiator (host=10.9.0.1,tag=far.example.net).  Aborting negotiation."
    # HTCondor itself leaves out the separator before `pool=`.
    - "Unknown negotiator (name=far.example.net, host=10.9.0.1pool=far.example.net).  Aborting negotiation."
