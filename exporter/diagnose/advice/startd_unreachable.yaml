title: Worker out of reach
meaning: >-
  The schedd cannot connect to a matched worker, so jobs stay idle. Open the worker's TCP port 9618, or behind NAT set
  CCB_ADDRESS.
unnamed: {host: the worker, peer: the access point}
steps:
  - >-
    On {host}, open TCP port 9618 to the access points. Behind NAT, set `CCB_ADDRESS = $(COLLECTOR_HOST)` instead, or if
    the address is wrong, NETWORK_INTERFACE; a new setting needs `condor_restart`.
  - On {host}, `condor_who -quick` shows whether the startd runs.
  - - On {peer}, as root, try `condor_ping -address '{address}' DAEMON`.
    - On {peer}, as root, try `condor_ping -type STARTD -name {host} DAEMON`.
  - - See which address it advertises now with `condor_status -af Name MyAddress | grep -F {host}`.
    - See which addresses the workers advertise with `condor_status -af Name MyAddress`.
