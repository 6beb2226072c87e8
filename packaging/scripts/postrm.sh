case $1 in
remove) tell_systemd daemon-reload ;;
purge) rm -rf "/var/lib/${name:?}" "/var/cache/${name:?}" ;;
esac
# No package of Debian's owns /opt, so dpkg takes it away with its last content.
[ -d /opt ] || mkdir -m 755 /opt
