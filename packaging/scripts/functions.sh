# The start of every script in the deb and the rpm.
set -e
name=htcondor-log-exporter
prefix=/opt/$name
settings=/etc/$name/config.yaml

# An image that is being built has no systemd to ask. A service that fails is no reason to leave a package half done.
tell_systemd() {
    if [ -d /run/systemd/system ]; then
        systemctl "$@" || echo "$name: systemctl $* failed; see journalctl -u $name" >&2
    fi
}

# A first install starts nothing: the port is open to all until it is set up, and a Prometheus server wants only the timer.
set_up() {
    systemd-sysusers $name.conf
    if [ -e $prefix/pyvenv.cfg ]; then
        retire_installers_unit
    fi
    tell_systemd daemon-reload
    tell_systemd try-restart $name.service
    # Only after the restart, since the old process needs its files to save its counters.
    if [ -e $prefix/pyvenv.cfg ]; then
        remove_installers_venv
    fi
}

# The unit that install.sh put into /etc would hide the package's for ever. Drop-ins stay, and go on working.
retire_installers_unit() {
    unit=/etc/systemd/system/$name.service
    if [ -f $unit ] && [ ! -L $unit ]; then
        enabled=$(systemctl is-enabled $name.service) || true
        mv $unit /etc/$name/$name.service.replaced
        echo "$name: the package's unit replaces that of install.sh, which is kept as /etc/$name/$name.service.replaced"
        if [ "$enabled" = enabled ]; then
            systemctl --quiet --no-reload reenable $name.service
        fi
    fi
    rm -f /etc/sysusers.d/$name.conf
}

remove_installers_venv() {
    for file in "$prefix"/bin/*; do
        [ "$file" = $prefix/bin/$name ] || rm -rf "$file"
    done
    rm -rf "${prefix:?}/lib" "${prefix:?}/lib64" $prefix/include $prefix/.gitignore $prefix/pyvenv.cfg
}

shut_down() {
    tell_systemd stop $name.service 'htcondor-log-targets@*.timer' 'htcondor-log-targets@*.service'
    systemctl --quiet --no-reload disable $name.service htcondor-log-targets@.timer || true
    # The link of install.sh was left until now, for scripts that name it.
    if [ "$(readlink /usr/local/bin/$name)" = $prefix/bin/$name ]; then
        rm /usr/local/bin/$name
    fi
}

# dpkg asks what to do about settings that it did not install itself. So they step aside while it installs its own.
hide_settings() {
    if [ -e $settings ]; then
        mv $settings $settings.kept
    fi
}

restore_settings() {
    if [ -e $settings.kept ]; then
        mv $settings.kept $settings
    fi
}
