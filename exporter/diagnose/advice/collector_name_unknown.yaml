title: Collector name unknown
meaning: A collector's name does not resolve, or none is configured, so no update is sent.
steps:
  - On {host}, correct the collector's name where `condor_config_val -v COLLECTOR_HOST CONDOR_HOST FLOCK_TO` shows it.
  - - If the name is right, mend its DNS record. Test it there with `getent hosts {peer}` (Windows has `nslookup`).
    - CONDOR_HOST must be the manager's name. Test it with `getent hosts $(condor_config_val CONDOR_HOST)`.
  - Then run `condor_reconfig`.
