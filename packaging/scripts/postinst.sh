if [ "$1" = configure ]; then
    set_up
fi
