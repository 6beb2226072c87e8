title: A job's start timed out
meaning: A claim was granted, but the shadow and the startd lost each other while starting the job.
unnamed: {host: the access point, peer: the worker}
steps:
  - >-
    On {host}, set `SHADOW_DEBUG = D_FULLDEBUG D_SECURITY D_HOSTNAME`, run `condor_reconfig`, and see where the next
    job's ShadowLog pauses.
  - >-
    Time the name look-ups between {host} and {peer}, forward and reverse, on both. Slow DNS and an authentication
    method that hangs (see SEC_DEFAULT_AUTHENTICATION_METHODS) are the usual causes.
  - Check the load on {host}, and any firewall or virus scanner that inspects the connection.
  - The jobs go back to idle and are tried again. On {host}, `condor_q -allusers -af:j NumShadowStarts` shows how often.
