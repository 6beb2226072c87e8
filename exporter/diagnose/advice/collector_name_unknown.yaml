title: Collector name unknown
meaning: A collector's name does not resolve, or none is configured, so no update is sent.
steps:
  - On {host}, find the name with `condor_config_val -v COLLECTOR_HOST CONDOR_HOST FLOCK_TO`.
  - - Test it there with `getent hosts {peer}` (Windows has `nslookup`). Correct the name or the DNS record.
    - Set CONDOR_HOST to the manager's name, and test it with `getent hosts $(condor_config_val CONDOR_HOST)`.
  - Then run `condor_reconfig`.
