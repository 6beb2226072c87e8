# Settings that a daemon cannot use. These come on top of whatever else the line means, such as a crash.

- id: expression-invalid
  meaning: A policy expression does not parse. Version 25's startd runs on without it; the others give up.
  starts: ["Invalid expression ", 'ERROR "Syntax error in ', 'ERROR "Error parsing ', "Error parsing ", "ERROR: Failed to parse ", 'ERROR "Failed to parse ', 'ERROR "ERROR: Failed to parse ', "Failed to parse "]
  pattern: '(?:ERROR[: "]+)*(?:Invalid expression (?!for )(?=\w+:)|Syntax error in (?=\w+ expr)|(?:Error parsing|Failed to parse) (?=[A-Z][A-Z_]{3,}(?: expres| =| in config)))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - "Invalid expression PREEMPT: '(Activity == '"
    - 'ERROR "Syntax error in START expression: ''(LoadAvg <''" at line 611 in file util.cpp'
    - 'ERROR "Error parsing PREEMPTION_RANK expression: 1 +" at line 700 in file matchmaker.cpp'
    - 'ERROR "ERROR: Failed to parse STARTD_ENVIRONMENT in config file: no value" at line 300 in file masterDaemon.cpp'
    - "Failed to parse SYSTEM_ON_VACATE_COOL_DOWN expression, ignoring it."
    - 'ERROR: Failed to parse DAEMON_SHUTDOWN expression "1 +"'
  near_misses: ["Failed to parse ClassAd expression: 'x ='", "Error parsing Requirements expression: 1 +"]

- id: value-invalid
  meaning: A setting is no number or boolean, or is out of range. The daemon gives up, unless it is the size of the procd's log.
  starts: ['ERROR "', "Invalid config"]
  pattern: '(?:ERROR ")?(?:Invalid (?:result \([^)]*\)|expression) for (?=.* in condor configuration)|Invalid config(?:uration for|[!.])? |(?=\w+ in the condor configuration))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - 'ERROR "Invalid result (not an integer) for NUM_CPUS (many) in condor configuration.  Please set it to an integer expression in the range 0 to 9 (default 0)." at line 2200 in file condor_config.cpp'
    - 'ERROR "UPDATE_INTERVAL in the condor configuration is too low (0).  Please set it to an integer in the range 1 to 9 (default 300)." at line 2200 in file condor_config.cpp'
    - "Invalid config! MAX_PROCD_LOG = big: must be an integer literal and may be followed by a units value"

- id: daemon-unknown
  meaning: DAEMON_LIST names a daemon for which no setting gives a binary. The master says so, and then gives up.
  daemons: [master]
  starts: 'ERROR "Must have the path to '
  contains: " is in the DAEMON_LIST parameter, but"
  event: misconfigured
  fields: {setting: DAEMON_LIST}
  also: true
  samples:
    - "SHEDD is in the DAEMON_LIST parameter, but there is no executable path for it defined in the config files!"
    - 'ERROR "Must have the path to SHEDD defined." at line 120 in file masterDaemon.cpp'

- id: setting-missing
  meaning: The daemon gives up over a setting that is empty, or over a security level that it does not know.
  starts: 'ERROR "'
  pattern: 'ERROR "(?:Required attribute "(?=\w+" is not defined)|SECMAN: (?=SEC_\w+=.* is invalid!)|(?=[A-Z_]{3,} (?:(?:expression )?not defined!|must be defined\.?")))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - 'ERROR "SPOOL must be defined." at line 90 in file schedd.cpp'
    - 'ERROR "Required attribute "SUSPEND" is not defined" at line 600 in file util.cpp'
    - 'ERROR "SECMAN: SEC_DEFAULT_ENCRYPTION=ALWAYS is invalid!" at line 200 in file condor_secman.cpp'
  near_misses: ['ERROR "JobAd not defined in RemoteResource" at line 9 in file remoteresource.cpp']

- id: setting-unusable
  meaning: The daemon gives up over some other setting, and its last words say so. A syntax error in a file goes only to stderr.
  starts: ['ERROR "', "Configuration Error", "HAD CONFIGURATION ERROR", "HAD configuration error", "Replication configuration error"]
  pattern: '(?=Configuration|HAD|Replication|ERROR "[^"]*(?:\bconfig(?:uration)?(?: files?| setting)?\b|NETWORK_INTERFACE|DAEMON_LIST|slot type|SLOT_TYPE))(?:[^"]*"[^"]*?\b(?P<setting>[A-Z]{3,}(?:_[A-Z0-9]+)+|EXECUTE|SPOOL)\b)?'
  own_words: true
  event: misconfigured
  also: true
  samples:
    - 'ERROR "No spool directory specified in config file" at line 120 in file schedd.cpp'
    - 'ERROR "Error accessing execute directory /srv/execute specified in the configuration setting SLOT1_EXECUTE: (errno=2) No such file or directory" at line 90 in file util.cpp'
    - "Configuration Error Line 12 no value while reading persistent config source: /var/lib/condor/.config.STARTD"
    - "HAD CONFIGURATION ERROR: no HAD_LIST in config file"
  near_misses: ['ERROR "Assertion ERROR on (table)" at line 9 in file condor_config.cpp']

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
