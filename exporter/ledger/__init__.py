"""Events to counts and states. All of it is plain data, advanced by times that are passed in."""
