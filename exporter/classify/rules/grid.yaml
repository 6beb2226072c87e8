# The gridmanager pings each resource that its jobs use. Its lines begin with its pid in brackets.

- id: grid-resource-down
  meaning: The resource did not answer a ping, so its jobs wait.
  daemons: [gridmanager]
  contains: [" is now down", " is still down"]
  pattern: '^(?:\[\d+\] )?resource (?P<resource>.*) is (?:now|still) down$'
  event: grid_resource_down
  samples: ["[4100] resource ce.example.net is now down", "resource batch slurm carol@login.example.net is still down"]

- id: grid-resource-up
  meaning: It answers again, or for the first time.
  daemons: [gridmanager]
  contains: " is now up"
  pattern: '^(?:\[\d+\] )?resource (?P<resource>.*) is now up$'
  event: grid_resource_up
  samples: ["[4100] resource ce.example.net is now up"]
