#!/usr/bin/env python3
"""A stand-in for the model behind `codex app-server`: it edits a file and says that it is done."""

import json
import sys
from pathlib import Path

if "--version" in sys.argv:
    sys.exit(print("codex-cli 9.0.0"))

for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"id": request["id"], "result": {"thread": {"id": "t"}, "turn": {"id": "u"}}}), flush=True)
    if request.get("method") == "turn/start":
        Path("state").write_text("good too\n")
        item = {"type": "agentMessage", "id": "m", "text": "Codex is done."}
        print(json.dumps({"method": "item/completed", "params": {"item": item}}))
        print(json.dumps({"method": "turn/completed", "params": {"turn": {"status": "completed"}}}), flush=True)
