case $1 in
abort-install) restore_settings ;;
remove)
    # In case it was unpacked and never configured.
    restore_settings
    tell_systemd daemon-reload
    ;;
purge) rm -rf "/var/lib/${name:?}" "/var/cache/${name:?}" /etc/$name/$name.service.replaced ;;
esac
# No package of Debian's owns /opt, so dpkg takes it away with its last content.
[ -d /opt ] || mkdir -m 755 /opt
