#!/bin/sh
# Checks the configuration that is given in base64, puts it in place, and tells a running service.
set -eu
name=htcondor-log-exporter
settings=/etc/$name/config.yaml

# Beside the old file, since the paths in it are relative to its folder.
new=$settings.new
trap 'rm -f $new' EXIT
echo "$1" | base64 --decode >$new
chmod 644 $new
if [ -e $settings ] && [ "$(cat $new)" = "$(cat $settings)" ]; then
    exit
fi
/usr/bin/$name check --config-only --config $new

action=try-restart
if grep -qsxF "$(grep '^# Digest' $new)" $settings; then
    action=try-reload-or-restart
fi
mv $new $settings
systemctl $action $name
echo "The configuration has changed."
