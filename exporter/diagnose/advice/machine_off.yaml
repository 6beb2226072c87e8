# No cause has this name. Its steps come first wherever the culprit's exporter is silent too.
title: The machine is off, or off the network
meaning: Nothing at all comes from its exporter.
steps:
  - - >-
      Check that {host} has power and a network: try `ping {host}`, and then its console, its switch port or its
      hypervisor.
    - Check that the machine has power and a network, at its console, its switch port or its hypervisor.
