# Starts and exits of the long-lived daemons. Of these rules, only those of a crash apply to shadows, starters and the
# log of a daemon that is not known.

# A daemon's own log.

- id: banner
  meaning: The process starts. A master that runs as a Windows service calls itself Condor.
  contains: ") STARTING UP"
  pattern: '^\*\* .*\(CONDOR_(?!SHADOW|STARTER)\w+\) STARTING UP'
  event: started
  samples: ["** condor_schedd (CONDOR_SCHEDD) STARTING UP", "** Condor (CONDOR_MASTER) STARTING UP"]
  near_misses: ["** condor_starter (CONDOR_STARTER) STARTING UP"]

- id: banner-version
  meaning: The version that starts.
  starts: "** $CondorVersion: "
  pattern: '.*?: (?P<version>\d{1,3}\.\d{1,3}\.\d{1,3})'
  event: version
  samples: ["** $CondorVersion: 24.0.3 2025-01-03 BuildID: 777777 $"]

- id: banner-pid
  meaning: The process that starts.
  starts: "** PID = "
  pattern: '.*?= (?P<pid>\d{1,10})'
  event: pid
  samples: ["** PID = 901 RealUID = 0"]

- id: banner-last-touched
  meaning: With a date, it proves an earlier run, and gives its last sign of life.
  starts: "** Log last touched "
  pattern: '\*\* Log last touched (?P<touched>\d[\d/]{0,4}(?: [\d:]{8})?)'
  event: ran_before
  samples: ["** Log last touched 6/2 14:00:09"]
  near_misses: ["** Log last touched time unavailable (No such file or directory)"]

- id: command-socket
  meaning: The address at which the daemon takes commands.
  starts: ["DaemonCore: command socket at ", "DaemonCore: Command Socket at "]
  pattern: '.* at (?P<peer><.*>)'
  event: command_socket
  samples: ["DaemonCore: command socket at <10.1.0.2:9618?alias=submit.example.net&sock=schedd_901_ab12>"]

- id: asked-to-stop
  meaning: The daemon was told to stop. For the master that begins the stop of all.
  starts: ["Got SIGTERM", "Got SIGQUIT", "Handling admin command ", "The system clock"]
  pattern: 'Got |.*command \w*(?:RESTART|DC_OFF)|.*Restarting all daemons'
  event: stopping
  fields: {reason: planned}
  samples: ["Got SIGTERM. Performing graceful shutdown.", "Handling admin command RESTART."]
  near_misses: ["Got SIGHUP.  Re-reading config files."]

- id: exit
  meaning: The process ends in good order, though not always by request.
  contains: " EXITING WITH STATUS "
  pattern: '^\*\*\*\* (?!.*_(?:SHADOW|STARTER)\)).* EXITING WITH STATUS (?P<status>-?\d{1,10})'
  event: exited
  looks_back: true
  samples: ["**** condor_schedd (condor_SCHEDD) pid 901 EXITING WITH STATUS 0", "**** Condor (condor_MASTER) EXITING WITH STATUS 0"]

- id: second-master
  meaning: Somebody started a master while one was running. The new one gives up, and the old one goes on.
  daemons: [master]
  starts: 'ERROR "Can''t get lock on'
  event: not_alone
  samples: ['ERROR "Can''t get lock on "/var/lock/condor/InstanceLock"" at line 1501 in file master.cpp']

- id: fatal-error
  meaning: The process gives up, with status 4. The quoted text can go on over several lines.
  starts: 'ERROR "'
  # A transfer runs in a forked worker, whose lines have no pid of their own in some logs.
  pattern: '(?!.*file_transfer\.cpp$|ERROR "(?:Can''t get lock on|Error from |Can no longer talk))(?P<detail>.*)'
  event: fatal_error
  also: true
  looks_back: true
  samples: ['ERROR "Assertion ERROR on (match)" at line 77 in file schedd.cpp']

- id: fatal-error-of-a-run
  meaning: A transfer gives up, or a shadow does because its starter has. The words can be anybody's.
  daemons: [shadow, starter]
  starts: 'ERROR "'
  # A transfer that is cut short asserts that its daemon is still there, which is harmless.
  pattern: '(?!.*on \(daemonCore\)).*file_transfer\.cpp$|ERROR "(?:Error from |Can no longer talk)'
  event: fatal_error
  fields: {trouble: job}
  also: true
  samples: ['ERROR "FileTransfer: Init() never called" at line 900 in file file_transfer.cpp']

- id: cannot-log
  meaning: The process gives up, with status 44. It says so on its standard error, unless it can write a file for it.
  starts: "dprintf() had a fatal error in pid "
  event: fatal_error
  fields: {trouble: log}
  headerless: true
  samples: ["dprintf() had a fatal error in pid 901"]

- id: unhandled-exception
  meaning: The process crashed on Windows.
  starts: "Intercepting an unhandled exception"
  event: unhandled_exception
  samples: ["Intercepting an unhandled exception."]

- id: gave-up
  meaning: HAD and the replication daemon end in this way over any grave error. A stop on request logs a signal first.
  daemons: [had, replication]
  starts: "main_shutdown_graceful"
  event: gave_up
  looks_back: true
  samples: ["main_shutdown_graceful", "main_shutdown_graceful started"]

- id: stack-dump
  meaning: The process crashed. It can also be a worker that the daemon forked, hence the pid.
  starts: "Stack dump for process "
  pattern: '.*?process (?P<pid>\d{1,10})(?: at timestamp (?P<dumped_at>\d{1,12}))?'
  event: stack_dump
  also: true
  headerless: true
  samples: ["Stack dump for process 901 at timestamp 1600000000 (9 frames)"]

- id: fatal-signal
  meaning: A crash. The stack dump that follows says of which process.
  starts: "Caught signal "
  pattern: 'Caught signal (?P<signal>\d{1,3}): si_code'
  event: caught_signal
  headerless: true
  samples: ["Caught signal 6: si_code=-6, si_pid=901, si_uid=0, si_addr=0x385"]

- id: master-gone
  meaning: The master died without stopping this daemon.
  starts: "Our parent process (pid"
  event: parent_lost
  samples: ["Our parent process (pid 880) went away; shutting down fast"]

- id: log-closed
  meaning: The last line before a rotation.
  starts: "Saving log file to "
  event: log_closed
  samples: ['Saving log file to "/var/log/condor/SchedLog.old"']

- id: log-opened
  meaning: The first line after a rotation. If it is much later than the last one before, a whole file is missing.
  starts: "Now in new log file "
  event: log_opened
  samples: ["Now in new log file /var/log/condor/SchedLog"]

# The master's log.

- id: child-started
  meaning: The master started a daemon. Only the path says which.
  daemons: [master]
  starts: ['Started DaemonCore process "', 'Started process "']
  pattern: '[^"]*"(?P<binary>[^"]*)"?(?:.*= (?P<pid>\d{1,10}))?'
  event: child_started
  samples:
    - 'Started DaemonCore process "/usr/sbin/condor_schedd -f", pid and pgroup = 901'
    - 'Started DaemonCore process "D:\Program Files\condor/bin/condor_startd.exe", pid and pgroup = 2204'

- id: child-not-started
  meaning: The daemon could not be launched.
  daemons: [master]
  starts: "ERROR: Create_Process failed trying to start "
  pattern: '.*? to start (?P<binary>.*)'
  event: child_not_started
  samples: ["ERROR: Create_Process failed trying to start /usr/sbin/condor_schedd"]

- id: child-not-executable
  meaning: The daemon's binary is missing, or may not be run.
  daemons: [master]
  contains: ": Cannot execute"
  pattern: '^(?P<binary>.*): Cannot execute(?: \(errno=(?P<errno>\d{1,5}))?'
  event: child_not_started
  samples: ["/usr/sbin/condor_schedd: Cannot execute (errno=13, Permission denied)"]

- id: child-due
  meaning: The master will start the daemon again, after a crash and after `condor_restart -daemon` alike.
  daemons: [master]
  starts: "restarting "
  pattern: 'restarting (?P<binary>.*) in (?P<seconds>\d{1,7}) second'
  event: child_due
  samples: ["restarting /usr/sbin/condor_schedd in 17 seconds"]

- id: master-upgraded
  meaning: The master's binary changed, so everything restarts.
  daemons: [master]
  contains: " was modified"
  pattern: ' was modified(?: \([^)]*\))?, restarting'
  event: stopping
  fields: {reason: upgrade}
  samples: ["/usr/sbin/condor_master was modified (1600000000 != 1600000900), restarting /usr/sbin/condor_master Peacefully."]
  near_misses: ["/usr/sbin/condor_master was modified (1600000000 != 1600000900), but master restart mode is NEVER"]

- id: child-upgraded
  meaning: One daemon's binary changed.
  daemons: [master]
  contains: " was modified"
  pattern: '^(?P<binary>.*) was modified(?: \([^)]*\))?, killing'
  event: child_upgraded
  samples: ["/usr/sbin/condor_schedd was modified, killing /usr/sbin/condor_schedd."]

- id: child-switched-off
  meaning: An admin switched this daemon off.
  daemons: [master]
  starts: "Handling DAEMON_OFF"
  pattern: '.* command for (?P<name>\w+)'
  event: child_switched_off
  samples: ["Handling DAEMON_OFF_FAST command for NEGOTIATOR"]

- id: child-switched-on
  meaning: An admin switched this daemon on. The line on its start follows, and has only the binary.
  daemons: [master]
  starts: "Handling DAEMON_ON"
  pattern: '.* command for (?P<name>\w+)'
  event: child_switched_on
  samples: ["Handling DAEMON_ON command for COLLECTOR_B"]

- id: child-signalled
  meaning: The master asks a daemon to stop. SIGHUP is only a reconfiguration.
  daemons: [master]
  starts: ["Sent SIG", "Sent signal "]
  pattern: 'Sent (?:SIG(?:TERM|QUIT|KILL)|signal (?:15|3|9)) to (?P<name>\w+) \(pid (?P<pid>\d{1,10})'
  event: child_signalled
  samples: ["Sent SIGQUIT to SCHEDD (pid 901)", "Sent signal 15 to STARTD (pid 2204)"]
  near_misses: ["Sent SIGHUP to SCHEDD (pid 901)", "Sent signal 1 to SCHEDD (pid 901)"]

- id: child-hung
  meaning: A daemon has sent no keep-alive for NOT_RESPONDING_TIMEOUT.
  daemons: [master]
  starts: "ERROR: Child pid "
  pattern: '.*?pid (?P<pid>\d{1,10}) appears hung'
  event: child_hung
  samples: ["ERROR: Child pid 901 appears hung! Killing it hard."]

- id: child-exited
  meaning: A daemon ended. Status 0 is clean, and 99 asks not to be restarted.
  daemons: [master]
  contains: [") exited ", ") died ", ") was killed "]
  pattern: '^The (?P<name>\w+) \(pid (?P<pid>\d{1,10})\) (?:.*(?P<hung>no longer responding)|exited with status (?P<status>-?\d{1,10})|died due to signal (?P<signal>\d{1,3}))?'
  event: child_exited
  samples:
    - "The SCHEDD (pid 901) exited with status 44"
    - "The STARTD (pid 2204) died due to exception -1073741571 STACK_OVERFLOW"
    - "The COLLECTOR (pid 890) was killed because it was no longer responding"
  near_misses: ["procd (pid = 881) exited with status 0", "Preen (pid 7000) exited with status 0"]

- id: children-started
  meaning: The master has started all that it means to.
  daemons: [master]
  starts: "Daemons::StartAllDaemons all daemons were started"
  event: children_started
  samples: ["Daemons::StartAllDaemons all daemons were started"]

- id: master-restarting
  meaning: The master ends in order to start again. Under systemd it does so with status 1.
  daemons: [master]
  starts: ["All daemons are gone.", "Restarting master ", "Doing exec(", "Systemd services in use"]
  pattern: '(?!All daemons are gone\.(?!\s+Restarting))'
  event: master_leaving
  fields: {returns: true}
  samples: ["All daemons are gone.  Restarting.", "Restarting master in 120 seconds.", 'Doing exec( "/usr/sbin/condor_master" )']
  near_misses: ["All daemons are gone."]

- id: master-exiting
  meaning: The master ends for good.
  daemons: [master]
  starts: "All daemons are gone."
  pattern: '.*Exiting'
  event: master_leaving
  samples: ["All daemons are gone.  Exiting."]
