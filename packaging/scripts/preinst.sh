# With a version, the settings are those that an earlier package left, and dpkg knows them.
if [ "$1" = install ] && [ -z "${2:-}" ]; then
    hide_settings
fi
