"""Starts the exporter inside the tree. The first argument is the name by which the launcher was called."""

import sys

from exporter.cli import main

del sys.argv[0]
sys.exit(main())
