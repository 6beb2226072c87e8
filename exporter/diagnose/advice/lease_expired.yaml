title: Claim leases expired
meaning: A schedd and a startd lost touch for a whole lease, so the claim ended and its job starts again.
steps:
  - Start the end that `condor_status -schedd` or `condor_status -compact` no longer lists, if there is one.
  - >-
    Look for a network break, or for a firewall or NAT that drops idle connections. For the latter, set
    TCP_KEEPALIVE_INTERVAL below its time-out.
  - To ride out longer breaks, raise JOB_DEFAULT_LEASE_DURATION on the access point, and run `condor_reconfig`.
