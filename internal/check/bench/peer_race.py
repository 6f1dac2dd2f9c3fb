"""What the benchmark's peers share: its files, and its turns."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def read(folder: Path) -> tuple[dict[str, Any], NDArray[np.float32], NDArray[np.int64]]:
    """Returns the settings, and the training, validation and test rows with their labels."""
    s = json.loads((folder / "settings.json").read_text())
    return s, np.fromfile(folder / "rows", "<f4").reshape(-1, s["inputs"]), np.fromfile(folder / "labels", "<i8")


def most_memory() -> int:
    status = Path("/proc/self/status")
    return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else 0


def timed(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def report(name: str, seconds: float, accuracy: float | None = None) -> bool:
    """Prints a lap, and returns whether another is wanted."""
    print(json.dumps({"name": name, "seconds": seconds, "accuracy": accuracy, "memory": most_memory()}), flush=True)
    return bool(sys.stdin.readline())


def laps(name: str, lap: Callable[[], float | None], calls: int = 1, untimed: int = 0) -> None:
    """Does a lap, and one more for each line read. A lap is so many calls after the untimed ones, and may return an accuracy."""
    while True:
        for _ in range(untimed):
            lap()
        start = time.perf_counter()
        accuracy = [lap() for _ in range(calls)][-1]
        seconds = (time.perf_counter() - start) / calls
        if not report(name, seconds, accuracy):
            return


def quickest(trials: dict[str, Callable[[], Any]], rounds: int) -> str:
    """Returns the name of the trial with the least time, among those that work."""
    seconds: dict[str, float] = {}
    for mode, trial in trials.items():
        try:
            seconds[mode] = timed(trial)
        except RuntimeError as error:
            print(f"no mode {mode}: {str(error).splitlines()[0]}", file=sys.stderr)
    for _ in range(rounds):
        seconds = {mode: min(least, timed(trials[mode])) for mode, least in seconds.items()}
    print("; ".join(f"{mode} {1e3 * least:.3g} ms" for mode, least in seconds.items()), file=sys.stderr)
    return min(seconds, key=seconds.__getitem__)
