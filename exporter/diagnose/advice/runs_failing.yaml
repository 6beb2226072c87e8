title: Runs fail, and nothing shows whose fault it is
meaning: >-
  A worker fails jobs that have not run on any other. The jobs may be broken, or the worker. Do not drain it before one
  of those jobs has run well elsewhere.
unnamed: {host: the access point, peer: that worker}
steps:
  - - >-
      On {host}, `condor_history {cluster} -limit 5 -af:j Owner ExitCode ExitSignal Err` shows whose the jobs are, and
      their error files.
    - >-
      On {host}, `condor_history -limit 50 -af:j Owner LastRemoteHost ExitCode Err` shows whose the jobs are, and their
      error files.
  - - >-
      Have the owner submit one of them again with `requirements = Machine != "{peer}"`. If it fails there too, the
      jobs are broken. If it runs well, {peer} is at fault.
    - Have the owner submit one of them again for another worker. If it fails there too, the jobs are broken.
