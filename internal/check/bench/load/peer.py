"""Read a CSV file with pandas' defaults, and report on that as main.go does."""

import json
import sys
import time
from pathlib import Path

import pandas as pd


def main(path: str) -> None:
    start, before = time.perf_counter(), time.process_time()
    table = pd.read_csv(path)
    seconds, cpu = time.perf_counter() - start, time.process_time() - before
    status = Path("/proc/self/status")
    report = {
        "Seconds": seconds,
        "CPU": cpu,
        "Sum": float(table["x0"].sum()),
        "Status": status.read_text() if status.exists() else "",
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1])
