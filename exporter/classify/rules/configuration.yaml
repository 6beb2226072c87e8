# Settings that a daemon cannot use. A fatal error over one is sorted in parse/fatalerrors.py, and needs no rule here.

- id: expression-invalid
  meaning: A policy expression does not parse, and the daemon runs on without it.
  starts: ["Invalid expression ", "Error parsing ", "ERROR: Failed to parse ", "Failed to parse "]
  pattern: '(?:ERROR: )?(?:Invalid expression (?!for )(?=\w+:)|(?:Error parsing|Failed to parse) (?=[A-Z][A-Z_]{3,}(?: expres| =| in config)))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - "Invalid expression PREEMPT: '(Activity == '"
    - "Failed to parse SYSTEM_ON_VACATE_COOL_DOWN expression, ignoring it."
    - 'ERROR: Failed to parse DAEMON_SHUTDOWN expression "1 +"'
  near_misses: ["Failed to parse ClassAd expression: 'x ='", "Error parsing Requirements expression: 1 +"]

- id: value-invalid
  meaning: A log's size is no number.
  starts: "Invalid config"
  pattern: 'Invalid config(?:uration for|[!.])? (?P<setting>\w+)'
  event: misconfigured
  also: true
  samples: ["Invalid config! MAX_PROCD_LOG = big: must be an integer literal and may be followed by a units value"]

- id: daemon-unknown
  meaning: DAEMON_LIST names a daemon for which no setting gives a binary. The master says so, and then gives up.
  daemons: [master]
  contains: " is in the DAEMON_LIST parameter, but"
  event: misconfigured
  fields: {setting: DAEMON_LIST}
  also: true
  samples: ["SHEDD is in the DAEMON_LIST parameter, but there is no executable path for it defined in the config files!"]

- id: setting-unusable
  meaning: The daemon cannot use some other setting. A syntax error in a file goes only to stderr.
  starts: ["Configuration Error", "HAD CONFIGURATION ERROR", "HAD configuration error", "Replication configuration error"]
  pattern: '(?:(?:HAD|Replication) [^:]*:.*?\b(?P<setting>[A-Z]{3,}(?:_[A-Z0-9]+)+|SPOOL|TRANSFERER)\b)?'
  event: misconfigured
  also: true
  samples:
    - "Configuration Error Line 12 no value while reading persistent config source: /var/lib/condor/.config.STARTD"
    - "HAD CONFIGURATION ERROR: no HAD_LIST in config file"

- id: route-ignored
  meaning: A route does not parse, and the job router runs on without it. The line before gives the parser's error.
  daemons: [job_router]
  starts: "Ignoring route entry in JOB_ROUTER_"
  pattern: '.*? in (?P<setting>\w+)'
  event: misconfigured
  samples: ["Ignoring route entry in JOB_ROUTER_ROUTE_Slurm"]

- id: slot-broken
  meaning: A slot type asks for more than the machine has, or does not parse. Only a restart makes the slots anew.
  daemons: [startd]
  starts: ["ERROR: Can't allocate ", "Can't parse attribute ", "ERROR: Bad description of slot type", "You must specify a percent or fraction", 'Unknown attribute "']
  pattern: ".*slot(?!.*no resources will be allocated)"
  event: misconfigured
  fields: {setting: SLOT_TYPE, needs_restart: true}
  samples:
    - "ERROR: Can't allocate 2nd slot of type 1"
    - 'Can''t parse attribute "cpu" in description of slot type 1'
    - 'ERROR: Bad description of slot type 1: "half" is invalid.'
    - "You must specify a percent or fraction for disk in slot type 1"
    - 'Unknown attribute "ram2" in slot type 1'
  near_misses: ['Unknown attribute "gpus" in slot type 1, no resources will be allocated']

- id: reconfig
  meaning: The daemon reads its configuration again. On a syntax error it exits without another word.
  starts: "Got SIGHUP"
  event: rereading
  samples: ["Got SIGHUP.  Re-reading config files."]

- id: reconfig-counted
  meaning: The master has read its configuration again. It says so once, whether a command or a signal told it to.
  daemons: [master]
  starts: "Reconfiguring all "
  event: reconfig
  also: true
  samples: ["Reconfiguring all managed daemons."]

- id: reconfig-passed-on
  meaning: The master has survived the reading, and tells its children.
  daemons: [master]
  starts: ["Reconfiguring all ", "Sent SIGHUP to ", "Sent signal 1 to "]
  event: reread
  samples: ["Reconfiguring all managed daemons.", "Sent SIGHUP to SCHEDD (pid 901)"]
