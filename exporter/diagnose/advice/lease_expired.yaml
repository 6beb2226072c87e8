title: Claim leases expired
meaning: A schedd and a startd lost touch for a whole lease, so the claim ended and its job starts again.
steps:
  - Check that both ends run, with `condor_status -schedd` and `condor_status -compact`.
  - >-
    Look for a network break, or for a firewall or NAT that drops idle connections. For the latter, set
    TCP_KEEPALIVE_INTERVAL below its time-out.
  - To ride out longer breaks, raise JOB_DEFAULT_LEASE_DURATION on the access point, and run `condor_reconfig`.
