"""The smallest series that raise each alert. Each trouble is a pool of its own, and begins at FAULT."""

FAULT, END, STEP = 300, 2280, 30
WORKERS = ("ep1", "ep2", "ep3")


def since(time):
    return max(0, time - FAULT)


def switch(before, after):
    return lambda time: before if time < FAULT else after


def per_minute(rate):
    return lambda time: since(time) * rate / 60


def once_in(seconds):
    return lambda time: 0 if time < FAULT else 1 + since(time) // seconds


def series(name, value, host="ep1", **labels):
    """`value` is a number or a function of the time."""
    if name != "up":
        name = f"htcondor_log_{name}"
    if not name.startswith(("up", "htcondor_log_exporter")):
        labels = {"host": host, "installation": "condor"} | labels
    return name, {"job": "htcondor-log", "instance": f"{host}:19618"} | labels, value


def hosts(collector_down=0, negotiator_off=0, no_cycle=0):
    """A manager, an access point and three workers."""
    return [
        series("manager_down_seconds", collector_down, "cm"),
        series("negotiator_idle_seconds", negotiator_off, "cm", reason="off"),
        series("negotiator_idle_seconds", no_cycle, "cm", reason="no_cycle"),
        *(series("host_has_vote", 1, host) for host in ("cm", "ap", *WORKERS)),
    ]


def failing(collector, *names):
    return [series("collector_failing_seconds", since, host, collector=collector) for host in names]


def cut_off(*names):
    return [*failing("cm", *names), *(series("collector_cut_off_seconds", since, n, evidence="logs") for n in names)]


def probe_fails(host):
    return [
        series("collector_probe_success", switch(1, 0), host, collector="cm"),
        series("collector_probe_answered", switch(1, 0), host, collector="cm"),
        series("collector_cut_off_seconds", since, host, evidence="probe"),
    ]


def claims(reason, failed, accepted):
    return [
        series("claim_failures_total", per_minute(failed), "ap", daemon="schedd", stage="request", reason=reason),
        series("claims_total", per_minute(accepted), "ap", daemon="schedd"),
    ]


def _silent(time):
    return since(time) if since(time) > 180 else None


def _gone_if_the_managers(one):
    name, labels, value = one
    return (name, labels, switch(value, None)) if labels["host"] == "cm" else one


_DENIED = series("auth_failures_total", once_in(300), daemon="startd")
TROUBLES = {
    "stopped": [
        *hosts(collector_down=lambda time: since(time + 1)),
        *cut_off("cm", "ap", *WORKERS),
        *probe_fails("ap"),
        *probe_fails("cm"),
    ],
    "powered_off": [
        *map(_gone_if_the_managers, hosts()),
        series("up", switch(1, 0), "cm"),
        *cut_off("ap", *WORKERS),
        *probe_fails("ap"),
    ],
    "frozen": [*hosts(), series("collector_unresponsive_seconds", since, "ap", evidence="probe")],
    "unanswered": [*hosts(), series("collector_unresponsive_seconds", since, "cm", evidence="negotiator")],
    "silent": [
        *hosts(lambda time: _silent(time) or 0),
        series("daemon_silent_seconds", _silent, "cm", daemon="collector"),
    ],
    "walled": [*hosts(), *cut_off(*WORKERS)],
    "thawed": [
        *hosts(),
        series(
            "collector_unresponsive_seconds", lambda time: since(time) * (time < FAULT + 300), "ap", evidence="probe"
        ),
        _DENIED,
    ],
    "restarted": [*hosts(), series("daemon_start_time_seconds", switch(0, FAULT), "cm", daemon="collector"), _DENIED],
    "rejected": [*hosts(), *(series("collector_rejected_seconds", since, host) for host in WORKERS)],
    "no_negotiator": hosts(negotiator_off=since),
    "no_cycle": hosts(no_cycle=since),
    "cut_off": [*hosts(), *cut_off("ep1")],
    "spare_lost": [*hosts(), *failing("cm2", "ap", *WORKERS)],
    "down": [series("daemon_failed", switch(0, 1), daemon="startd")],
    "crashing": [series("daemon_restarts_total", once_in(240), daemon="startd", reason="crash")],
    "hung": [series("daemon_restarts_total", switch(0, 1), daemon="startd", reason="hung")],
    "misconfigured": [series("daemon_misconfigured", switch(0, 1), daemon="startd")],
    "claims": claims("timeout", failed=2, accepted=2),
    "refusals": claims("refused", failed=9, accepted=1),
    "negotiation": [series("negotiation_failures_total", per_minute(1), "cm", daemon="negotiator", reason="schedd")],
    "slow": [series("negotiation_cycle_duration_seconds", switch(5, 900), "cm", daemon="negotiator")],
    "black_hole": [series("worker_failing", switch(None, 1), "ap", worker="ep1.example.org")],
    "waiting": [series("jobs_waiting_seconds", since, "ap", reason="no_slot")],
    "torn": [series("job_queue_errors_total", switch(0, 1), "ap", daemon="schedd")],
    "no_schedd": [*hosts(), series("daemon_down_timestamp_seconds", switch(0, FAULT), "ap", daemon="schedd")],
    "held": [
        series("job_failures_total", per_minute(1), "ap", daemon="schedd", reason="held"),
        series("claims_total", per_minute(2), "ap", daemon="shadow"),
    ],
    "denied": [_DENIED],
    "shared_port": [series("shared_port_failures_total", per_minute(1), daemon="shared_port")],
    "sockets": [series("socket_errors_total", per_minute(20), daemon="startd")],
    "disk": [series("host_errors_total", switch(0, 1), daemon="startd", reason="disk")],
    "unscraped": [series("up", switch(1, 0))],
    "untargeted": [series("host_has_vote", switch(1, None))],
    "other_job": [series("up", switch(1, 0), job="batch")],
    "behind": [series("exporter_behind_bytes", switch(0, 100 << 20))],
}


def input_series(pools):
    """In the form of promtool's tests."""
    for pool in pools:
        for name, labels, value in TROUBLES[pool]:
            selector = ",".join(f'{label}="{text}"' for label, text in (labels | {"pool": pool}).items())
            samples = (value(time) if callable(value) else value for time in range(0, END + 1, STEP))
            yield {
                "series": f"{name}{{{selector}}}",
                "values": " ".join("stale" if each is None else f"{each:.3f}" for each in samples),
            }
