"""`python tether.py INPUT COMMAND...` runs a command on a file's bytes, and kills it if our own input ends.

Plain `lean` reads all of its input before it starts, so it would not notice that Wayfinder had been killed.
"""

import os
import subprocess
import sys
import threading


def main(source: str, *command: str) -> None:
    child = subprocess.Popen(command, stdin=os.open(source, os.O_RDONLY))

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.kill()

    threading.Thread(target=watch, daemon=True).start()
    if (status := child.wait()) < 0:
        os.kill(os.getpid(), -status)  # so that the reason for its death is passed on
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
