# Routing for the alerts of deploy/prometheus/rules.yml. docs/alerting.md explains it.
# Replace the webhooks with your own pager, ticket system and dead man's switch: as shipped, they reach nobody.
route:
  receiver: tickets
  # Never by host, so that a fault on a hundred hosts is one notification.
  group_by: [alertname, pool, installation]
  group_wait: 1m
  group_interval: 15m
  repeat_interval: 12h
  routes:
    # It always fires, so it comes first and reaches no person, whatever its severity.
    - matchers: [alertname="HTCondorWatchdog"]
      receiver: watchdog
      group_wait: 5s
      group_interval: 30s
      repeat_interval: 1m
    # The rules have done the waiting.
    - matchers: [severity="critical"]
      receiver: pager
      group_wait: 5s
      group_interval: 30s
      repeat_interval: 4h
    # Each host finds these out at its own next update, so the last comes 5 minutes after the first.
    - matchers: [alertname=~"HTCondorHostCannotReachCollector|HTCondorAuthFailing"]
      group_wait: 6m

receivers:
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/pager
        send_resolved: true
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/tickets
        send_resolved: false
  # A notice that the alert has ended would count as a sign of life.
  - name: watchdog
    webhook_configs:
      - url: http://127.0.0.1:5001/watchdog
        send_resolved: false

# `pool` may be absent on both sides, which counts as equal: targets without it are one pool.
inhibit_rules:
  - source_matchers: [alertname="HTCondorCollectorDown"]
    target_matchers:
      - alertname=~"HTCondor(PoolStopped|HostCannotReachCollector|CollectorRedundancyLost|ClaimsFailing|NegotiationFailing|AuthFailing|SocketErrorsHigh|SharedPortStalled)"
    equal: [pool, installation]
  # A startd that crashes during the outage is news; the collector is not.
  - source_matchers: [alertname="HTCondorCollectorDown"]
    target_matchers:
      - alertname=~"HTCondorDaemon(Down|CrashLooping|Hung)"
      - daemon="collector"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorPoolStopped", reason="rejected"]
    target_matchers:
      - alertname=~"HTCondor(AuthFailing|ClaimsFailing|NegotiationFailing)"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorPoolStopped", reason="no_matchmaking"]
    target_matchers:
      - alertname=~"HTCondor(Daemon(Down|CrashLooping|Hung)|NegotiationSlow)"
      - daemon="negotiator"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorPoolStopped", reason="no_schedd"]
    target_matchers:
      - alertname=~"HTCondorDaemon(Down|CrashLooping|Hung)"
      - daemon="schedd"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorPoolStopped", reason="no_workers"]
    target_matchers:
      - alertname=~"HTCondorDaemon(Down|CrashLooping|Hung)"
      - daemon="startd"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorPoolStopped"]
    target_matchers:
      - alertname=~"HTCondor(JobsNotStarting|ClaimsFailing)"
    equal: [pool, installation]
  - source_matchers: [alertname="HTCondorHostCannotReachCollector"]
    target_matchers:
      - alertname=~"HTCondor(ClaimsFailing|NegotiationFailing|SocketErrorsHigh)"
    equal: [pool, installation, host]
  # Between two crashes the daemon is down, for longer each time.
  - source_matchers: [alertname="HTCondorDaemonCrashLooping"]
    target_matchers: [alertname="HTCondorDaemonDown"]
    equal: [pool, installation, host, daemon]
