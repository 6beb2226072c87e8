# Not earlier: until the end of an upgrade, the old version's files lie among the new.
set_up
