"""How to collect a pool's logs while its collector is down."""

STEPS = (
    "If exporters run on the hosts, ask them, and copy nothing: `htcondor-log-exporter diagnose http://HOST:19618 ...` "
    "names each, and `htcondor-log-exporter diagnose --prometheus URL` finds them.",
    "Otherwise, since HTCondor's own tools find hosts through the collector, copy the logs yourself: the "
    "manager's, an access point's and one worker's. `condor_config_val LOG` names the folder on each.",
    "For each host: `rsync -a --include='*Log*' --exclude='*' HOST:/var/log/condor/ pool/HOST/`. On Windows, "
    "copy the `*Log*` files of `C:\\condor\\log`.",
    "Run `htcondor-log-exporter diagnose pool`. The logs can hold secrets, which its report cuts, so "
    "share the report: add `--format html > report.html`.",
)
