if [ "$1" = remove ]; then
    shut_down
fi
