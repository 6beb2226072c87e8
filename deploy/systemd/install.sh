#!/bin/sh
# Install or upgrade the exporter from this checkout, and run it as a systemd service. Keeps configuration and state.
set -eu
umask 022

name=htcondor-log-exporter
prefix=/opt/$name
drop_in=/etc/systemd/system/$name.service.d/textfile.conf
here=$(cd "$(dirname "$0")" && pwd)

fail() {
    echo "install.sh: $1" >&2
    exit "${2:-1}"
}

usage="usage: [PYTHON=PROGRAM] install.sh [--textfile NODE_EXPORTERS_TEXTFILE_FOLDER]"
case "$# ${1:-}" in
"0 ") textfile_folder= ;;
"2 --textfile")
    textfile_folder=$2
    [ -d "$2" ] || fail "$2 is not a folder; give node_exporter's --collector.textfile.directory" 2
    ;;
"1 --help" | "1 -h") echo "$usage" && exit ;;
*) fail "$usage" 2 ;;
esac
[ "$(id -u)" = 0 ] || fail "this needs root; run it with sudo"
[ -d /run/systemd/system ] || fail "systemd is not running here; docs/deploy.md has other ways"
[ ! -d $prefix/python ] || fail "$prefix belongs to the deb or the rpm; upgrade that, or remove it first"

# Tried as the service's user, who cannot run a Python that lies in somebody's home folder.
install -D -m 644 "$here/sysusers.conf" "/etc/sysusers.d/$name.conf"
systemd-sysusers "/etc/sysusers.d/$name.conf"
python=
for candidate in ${PYTHON:-python3 /usr/bin/python3 python3.14 python3.13 python3.12 python3.11}; do
    if runuser -u $name -- "$candidate" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$(runuser -u $name -- "$candidate" -I -c 'import sys; print(sys.executable)')
        break
    fi
done
[ -n "$python" ] || fail "found no Python 3.11 or later, with venv, that every user may run; install python3-venv (Debian, Ubuntu) or python3.12 (Enterprise Linux), or set PYTHON"

# Built from a copy, so that root leaves no files in the checkout.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$here/../.." && cp -R pyproject.toml constraints.txt README.md LICENSE exporter "$work")
"$python" -m venv "$work/builder"
"$work/builder/bin/python" -m pip wheel --quiet --constraint "$work/constraints.txt" --wheel-dir "$work/wheels" "$work"

# All is fetched and built by now, so a failed download has left the old version as it was.
"$python" -m venv --clear "$prefix"
"$prefix/bin/python" -m pip install --quiet --no-index "$work"/wheels/*.whl
ln -sf "$prefix/bin/$name" /usr/local/bin/

[ -e "/etc/$name/config.yaml" ] || install -D -m 644 "$here/../config.yaml" "/etc/$name/config.yaml"
install -m 644 "$here/$name.service" /etc/systemd/system/
if [ -n "$textfile_folder" ]; then
    install -D -m 644 "$here/textfile.conf" "$drop_in"
    ln -sf "/var/cache/$name/htcondor_log.prom" "$textfile_folder/"
fi
systemctl daemon-reload
systemctl enable --quiet $name
systemctl restart $name

# A wrong configuration or a port in use ends it at once.
sleep 3
if ! systemctl is-active --quiet $name; then
    journalctl --unit $name --lines 5 --output cat --no-pager >&2
    fail "the service does not stay up; see journalctl -u $name"
fi
echo "$("$prefix/bin/$name" --version) is running; its settings are in /etc/$name/config.yaml"
