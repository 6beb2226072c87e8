# Settings that a daemon cannot use. These come on top of whatever else the line means, such as a crash.

- id: expression-invalid
  meaning: A policy expression does not parse. Version 25's startd runs on without it; the others give up.
  starts: ["Invalid expression ", 'ERROR "Syntax error in ', 'ERROR "Error parsing ', "Error parsing ", "ERROR: Failed to parse ", 'ERROR "Failed to parse ', "Failed to parse "]
  pattern: '(?:ERROR[: "]+)?(?:Invalid expression (?!for )(?=\w+:)|Syntax error in (?=\w+ expr)|(?:Error parsing|Failed to parse) (?=[A-Z][A-Z_]{3,}(?: expres| =| in config)))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - "Invalid expression PREEMPT: '(Activity == '"
    - 'ERROR "Syntax error in START expression: ''(LoadAvg <''" at line 611 in file util.cpp'
    - 'ERROR "Error parsing PREEMPTION_RANK expression: 1 +" at line 700 in file matchmaker.cpp'
    - 'ERROR: Failed to parse SYSTEM_PERIODIC_HOLD expression "1 +"'
  near_misses: ["Failed to parse ClassAd expression: 'x ='", "Error parsing Requirements expression: 1 +"]

- id: value-invalid
  meaning: A setting is no number or boolean, or is out of range, and the daemon gives up.
  starts: 'ERROR "'
  pattern: 'ERROR "(?:Invalid (?:result \([^)]*\)|expression) for (?=.* in condor configuration)|Invalid config(?:uration for|[!.])? |(?=\w+ in the condor configuration))(?P<setting>\w+)'
  event: misconfigured
  also: true
  samples:
    - 'ERROR "Invalid result (not an integer) for NUM_CPUS (many) in condor configuration.  Please set it to an integer expression in the range 0 to 9 (default 0)." at line 2200 in file condor_config.cpp'
    - 'ERROR "UPDATE_INTERVAL in the condor configuration is too low (0).  Please set it to an integer in the range 1 to 9 (default 300)." at line 2200 in file condor_config.cpp'

- id: setting-unusable
  meaning: The daemon gives up over some other setting, and its last words say so.
  starts: ['ERROR "', "Configuration Error", "Configuration error while"]
  pattern: '(?=Configuration [Ee]rror|(?!.*Error from)ERROR "[^"]*(?:\bconfig(?:uration)?(?: files?| setting)?\b|NETWORK_INTERFACE|DAEMON_LIST|slot type|SLOT_TYPE))(?:[^"]*"[^"]*?\b(?P<setting>[A-Z]{3,}(?:_[A-Z0-9]+)+|EXECUTE|SPOOL)\b)?'
  event: misconfigured
  also: true
  samples:
    - 'ERROR "FOO is in the DAEMON_LIST parameter, but there is no executable path for it defined in the config files!" at line 120 in file masterDaemon.cpp'
    - 'ERROR "Error accessing execute directory /srv/execute specified in the configuration setting SLOT1_EXECUTE: (errno=2) No such file or directory" at line 90 in file util.cpp'
    - "Configuration Error Line 12 while reading config source /etc/condor/config.d/50-site"
  near_misses: ['ERROR "Assertion ERROR on (table)" at line 9 in file condor_config.cpp']

- id: slot-broken
  meaning: A slot type asks for more than the machine has, or does not parse. Only a restart makes the slots anew.
  daemons: [startd]
  starts: ["ERROR: Can't allocate ", "Can't parse attribute ", "ERROR: invalid value ("]
  pattern: ".*slot"
  event: misconfigured
  fields: {setting: SLOT_TYPE, needs_restart: true}
  samples: ["ERROR: Can't allocate 2nd slot of type 1", 'Can''t parse attribute "cpu" in description of slot type 1']

- id: reconfig
  meaning: The daemon reads its configuration again. On a syntax error it exits without another word.
  starts: "Got SIGHUP"
  event: rereading
  samples: ["Got SIGHUP.  Re-reading config files."]

- id: reconfig-passed-on
  meaning: The master has survived the reading, and tells its children.
  daemons: [master]
  starts: ["Reconfiguring all ", "Sent SIGHUP to ", "Sent signal 1 to "]
  event: reread
  samples: ["Reconfiguring all managed daemons.", "Sent SIGHUP to SCHEDD (pid 901)"]
