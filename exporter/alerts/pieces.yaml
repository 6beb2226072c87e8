# What template.yaml says more than once. Each is put in where that has ${name}, as one line. They are put
# in by the order of their names, so a piece can hold one whose name comes later.

# The hosts that count when hosts are compared.
voters: >-
  group by (pool, installation, host) (last_over_time(htcondor_log_host_has_vote[5m]) == 1 or host:htcondor_cut_off:seconds)

failing_workers: group by (pool, installation, worker) (last_over_time(htcondor_log_worker_failing{worker!="other"}[2m]))

down_since: last_over_time(htcondor_log_daemon_down_timestamp_seconds{ephemeral!="true"}[5m])

# A manager's last word was that its collector is down. If the machine is then switched off, its packets vanish, and the
# other hosts can take 25 minutes to notice. So that word holds for longer while its exporter is gone.
was_down: >-
  (last_over_time(manager:htcondor_collector:down[7m]) == 1
  or last_over_time(manager:htcondor_collector:down[30m]) == 1 and on (pool, instance) up == 0)

# A dead exporter leaves its last textfile behind.
frozen: on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[5m]) == 0

# Some host's probe has an answer.
answered: >-
  (htcondor_log_collector_probe_answered == 1
  unless on (pool, instance) changes(htcondor_log_exporter_textfile_timestamp_seconds[2m15s]) == 0)

# The longest update interval of a pool, if that is above the stock one.
slow_updates: max by (pool, installation) (htcondor_log_update_interval_seconds)

# A pool with slow updates whose hosts may not yet have tried the collector since it came back.
updates_due: last_over_time(pool:htcondor_slow_updates:due[1d]) + 120 > time()

auth_failure_times: timestamp(daemon:htcondor_auth_failures:increase)[1h:1m]

# The managers of a pool that has an outage, or has just had one.
manager_in_outage: >-
  (present_over_time(manager:htcondor_collector:down[14d])
  and on (pool, installation) present_over_time(pool:htcondor_outage:suspected[${hold_after_outage}]))

# In an annotation, $pool selects the alert's own pool.
own_pool: '{{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}'
of_pool: '{{ with $labels.pool }} of pool {{ . }}{{ end }}'

# The link goes to the setting, or else to the exporter that knows most.
status_link: >-
  {{ with "${status_url}" }}{{ . }}{{ with $labels.pool }}?pool={{ urlquery . }}{{ end }}{{ else -}}
  {{ $pool := printf "pool=%q,installation=%q" $labels.pool $labels.installation -}}
  {{ range $i, $each := printf "htcondor_log_manager_down_seconds{%s} or on () htcondor_log_collector_probe_success{%s}
  or on () htcondor_log_collector_cut_off_seconds{%s} or on () htcondor_log_negotiator_idle_seconds{%s}"
  $pool $pool $pool $pool | query | sortByLabel "instance" -}}
  {{ if not $i }}http://{{ $each.Labels.instance }}{{ if not (match ":[0-9]+$" $each.Labels.instance) }}:${status_port}{{ end }}/{{ end }}{{ else }}none{{ end }}{{ end }}

# This is for an `instance` that has no port. The Helm chart puts in its own.
status_port: "19618"
