"""Record the data of `valite demo` from two OpenAI-compatible servers."""

import argparse
import json
import random
import sys
import time
import urllib.request
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from prompts import CALLSITES

Json = dict[str, object]

FIRST_DAY = datetime(2026, 12, 1)
PERIOD = timedelta(weeks=2)


@dataclass(frozen=True)
class Server:
    base_url: str
    model: str

    def exchange(self, body: Json) -> Json:
        """Send one request and return the fields of a capture that come from the wire."""
        request = {"model": self.model, **body}
        post = urllib.request.Request(
            f"{self.base_url.rstrip('/')}/chat/completions",
            json.dumps(request).encode(),
            {"Content-Type": "application/json"},
        )
        started = time.perf_counter()
        try:
            with urllib.request.urlopen(post, timeout=120) as reply:
                response = json.load(reply)
        except OSError as error:
            sys.exit(f"{post.full_url}: {error}. The data files were left as they were.")
        return {
            "latency_ms": round((time.perf_counter() - started) * 1000),
            "request": request,
            "response": {key: response[key] for key in ("model", "choices", "usage")},
        }


def record(incumbent: Server, candidate: Server) -> tuple[list[Json], list[Json]]:
    """Ask the two models in turn, so that a busy spell on the machine slows both alike."""
    rng = random.Random(0)
    traffic: list[Json] = []
    replayed: list[Json] = []
    for callsite in CALLSITES:
        print(f"{callsite.name}: {callsite.calls} calls", file=sys.stderr)
        for body in callsite.requests():
            number = len(traffic) + 1
            sent = FIRST_DAY + PERIOD * rng.random()
            call: Json = {
                "id": f"c{number}",
                "callsite": callsite.name,
                "api": "openai_chat",
                "time": sent.strftime("%Y-%m-%dT%H:%M:%SZ"),
                "conversation": f"t{number}",
            }
            traffic.append(call | incumbent.exchange(body))
            if not callsite.anchor:
                replayed.append(call | candidate.exchange(body))
    return traffic, replayed


def write(name: str, captures: list[Json]) -> None:
    in_order = sorted(captures, key=lambda capture: str(capture["time"]))
    lines = (json.dumps(capture, separators=(",", ":")) + "\n" for capture in in_order)
    Path(__file__).with_name(name).write_text("".join(lines), encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for role in ("incumbent", "candidate"):
        parser.add_argument(f"--{role}", nargs=2, metavar=("BASE_URL", "MODEL"), required=True)
    arguments = parser.parse_args()
    traffic, replayed = record(Server(*arguments.incumbent), Server(*arguments.candidate))
    write("traffic.jsonl", traffic)
    write("candidate.jsonl", replayed)


if __name__ == "__main__":
    main()
