# Updates and queries. The lines before a failure decide whether the collector was unreachable or only said no.
# A line with a higher step and no cause of its own repeats the failure before it.

- id: collector-name-unknown
  meaning: The collector's name does not resolve.
  starts: ["Can't resolve collector", "Can't resolve nameless collector"]
  pattern: "(?:Can't resolve (?P<peer>collector [^;]+))?"
  event: collector_failure
  labels: {reason: dns}
  samples: ["Can't resolve collector haed.example.net; skipping update", "Can't resolve nameless collector; skipping"]

- id: collector-ad-without-address
  meaning: A collector's own ad was not sent, because the other collector's name does not resolve.
  starts: "Failing attempt to update or invalidate collector ad because of missing daemon address"
  pattern: "(?:.*daemon name is '(?P<peer>[^']+)')?"
  event: collector_failure
  labels: {reason: dns}
  samples: ["Failing attempt to update or invalidate collector ad because of missing daemon address (probably an unresolved hostname; daemon name is 'haed.example.net')."]
  near_misses: ["Unable to determine my own address, will not update or invalidate collector ad to avoid potential deadlock."]

- id: update-to-unknown
  meaning: An update failed before there was an address to send it to.
  starts: ["Failed to start non-blocking update to unknown", "Failed to send update to unknown"]
  event: collector_failure
  labels: {reason: dns}
  step: 2
  samples: ["Failed to start non-blocking update to unknown."]

- id: update-failed
  meaning: One update was not delivered.
  starts: ["Failed to start non-blocking update", "Failed to send non-blocking update", "Failed to send update to "]
  pattern: '.*? update to (?P<peer>(?:collector|<|[\d\[]).*?)\.?$|.*non-blocking'
  event: collector_failure
  step: 2
  samples:
    - "Failed to start non-blocking update to <10.1.0.1:9618>."
    - "Failed to send non-blocking update to <10.1.0.1:9618>."
    - "Failed to send update to collector head.example.net:9620."
  near_misses: ["Failed to send update to shadow"]

- id: master-update-failed
  meaning: How 6.8 says that the master's update failed.
  starts: "Can't send UPDATE_"
  pattern: '.*? to (?P<peer>collector\b.*?)(?:: |$)'
  event: collector_failure
  step: 2
  samples: ["Can't send UPDATE_MASTER_AD to collector head.example.net: Failed to send UDP update command to collector"]

- id: no-collector-took-update
  meaning: Sums up failed updates. It can be the only line when the name does not resolve.
  daemons: [startd]
  starts: "Error sending update to collector"
  event: collector_failure
  step: 3
  samples: ["Error sending update to collector(s)"]

- id: query-without-address
  meaning: The negotiator has no address to ask.
  daemons: [negotiator]
  starts: "Couldn't fetch ads"
  pattern: ".*(?:can't find collector|collector host)"
  event: collector_failure
  labels: {reason: dns}
  step: 2
  samples: ["Couldn't fetch ads: can't find collector"]

- id: query-failed
  meaning: No collector answered the negotiator.
  daemons: [negotiator]
  starts: "Couldn't fetch ads"
  pattern: '(?!.*(?:invalid|parse error|memory error))'
  event: collector_failure
  fields: {by_all: true}
  step: 2
  samples: ["Couldn't fetch ads: communication error"]
  near_misses: ["Couldn't fetch ads: invalid constraint"]

- id: side-query-failed
  meaning: No collector answered a daemon that watches the pool.
  daemons: [defrag, rooster, gangliad, metricd]
  starts: "Couldn't fetch "
  pattern: '(?!.*MONITOR_COLLECTOR).*: communication error'
  event: collector_failure
  step: 2
  samples:
    - "Couldn't fetch startd ads using constraint ROOSTER_UNHIBERNATE=Offline: communication error"
    - "Couldn't fetch startd ads: communication error"
  near_misses: ["Couldn't fetch startd ads using constraint ROOSTER_UNHIBERNATE=Offline &&: invalid constraint"]

- id: collector-avoided
  meaning: One of several collectors failed and will not be tried for a while, so its silence is not recovery.
  starts: "Will avoid querying collector"
  pattern: 'Will avoid querying (?P<peer>.*?) for (?P<seconds>\d{1,7}) ?s'
  event: collector_avoided
  samples: ["Will avoid querying collector spare.example.net <10.1.0.3:9618> for 1980s if an alternative succeeds."]

- id: query-answered
  meaning: A collector answered the negotiator. The line does not say which.
  daemons: [negotiator]
  starts: "Got ads: "
  event: collector_contact
  fields: {gave_ads: true}
  samples: ["Got ads: 212 public and 96 private"]

- id: token-request-pending
  meaning: The collector answers, and waits for its admin to approve this daemon.
  starts: "Token requested"
  pattern: '.*please ask (?P<peer>collector \S+)'
  event: collector_contact
  samples: ["Token requested not yet approved; please ask collector head.example.net admin to approve request ID 5550123."]

- id: no-collector-configured
  meaning: COLLECTOR_HOST is not set, so no update is tried and none fails.
  starts: ["Warning: Collector information was not found", "ERROR: Unable to find collector info"]
  event: no_collector_configured
  samples: ["ERROR: Unable to find collector info in configuration file!!!"]

- id: view-server-lost
  meaning: The collector cannot forward ads to CONDOR_VIEW_HOST. The pool does not need that, so no update has failed.
  daemons: [collector]
  starts: ["Failed to connect to CONDOR_VIEW_HOST ", "Can't send command ", "Can't forward ", "Can't send end_of_message to View "]
  pattern: '.*? to (?:CONDOR_VIEW_HOST|View Collector)(?: (?P<peer>\S+))?'
  event: view_server_lost
  samples:
    - "Failed to connect to CONDOR_VIEW_HOST view.example.net so not forwarding ad."
    - "Can't send command 0 to View Collector view.example.net:9620"
    - "Can't forward classad to View Collector view.example.net"
    - "Can't send end_of_message to View Collector view.example.net"

- id: stale-ad
  meaning: The collector dropped the ad of a daemon that fell silent. From 7.8 it says so twice.
  daemons: [collector]
  starts: "**** Removing stale ad"
  pattern: '[^"]*"?(?P<subject>(?P<peer>(?P<of_machine>[^"@]*(?=" *$))|[^"]*))'
  event: stale_ad
  group: stale-ad
  twice: true
  samples: ['**** Removing stale ad: "< slot4@n07.example.net , 10.1.0.7 >"']

- id: cleaning-ads
  meaning: The ads that the collector drops next are of this type. Several types have the machine's own name.
  daemons: [collector]
  starts: "Cleaning "
  pattern: 'Cleaning (?P<subject>\w+) ?Ads \.\.\.'
  event: ad_heading
  samples: ["Cleaning MasterAds ...", "Cleaning Generic Ads ..."]

- id: master-ad-inserted
  meaning: A machine has joined the pool, or is back in it.
  daemons: [collector]
  starts: "MasterAd     : Inserting ** "
  pattern: 'MasterAd +: Inserting \*\* "(?P<peer>[^"]*)'
  event: ad_inserted
  samples: ['MasterAd     : Inserting ** "< n07.example.net >"']
