# Messages in which a daemon repeats what a job's owner, a job or a peer wrote. `quotations.py` explains the keys.
# The first entry that fits a message is used.

# The schedd.

- meaning: The schedd refuses a value with a line break, and prints it whole. A hold's or a removal's reason is one.
  daemons: [schedd]
  starts: "SetAttribute received invalid attribute value "
  ending: '"?'' for job -?\d+\.-?\d+, ignoring'
  always_ends: true
  samples: ["SetAttribute received invalid attribute value '\"{}\"' for job 88.2, ignoring"]

- meaning: The reason that was refused, once more.
  daemons: [schedd]
  contains: 'Reason to "'
  pattern: 'WARNING: Failed to set \w+Reason to "'
  ending: '" for job \d+\.\d+'
  always_ends: true
  samples: ['WARNING: Failed to set HoldReason to "{}" for job 88.2']

- meaning: Why a job was held, released or removed. The schedd adds the name of the person who gave the reason.
  daemons: [schedd]
  contains: [" put on hold: ", " released from hold: ", " aborted: "]
  pattern: 'Job \S+ (?:put on hold|released from hold|aborted): '
  ending: ' \(by user [^\s()]+\)'
  samples: ["Job 88.2 put on hold: {} (by user carol)", "Job 88.2 released from hold: {}"]

- meaning: A client's constraint or attribute, or a job's arguments, policy or submit file.
  daemons: [schedd]
  starts:
    - "can't parse constraint: "
    - "can't evaluate constraint: "
    - "constraint ("
    - "abortJobsByConstraint: "
    - "Constraint <"
    - "SetAttribute got invalid attribute named "
    - "got invalid attribute named "
    - "Failed to read job environment: "
    - "Failed to read job arguments: "
    - "About to spawn "
    - "invoking "
    - "failed to parse submit digest for factory "
    - "failed to load job factory "
    - "Failing Materialize of "
    - "Scheduler::spoolJobFiles: TRANSFER_DATA"
  samples: ["can't parse constraint: {}", 'constraint (Name == "{}") does not evaluate to bool']

- meaning: The audit of a client's command, and what the schedd says of a job's policy or of its `$$()`.
  pattern: '\w+ (?:by constraint|jobs) |Job \d+\.\d+: |Putting job \S+ on hold - |\(\S+\) (?:Problem parsing user policy|User policy requested)'
  samples: ['Remove by constraint Name == "{}"', "Job 88.2: {}", "Putting job 88.2 on hold - cannot expand $$({})"]

- meaning: A job chooses its concurrency limits, and with `accounting_group_user` the name of its submitter.
  pattern: '(?:Rejected .*?: concurrency limit|Finished negotiating for|Started shadow for job|Match record|match(?= \()) '
  samples:
    - "Rejected 88.2 carol@example.net <10.1.0.2:9618>: concurrency limit {} reached"
    - "Finished negotiating for {} in local pool: 1 matched, 3 rejected"

# The shadow.

- meaning: Why the job's policy, or the starter, ends the run.
  daemons: [shadow]
  contains: [" going into Hold state ", " is being removed: ", " is being put back in the job queue: "]
  pattern: 'Job \S+ (?:going into Hold state [^:]*|is being removed|is being put back in the job queue): '
  samples:
    - "Job 88.2 going into Hold state (code 3,0): {}"
    - "Job 88.2 is being removed: {}"
    - "Job 88.2 is being put back in the job queue: {}"

- meaning: The starter's last words, or its diagnosis.
  daemons: [shadow]
  starts: ['ERROR "Error from ', "Error from ", 'ERROR "Can no longer talk', "[diagnostic log] >>> ", "Shadow-side hold reason", "Mock terminating job "]
  samples: ['ERROR "Error from slot4@n07: {}" at line 560 in file pseudo_ops.cpp']

- meaning: An attribute of the job on its way to the queue. Its line breaks are escaped.
  pattern: 'Updating Job Queue: |QmgrJobUpdater::updateAttr: (?:failed to update)?|Updating job ad: |Inserting \w+ = '
  samples: ['Updating Job Queue: SetAttribute(HoldReason = "{}")']

# The starter.

- meaning: The job's command, arguments, environment, folder and standard files, and why it must leave.
  daemons: [starter]
  starts:
    - "About to exec "
    - "Using wrapper "
    - "IWD: "
    - "Env = "
    - "New env: "
    - "$PATH in ad:"
    - "Input file: "
    - "Output file: "
    - "Error file: "
    - "Preserving relative executable path: "
    - "Job PreCmd: "
    - "Job PostCmd: "
    - "JavaProc: Cmd="
    - "JavaProc: Args="
    - "JavaProc: Job threw a "
    - "Got vacate code="
    - "Peeking at "
    - "Failed to read job arguments from "
    - "Failed to read environment from JobAd"
    - "Aborting OSProc::StartJob: "
    - "Aborting DockerProc::"
    - "DockerAPI::createContainer("
    - "Attempting to run: "
    - "Arguments updated for executing with singularity: "
    - "Runnning singularity test for job "
    - "Error running singularity test job: "
    - "Non zero return code "
    - "singularity output was "
    - "LocalUserLog::initFromJobAd: UserLog file "
  samples: ["About to exec /bin/echo {}", "Env = A={}", "IWD: /home/{}", "Got vacate code=21 subcode=0 reason={}"]

- meaning: What a running job sends through Chirp.
  daemons: [starter]
  starts: ["IOProxyHandler: ", "Failed to parse line to a ClassAd expression: ", "Got an invalid prefix for updates: ", "Got a delayed update for attribute ", "Looking up delayed attribute named "]
  samples: ["IOProxyHandler: request: ulog {}"]

# Files, at either end.

- meaning: A transfer's outcome, which has file names and what the other end or a plug-in said.
  daemons: [schedd, shadow, starter]
  starts: ["Transfer exit info: Success = False", "Failed to transfer files", 'ERROR "Failed to transfer files', "Sandbox transfer failed"]
  # A healthy transfer logs many lines with "DoUpload: " that quote nothing.
  contains: ["load: STARTER ", "load: SHADOW ", "load: SCHEDD ", "load: (Condor error", "load: consuming ", "load: file transfer failed", "load: attempt", "load: other side", "load: doing a URL", "load: deferring ", "load: URL ", "load: sending ", "load: will transfer", "load: invalid ", "load: failed "]
  pattern: 'Do(?:Up|Down)load: (?:file transfer failed|failed|invalid|\(Condor error|consuming [^:(]*|\w+ at \S+ (?:failed|- \|Error:))?'
  samples:
    - "DoUpload: sending file {}"
    - "DoDownload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>: error reading from /home/{}: (errno 2) No such file or directory"
    - "Failed to transfer files: {}"

- meaning: The names of the job's files.
  daemons: [schedd, shadow, starter]
  starts:
    - "Input files: "
    - "Expanded input file list: "
    - "FilesToSend: "
    - "FileTransfer: output file remaps: "
    - "FileTransfer: input file remaps: "
    - "FileTransfer::InvokeFileTransferPlugin: "
    - "FILETRANSFER: outgoing file_command is "
    - "FILETRANSFER: using OutputDestination "
    - "FILETRANSFER: Using command "
    - "FILETRANSFER: DFT: "
    - "FILETRANSFER: IFT: "
    - "FILETRANSFER: File "
    - "FILETRANSFER: with plugin input: "
    - "FileTrans: permission denied reading "
    - "REMAP: "
    - "Remapped downloaded file from "
    - "Requested to create directory but using existing one: "
    - "Sending GoAhead for "
    - "Received GoAhead from peer to "
    - "Still waiting for GoAhead for "
    - "Sending new file "
    - "Sending changed file "
    - "Sending previously changed file "
    - "Including changed file "
    - "Not including file "
    - "Skipping file "
    - "Skipping URL "
    - "get_file(): going to write to filename "
    - "put_file: going to send from filename "
    - "WriteUserLog::initialize: opened "
    - "WriteUserLog::initialize: failed to open file "
  samples: ["REMAP: 0: {}", "Received GoAhead from peer to send /home/{} and all further files."]

- meaning: A call failed on one of the job's files, and the daemon ends the message with the error.
  daemons: [schedd, shadow, starter]
  starts:
    - "Create_Process("
    - "Create_Process: Cannot access specified "
    - "Cannot access initial working directory "
    - "Failed to open '"
    - "get_file(): Failed to open file "
    - "ReliSock: put_file: Failed to open file "
    - "ReliSock::put_file_with_permissions(): Failed to stat file "
    - "WriteUserLog::initialize: safe_open_wrapper("
    - "Error: chdir("
  ends_in_error: true
  samples:
    - "Create_Process(/bin/echo,{}, ...) failed: (errno=2: 'No such file or directory')"
    - "Cannot access initial working directory /home/{}: No such file or directory"

# Any daemon.

- meaning: A client's query, a line of a ClassAd, and a reason that another daemon has passed on.
  pattern: 'Query info: |[A-Za-z]\w*(?<!errno) = |.*?(?:Error from |HoldReason|Details: |failed to send file)'
  samples:
    - 'Query info: matched=0; requirements={(Name == "{}")}; locate=0'
    - 'LastVacateReason = "{}"'
