"""``python -m msdasr``."""

import sys

from msdasr.cli import main

sys.exit(main())
