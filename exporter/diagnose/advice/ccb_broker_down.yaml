title: No answer from the connection broker
meaning: >-
  Workers behind NAT are reached through a broker (CCB). While it is down they stay in `condor_status`, but cannot be
  claimed.
unnamed: {host: the broker's host, peer: a worker behind it}
steps:
  - >-
    On {host}, start the broker with `condor_on`, unless `condor_who -quick` shows that it runs. It is a collector, often
    under another name in `condor_config_val DAEMON_LIST`.
  - On {peer}, `condor_config_val -v CCB_ADDRESS` shows which broker it uses. It registers again within a minute.
  - To ride out the loss of one, list two brokers in CCB_ADDRESS.
