"""python -m faultline_cuda"""

import sys

from faultline_cuda.cli import main

sys.exit(main())
