"""`python older_lake.py LAKE MINOR ARGUMENTS...` has the real Lake do the work, and answers as release 4.MINOR did."""

import json
import re
import subprocess
import sys

lake, minor, arguments = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
words = [each for each in arguments if not each.startswith("--")]
flags = [each for each in arguments if each.startswith("--")]
if minor < 14 and "--keep-toolchain" in flags:
    sys.exit("error: unknown long option '--keep-toolchain'")
if words[0] != "setup-file" or "-" in words:  # With a dash it is the real language server that asks.
    sys.exit(subprocess.run([lake, *arguments]).returncode)
if minor >= 22 and words[2:]:
    sys.exit("error: unexpected arguments")

setup = {"dynlibs": [], "plugins": [], "options": {}}
if minor >= 22 or words[2:]:  # Before that, it built only the imports that it was told of.
    done = subprocess.run([lake, *words[:2], *flags], capture_output=True, text=True)
    sys.stderr.write(re.sub(r"(?m)^- .*\n", "", done.stderr))
    if done.returncode:
        sys.exit(done.returncode)
    setup = json.loads(done.stdout)
paths = {"oleanPath": [], "srcPath": [], "loadDynlibPaths": setup["dynlibs"], "pluginPaths": setup["plugins"]}
print(json.dumps({**setup, "importArts": {}} if minor >= 22 else {"paths": paths, "setupOptions": setup["options"]}))
