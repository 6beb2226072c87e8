title: A job's start timed out
meaning: A claim was granted, but the shadow and the startd lost each other while starting the job.
unnamed: {host: the access point, peer: the worker}
steps:
  - >-
    Mend slow name look-ups between {host} and {peer}: time them forward and reverse, on both. The other usual cause is
    an authentication method that hangs; take it out of SEC_DEFAULT_AUTHENTICATION_METHODS.
  - >-
    If it is neither, set `SHADOW_DEBUG = D_FULLDEBUG D_SECURITY D_HOSTNAME` on {host}, run `condor_reconfig`, and see
    where the next job's ShadowLog pauses.
  - Check the load on {host}, and any firewall or virus scanner that inspects the connection.
  - The jobs go back to idle and are tried again. On {host}, `condor_q -allusers -af:j NumShadowStarts` shows how often.
