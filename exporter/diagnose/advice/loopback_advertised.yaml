title: Loopback address advertised
meaning: A startd advertises a 127.x address, so schedds cannot claim it. A new address takes a restart.
unnamed: {host: each of them}
steps:
  - >-
    On {host}, set NETWORK_INTERFACE to its real address, and see that /etc/hosts does not give its name a 127.x
    address. If HTCondor starts before the network is up, make its service wait for the network.
  - Then run `condor_restart` there; a reconfiguration does not change the address.
  - List all such workers with `condor_status -af Machine MyAddress | grep '<127\.'`.
