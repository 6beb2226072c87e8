"""Files to blocks of lines: discovery, file identity, rotation, wake-ups and the checkpoint file."""
