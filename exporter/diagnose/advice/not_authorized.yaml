title: Not authorized
meaning: Two daemons connect, and the ALLOW and DENY settings of one turn the other down.
variants:
  by_server:
    when: the server denies the client
    steps:
      - - >-
          The PERMISSION DENIED line on {server} gives the identity that lacks {level}. Add it to ALLOW_{level} there,
          or take it out of the DENY setting, which wins.
        - >-
          On {server}, `grep -h 'PERMISSION DENIED' $(condor_config_val LOG)/*Log | tail` gives the client's identity
          and the level that it lacks. Add it to that level's ALLOW setting, or take it out of the DENY setting, which
          wins.
      - >-
        On {server}, `condor_config_val -dump '\bALLOW_' '\bDENY_'` shows those settings. An ADVERTISE level that has
        none goes by ALLOW_DAEMON, so change that one then. Run `condor_reconfig` afterwards.
      - - On {client}, as root, confirm with `condor_ping -verbose -address '{address}' {level}`.
        - >-
          On {client}, as root, `condor_ping -table -address '{address}' READ DAEMON ADVERTISE_MASTER ADVERTISE_SCHEDD
          ADVERTISE_STARTD` shows which of these it has.
        - >-
          On {client}, as root, `condor_ping -table -type COLLECTOR READ DAEMON ADVERTISE_MASTER ADVERTISE_SCHEDD
          ADVERTISE_STARTD` shows which of these the collector grants it.
  by_client:
    when: the client denies the server
    steps:
      - >-
        On {client}, `condor_config_val -dump ALLOW_CLIENT DENY_CLIENT` shows which servers it will talk to. The line in
        the evidence gives the identity of {server}.
      - >-
        If that server is the right one, add its identity to ALLOW_CLIENT on {client}, or take it out of DENY_CLIENT,
        which wins. Then run `condor_reconfig` there.
