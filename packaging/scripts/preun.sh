if [ "$1" = 0 ]; then
    shut_down
fi
