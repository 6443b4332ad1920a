"""The kit has a copy of this at its top, so that `python3 faultline-gpu-kit` starts it."""

import sys

from tools.kit.cli import main

sys.exit(main())
