"""Values of `alerts` that the command and the Helm chart must treat alike."""

from exporter.alerts.render import defaults
from exporter.durations import whole_seconds

ALERTS = [key for key in defaults() if key.startswith("HTCondor")]
ALL_OFF = {name: {"enabled": False} for name in ALERTS}
# Each has the words that the command's message must hold.
MISTAKES = [
    ({"colector_down_after": "5m"}, "did you mean 'collector_down_after'?"),
    ({"HTCondorDeamonDown": {"for": "5m"}}, "did you mean 'HTCondorDaemonDown'?"),
    ({"HTCondorJobsFailing": {"failure": 3}}, "did you mean 'failures'?"),
    ({"HTCondorCollectorDown": {"collector_down_after": "5m"}}, "belongs directly under 'alerts'"),
    ({"for": "5m"}, "belongs under the name of an alert"),
    ({"HTCondorWatchdog": True}, "must be a mapping"),
    ({"HTCondorWatchdog": {"enabled": "maybe"}}, "must be true or false"),
    ({"collector_down_after": 59}, "write 1m or more"),
    ({"HTCondorAuthFailing": {"window": "30s"}}, "write 1m or more"),
    ({"collector_down_after": "45s3m"}, "is not a time span"),
    ({"collector_down_after": "3m45"}, "is not a time span"),
    ({"collector_down_after": "1.5h"}, "is not a time span"),
    ({"collector_down_after": "\N{ARABIC-INDIC DIGIT FIVE}m"}, "is not a time span"),
    ({"collector_frozen_after": 0}, "is not a time span"),
    ({"HTCondorDaemonDown": {"for": -5}}, "is not a time span"),
    ({"HTCondorDaemonDown": {"for": ""}}, "has no value"),
    ({"HTCondorDaemonDown": {"for": "999999999d"}}, "at most 30d"),
    ({"majority": 1}, "a share under 1"),
    ({"HTCondorJobsFailing": {"share": 80}}, "is not a share"),
    ({"HTCondorJobsFailing": {"share": "0,8"}}, "is not a share"),
    ({"HTCondorJobsFailing": {"failures": 2.5}}, "whole number"),
    ({"HTCondorJobsFailing": {"failures": 0}}, "whole number"),
    ({"HTCondorJobsFailing": {"severity": "critcal"}}, "did you mean 'critical'?"),
    ({"HTCondorJobsFailing": {"severity": "Critical"}}, "did you mean 'critical'?"),
    ({"HTCondorJobsFailing": {"severity": "very bad"}}, "write one word"),
    ({"labels": ["team"]}, "must be a mapping"),
    ({"labels": {"my-team": "a"}}, "cannot name a label"),
    ({"labels": {"__name__": "a"}}, "cannot name a label"),
    ({"labels": {"severity": "info"}}, "a key of its own"),
    ({"HTCondorJobsFailing": {"labels": {"host": "a"}}}, "tells one alert from another"),
    ({"labels": {"team": "{{ broken"}}, "cannot be a label"),
    ({"labels": {"team": "two\nlines"}}, "cannot be a label"),
    ({"job": 'a"} or up{a="'}, "job_name"),
    ({"status_url": "cm.example.org:19618"}, "write http://"),
    ({"status_url": 'http://cm/"}}'}, "write http://"),
    ({"status_url": "http://me:secret@cm/"}, "no password"),
    ({"runbook_base_url": "https://example.org/a #b"}, "write http://"),
]


def everything_changed(is_on):
    """Each key has a value of its own, in one of the spellings that are allowed."""
    numbers = iter(range(1, 1000))
    texts = {"job": "site/condor logs", "runbook_base_url": "https://example.org/~a/b%20c"}
    texts["status_url"] = "http://[2001:db8::1]:19618/"

    def other(key, default):
        n = next(numbers)
        if key == "labels":
            return {"team": f'Zoë\'s "<{n}>" \\ $x: #1 \N{PAGER}', f"label_{n}": "010"}
        if isinstance(default, dict):
            return {each: other(each, value) for each, value in default.items()} | {"enabled": is_on(key)}
        if isinstance(default, int | float):
            return n / 1000 if isinstance(default, float) else 1_000_000 + n
        if key in texts or key == "severity":
            return texts.get(key, f"level{n}")
        return (whole_seconds(default) + 60 + n, f"{60 + n}s", f"1h {n}m5s", f"0{n} m")[n % 4]

    return {key: other(key, default) for key, default in defaults().items()}
