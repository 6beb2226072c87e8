title: Cut off from the collector
meaning: >-
  The collector answers others, but not these hosts, which drop out of the pool after 15 minutes. Suspect firewalls and
  routes for TCP port 9618.
unnamed: {peer: the manager}
steps:
  - >-
    Open TCP port 9618 in the firewalls and routes between {host} and {peer}. Then `condor_reconfig` on {host} makes its
    daemons report at once.
  - If they are open, check on {host} that `condor_config_val -v COLLECTOR_HOST` names the right manager.
  - >-
    Try `condor_status -collector -debug` there. Refused means a rejecting firewall or a wrong address; a time-out means
    dropped packets or no route.
