#!/bin/sh
# Enables and starts the service, and fails if it does not keep running.
set -eu
name=htcondor-log-exporter

if ! systemctl --quiet is-enabled $name || ! systemctl --quiet is-active $name; then
    systemctl enable --now $name
    echo "The service has changed."
fi
# systemd calls the service active before it has opened its port. After a failure it waits 5 s, so this sees one.
sleep 4
if ! systemctl --quiet is-active $name; then
    journalctl --no-pager --lines=10 --unit=$name
    exit 1
fi
