if [ "$1" = configure ]; then
    restore_settings
    set_up
fi
