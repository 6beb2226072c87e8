# The start of every script in the deb and the rpm.
set -e
name=htcondor-log-exporter

# An image that is being built has no systemd to ask. A service that fails is no reason to leave a package half done.
tell_systemd() {
    if [ -d /run/systemd/system ]; then
        systemctl "$@" || echo "$name: systemctl $* failed; see journalctl -u $name" >&2
    fi
}

# A first install starts nothing: the port is open to all until it is set up, and a Prometheus server wants only the timer.
set_up() {
    systemd-sysusers $name.conf
    tell_systemd daemon-reload
    tell_systemd try-restart $name.service
}

shut_down() {
    tell_systemd stop $name.service 'htcondor-log-targets@*.timer' 'htcondor-log-targets@*.service'
    systemctl --quiet --no-reload disable $name.service htcondor-log-targets@.timer || true
}
