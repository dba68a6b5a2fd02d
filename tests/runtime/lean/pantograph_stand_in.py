"""Plays a transcript in Pantograph's place. Given a real Pantograph too, it records one."""

import json
import subprocess
import sys
from itertools import chain
from pathlib import Path

transcript, real = Path(sys.argv[1]), sys.argv[2:]
sys.stdin.reconfigure(encoding="utf-8")
if real:
    repl = subprocess.Popen(real, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
    print(repl.stdout.readline().strip(), flush=True)
    with transcript.open("a", encoding="utf-8", buffering=1) as stream:
        for request in sys.stdin:
            print(request, end="", file=repl.stdin, flush=True)
            reply = json.loads(repl.stdout.readline())
            print(json.dumps([json.loads(request), reply], ensure_ascii=False), file=stream)
            print(json.dumps(reply), flush=True)
else:
    print("ready.", flush=True)
    exchanges = [json.loads(line) for line in transcript.read_text(encoding="utf-8").splitlines()]
    first = sys.stdin.readline()  # Each declaration gets a new process, whose part starts with this request.
    start = [expected for expected, _ in exchanges].index(json.loads(first))
    for request, (expected, reply) in zip(chain([first], sys.stdin), exchanges[start:], strict=False):
        if json.loads(request) != expected:
            sys.exit(f"The transcript has {expected}, and not {request}")
        print(json.dumps(reply), flush=True)
