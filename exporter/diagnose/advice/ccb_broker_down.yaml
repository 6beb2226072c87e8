title: No answer from the connection broker
meaning: >-
  Workers behind NAT are reached through a broker (CCB). While it is down they stay in `condor_status`, but cannot be
  claimed.
unnamed: {host: the broker's host, peer: a worker behind it}
steps:
  - >-
    On {host}, `condor_who -quick` shows whether the broker runs. It is a collector, often under another name in
    `condor_config_val DAEMON_LIST`. `condor_on` starts it.
  - On {peer}, `condor_config_val -v CCB_ADDRESS` shows which broker it uses. It registers again within a minute.
  - To ride out the loss of one, list two brokers in CCB_ADDRESS.
