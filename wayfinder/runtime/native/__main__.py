"""`python -m wayfinder.runtime.native` builds the ops' library in place."""

import subprocess
import sys

from wayfinder.runtime.native.build import SOURCES, build

try:
    print(build(SOURCES))
except (OSError, subprocess.CalledProcessError) as error:
    sys.exit(f"error: the ternary ops were not built: {error}")
