if [ "$1" = 0 ]; then
    tell_systemd daemon-reload
fi
