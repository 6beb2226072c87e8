# Claims, as each of the three daemons sees them. A rule with no reason takes it from the connection's failure.

# The schedd. Its reports of a shadow's exit status repeat the ShadowLog, and have no rule.

- id: request-broke-off
  meaning: The request, or its answer, was lost on the way. From 7.8 "Failed to send REQUEST_CLAIM" follows.
  daemons: [schedd]
  starts:
    - "Response problem from startd"
    - "Couldn't encode request claim"
    - "Timed out requesting claim"
    - "timed out requesting claim"
  pattern: '(?:.*?(?:claim(?: to startd| from)?|startd on) (?P<peer>(?P<subject>\S+)(?: <[^>]*>)?))?'
  event: claim_failure
  labels: {stage: request, reason: network}
  group: request
  samples:
    - "Response problem from startd when requesting claim slot4@n07 <10.1.0.7:9618> for carol 88.2."
    - "Response problem from startd on <10.1.0.7:50100> (match <10.1.0.7:50100>#1600000000#3#...)."
    - "Timed out requesting claim slot4@n07 <10.1.0.7:9618> for carol after REQUEST_CLAIM_TIMEOUT=1800 seconds."
    - "timed out requesting claim from <10.1.0.7:50100>"

- id: request-answer-cut
  meaning: The startd's answer broke off in its list of what is left of the machine. HTCondor misspells the word.
  daemons: [schedd]
  starts: "Failed to read paritionable slot leftover"
  pattern: '(?:.*? claim (?P<peer>\S+(?: <[^>]*>)?))?'
  event: claim_failure
  labels: {stage: request, reason: network}
  samples: ["Failed to read paritionable slot leftover from startd - claim slot1@n07 <10.1.0.7:9618> for carol 88.2."]
  near_misses: ["Failed to read startd claim id from file /srv/log/.startd_claim_id"]

- id: request-answer-unknown
  meaning: The startd gave an answer that this schedd does not know.
  daemons: [schedd]
  starts: "Unknown reply from startd when requesting claim"
  pattern: '(?:.*? claim (?P<peer>\S+(?: <[^>]*>)?))?'
  event: claim_failure
  labels: {stage: request, reason: other}
  samples: ["Unknown reply from startd when requesting claim slot4@n07 <10.1.0.7:9618> for carol 88.2"]
  near_misses: ["Unknown reply from the negotiator"]

- id: request-not-sent
  meaning: The request failed. Its error stack says why.
  daemons: [schedd]
  starts: "Failed to send REQUEST_CLAIM"
  pattern: '(?:Failed to send REQUEST_CLAIM to (?P<peer>(?:startd |)(?P<subject>[^ ]*[^ :])(?: <[^>]*+>|))(?: [^:]*+|)(?::+ (?P<stack>.*)|:*$))?'
  event: claim_failure
  labels: {stage: request}
  group: request
  step: 2
  samples:
    - "Failed to send REQUEST_CLAIM to startd slot4@n07 <10.1.0.7:9618> for carol: SECMAN:2003:TCP connection to startd slot4@n07 <10.1.0.7:9618> for carol failed."
    - "Failed to send REQUEST_CLAIM to startd slot4@n07 <10.1.0.7:9618> for carol: CEDAR:6007:operation was canceled"

- id: request-not-sent-6.8
  meaning: How 6.8 says that the request failed.
  daemons: [schedd]
  starts: ["Failed to connect to startd", "Couldn't send "]
  pattern: "(?:Failed to connect|Couldn't send (?:REQUEST_CLAIM|ClaimId|job classad|eom)) to startd(?: at)? ?(?P<peer><[^>]*>)?"
  event: claim_failure
  labels: {stage: request, reason: network}
  samples:
    - "Failed to connect to startd <10.1.0.7:50100>"
    - "Couldn't send REQUEST_CLAIM to startd at <10.1.0.7:50100>"
    - "Couldn't send job classad to startd."

- id: request-not-accepted
  meaning: The startd said no. Some of these are normal in a busy pool.
  daemons: [schedd]
  starts: "Request was NOT accepted"
  pattern: '(?:.*? claim (?P<peer>\S+(?: <[^>]*>)?))?'
  event: claim_failure
  labels: {stage: request, reason: refused}
  samples: ["Request was NOT accepted for claim slot4@n07 <10.1.0.7:9618> for carol 88.2"]

- id: shadow-started
  meaning: The schedd holds a claim and starts a job on it.
  daemons: [schedd]
  starts: "Started shadow for job"
  pattern: 'Started shadow for job(?: (?P<subject>\d{1,10}\.\d{1,10}) on .* for (?P<owner>[^\s,]+), \(shadow pid)?'
  event: claim
  samples: ["Started shadow for job 88.2 on slot4@n07 <10.1.0.7:9618> for carol, (shadow pid = 5120)"]

# The startd. A refusal is up to four lines: two that say why, the refusal, and "claiming protocol failed".

- id: activation-check-failed
  meaning: The job no longer fits the slot. The analysis that follows is part of the same refusal.
  daemons: [startd]
  starts: ["Machine Requirements check ", "Job Requirements check failed"]
  pattern: '.* failed'
  event: claim_failure
  labels: {stage: activate, reason: refused}
  group: claim
  step: 0
  samples: ["Machine Requirements check failed!", "Machine Requirements check (state 1:Unavailable) failed!"]
  near_misses: ["Machine Requirements check passed"]

- id: slot-requirements-unmet
  meaning: Says why a request or an activation is refused. Only a request's refusal always has a line of its own.
  daemons: [startd]
  starts: ["Slot requirements not satisfied", "Slot Requirements not satisfied", "Machine requirements not satisfied"]
  event: claim_failure
  labels: {stage: activate, reason: refused}
  fields: {why: slot_policy}
  group: claim
  hold: true
  samples: ["Slot requirements not satisfied."]

- id: job-requirements-unmet
  meaning: The same for the job's side of the match.
  daemons: [startd]
  starts: ["Job requirements not satisfied", "Job Requirements not satisfied"]
  event: claim_failure
  labels: {stage: activate, reason: refused}
  fields: {why: job_requirements}
  group: claim
  step: 2
  hold: true
  samples: ["Job requirements not satisfied."]

- id: request-too-large
  meaning: What is left of the machine is too little for the job, or the slot's policy does not allow it.
  daemons: [startd]
  starts: "Partitionable slot can't be split"
  event: claim_failure
  labels: {stage: request, reason: refused}
  fields: {why: no_room}
  group: claim
  step: 3
  samples: ["Partitionable slot can't be split to allocate a dynamic slot large enough for the claim"]

- id: request-ruled-out
  meaning: The startd's policy does not allow the claim.
  daemons: [startd]
  starts:
    - "Refusing claim of pslot that's already claimed"
    - "Refusing to claim"
    - "Refusing request from schedd"
    - "Preempting claim doesn't have sufficient rank"
    - "State change: preempting claim refused"
  event: claim_failure
  labels: {stage: request, reason: refused}
  group: claim
  step: 3
  samples: ["Refusing to claim 3 dslots", "Refusing claim of pslot that's already claimed"]
  near_misses: ["Refusing claim of pslot with consumption policy"]

- id: request-refused
  meaning: The startd turned a request down. A line before it may have said why.
  daemons: [startd]
  starts:
    - "Request to claim resource refused"
    - "Request to create dslot resource refused"
    - "Refusing request to claim"
  event: claim_failure
  labels: {stage: request, reason: refused}
  group: claim
  step: 4
  samples: ["Request to claim resource refused.", "Refusing request to claim Resource"]

- id: request-ignored
  meaning: The slot is in no state to be claimed. The startd says no, and logs nothing else.
  daemons: [startd]
  starts: "Got REQUEST_CLAIM "
  pattern: '.*, ignoring'
  event: claim_failure
  labels: {stage: request, reason: refused}
  samples:
    - "Got REQUEST_CLAIM while in Preempting state, ignoring."
    - "Got REQUEST_CLAIM near end of draining, ignoring."
    - "Got REQUEST_CLAIM while shutting down, ignoring."
  near_misses: ["Got RELEASE_CLAIM while in Preempting state, ignoring."]

- id: request-answer-not-sent
  meaning: The schedd had gone before the startd's answer was written.
  daemons: [startd]
  starts:
    - "Failed to send cmd "
    - "Can't to send eom to schedd"
    - "Can't send claimed slot to schedd"
    - "Can't send partitionable slot leftovers to schedd"
  pattern: '.* to schedd'
  event: claim_failure
  labels: {stage: request, reason: network}
  group: claim
  step: 3
  samples: ["Failed to send cmd 1 to schedd as claim request reply.", "Can't send claimed slot to schedd."]
  near_misses: ["Will send partitionable slot leftovers to schedd"]

- id: request-incomplete
  meaning: The schedd's request broke off.
  daemons: [startd]
  starts: ["Can't receive ", "command_request_claim(): Can't read ClaimId", "Request claim socket closed prematurely"]
  pattern: "(?!Can't receive (?!classad from schedd|eom from schedd|schedd addr|alive interval|preempting claim))"
  event: claim_failure
  labels: {stage: request, reason: network}
  group: claim
  step: 3
  samples: ["Can't receive classad from schedd", "Can't receive schedd addr or alive interval"]

- id: request-for-unknown-claim
  meaning: The schedd came with a match that is no longer valid.
  daemons: [startd]
  starts: ["ClaimId from schedd (", "Error: can't find resource with ClaimId"]
  pattern: ".*(?:doesn't match|\\d \\(REQUEST_CLAIM\\))"
  event: claim_failure
  labels: {stage: request, reason: other}
  group: claim
  step: 3
  samples:
    - "ClaimId from schedd (<10.1.0.7:9618>#1600000000#3#...) doesn't match (<10.1.0.7:9618>#1600000000#4#...)"
    - "Error: can't find resource with ClaimId (<10.1.0.7:9618>#1600000000#3#...) for 442 (REQUEST_CLAIM)"
  near_misses:
    - "Error: can't find resource with ClaimId (<10.1.0.7:9618>#1600000000#3#...) -- perhaps this claim was already removed?"

- id: claiming-failed
  meaning: Ends a failed request.
  daemons: [startd]
  starts: ["State change: claiming protocol failed", "Claiming protocol failed"]
  event: claim_failure
  labels: {stage: request, reason: other}
  group: claim
  step: 5
  samples: ["State change: claiming protocol failed"]

- id: activation-incomplete
  meaning: The shadow's activation broke off. "Can't read ClaimId" names no command, but is most often this one.
  daemons: [startd]
  starts:
    - "Can't read ClaimId"
    - "command_activate_claim(): Can't read ClaimId"
    - "Can't receive request classad from shadow"
    - "Can't receive end_of_message() from shadow"
    - "Can't read starter type from"
    - "Incomplete ACTIVATE command"
    - "Can't send OK to shadow"
    - "Can't send eom to shadow"
  pattern: '(?:.*\. From (?P<peer>\S+))?'
  event: claim_failure
  labels: {stage: activate, reason: network}
  samples:
    - "Can't read ClaimId"
    - "Can't receive request classad from shadow."
    - "Incomplete ACTIVATE command. expected request ad. From 10.1.0.2"
    - "Can't send OK to shadow."

- id: activation-of-unknown-claim
  meaning: The shadow came with a claim that the startd no longer has.
  daemons: [startd]
  starts: "Error: can't find resource with ClaimId"
  pattern: '.*\d \(ACTIVATE_CLAIM\)'
  event: claim_failure
  labels: {stage: activate, reason: other}
  samples: ["Error: can't find resource with ClaimId (<10.1.0.7:9618>#1600000000#3#...) for 444 (ACTIVATE_CLAIM)"]
  near_misses: ["Error: can't find resource with ClaimId (<10.1.0.7:9618>#1600000000#3#...) for 403 (DEACTIVATE_CLAIM)"]

- id: activation-ignored
  meaning: The slot is in no state to start a job. The startd says no, and logs nothing else.
  daemons: [startd]
  starts: "Got ACTIVATE_CLAIM "
  pattern: '.*, ignoring'
  event: claim_failure
  labels: {stage: activate, reason: refused}
  samples:
    - "Got ACTIVATE_CLAIM while in Claimed/Busy state, ignoring."
    - "Got ACTIVATE_CLAIM while in Preempting state, ignoring."
    - "Got ACTIVATE_CLAIM while shutting down, ignoring."
  near_misses: ["Got DEACTIVATE_CLAIM while in Preempting state, ignoring."]

- id: activation-refused
  meaning: The startd will not start this job on the claim.
  daemons: [startd]
  starts:
    - "activate_claim refused"
    - "Got ACTIVATE_CLAIM while shutting down"
    - "got ACTIVATE while not in claimed state"
  event: claim_failure
  labels: {stage: activate, reason: refused}
  group: claim
  step: 3
  samples: ["activate_claim refused: Slot does not match job"]

- id: match-timed-out
  meaning: The negotiator made a match, but no schedd came for it. Often a firewall.
  daemons: [startd]
  starts: "State change: match timed out"
  event: claim_failure
  labels: {stage: match, reason: network}
  samples: ["State change: match timed out"]

- id: match-stale
  meaning: The negotiator announced a match for a claim that is no longer on offer.
  daemons: [startd]
  starts: "Invalid ClaimId from negotiator"
  event: claim_failure
  labels: {stage: match, reason: other}
  samples: ["Invalid ClaimId from negotiator (<10.1.0.7:9618>#1600000000#3#...)"]

- id: lease-expired
  meaning: The schedd was not heard from for a whole lease.
  daemons: [startd]
  starts: "State change: claim lease expired"
  event: claim_failure
  labels: {stage: lease, reason: network}
  samples: ["State change: claim lease expired (condor_schedd gone?), evicting claim"]

- id: shadow-given-up
  meaning: No shadow came back within the job's lease. The startd counts the claim, if that is lost too.
  daemons: [starter]
  starts: "No reconnect from shadow for "
  event: shadow_given_up
  samples: ["No reconnect from shadow for 2400 seconds, aborting job execution!"]

- id: lease-disowned
  meaning: The schedd answers, but has dropped the claim.
  daemons: [startd]
  starts: "State change: claim no longer recognized"
  event: claim_failure
  labels: {stage: lease, reason: other}
  samples: ["State change: claim no longer recognized by the schedd - removing claim"]

- id: claim-granted
  meaning: The startd accepted a claim.
  daemons: [startd]
  starts: "State change: claiming protocol successful"
  event: claim
  group: claim
  samples: ["State change: claiming protocol successful"]

# The shadow.

- id: activation-not-sent
  meaning: The activation, or its answer, was lost on the way.
  daemons: [shadow]
  contains: "DCStartd::activateClaim: Failed"
  pattern: '^(?:(?P<peer>\S+): )?DCStartd::activateClaim'
  event: claim_failure
  labels: {stage: activate}
  samples:
    - "slot4@n07.example.net: DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd"
    - "DCStartd::activateClaim: Failed to receive reply from <10.1.0.7:50100>"

- id: activation-accepted
  meaning: The job starts. A site or a glidein can give its slots any name, and the machine follows the last `@`.
  daemons: [shadow]
  starts: "Request to run on "
  pattern: 'Request to run on (?:(?!slot\d)[^\s<]*@)?(?P<peer>.*) was ACCEPTED'
  event: claim
  samples: ["Request to run on slot4@n07 <10.1.0.7:9618> was ACCEPTED"]

- id: activation-not-accepted
  meaning: The startd said no.
  daemons: [shadow]
  starts: "Request to run on "
  pattern: 'Request to run on (?:(?!slot\d)[^\s<]*@)?(?P<peer>.*) was REFUSED'
  event: claim_failure
  labels: {stage: activate, reason: refused}
  samples:
    - "Request to run on slot4@n07 <10.1.0.7:9618> was REFUSED"
    - "Request to run on slot4@n07 <10.1.0.7:9618> was REFUSED code=1032 Slot is busy"
    - "Request to run on <10.1.0.7:50100> was REFUSED"
  near_misses: ["Request to run on slot4@n07 <10.1.0.7:9618> was DELAYED (previous job still being vacated)"]

- id: activation-given-up
  meaning: The startd kept asking the shadow to try later, or gave an answer that makes no sense.
  daemons: [shadow]
  starts: ["activateClaim(): Too many retries", "Got unknown reply("]
  event: claim_failure
  labels: {stage: activate, reason: other}
  samples: ["activateClaim(): Too many retries, giving up.", "Got unknown reply(7) from request to run on slot4@n07 <10.1.0.7:9618>"]

- id: reconnect-too-late
  meaning: The execute machine was out of reach for the job's whole lease.
  daemons: [shadow]
  starts: "Reconnect FAILED: Job disconnected too long"
  event: claim_failure
  labels: {stage: reconnect, reason: network}
  samples: ["Reconnect FAILED: Job disconnected too long: JobLeaseDuration (1200 seconds) expired"]

- id: reconnected
  meaning: The shadow has reached its job again, and the run goes on.
  daemons: [shadow]
  starts: "Reconnect SUCCESS"
  event: run_resumed
  samples: ["Reconnect SUCCESS: connection re-established"]

- id: reconnect-failed
  meaning: The execute machine answers, but the job is gone.
  daemons: [shadow]
  starts: "Reconnect FAILED"
  event: claim_failure
  labels: {stage: reconnect, reason: other}
  samples: ["Reconnect FAILED: Job not found at execution machine"]
