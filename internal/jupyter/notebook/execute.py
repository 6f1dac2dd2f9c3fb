"""Settings with which nbconvert runs a notebook for `hybridnet report`."""

import os
from typing import Any

previous: Any = None
stopped = False
# With nothing to train, going on costs little and finds every run that the store lacks.
go_on = os.environ.get("HYBRIDNET_STORED_ONLY") == "1"


def failed(cell: Any) -> bool:
    expected = "raises-exception" in cell.metadata.get("tags", [])
    return not expected and any(o.output_type == "error" for o in cell.get("outputs", []))


def on_cell_start(cell: Any, cell_index: int) -> None:
    """Announce a cell, or skip it if an earlier one failed.

    Skipping, unlike raising, lets nbconvert write the notebook, and the Go side
    reads the failure from that.
    """
    global previous, stopped
    stopped = stopped or (not go_on and previous is not None and failed(previous))
    previous = cell
    if stopped:
        cell.source = ""
    elif cell.cell_type == "code" and cell.source.strip():
        print(f"\nhybridnet-cell {cell_index}", flush=True)


# Jupyter provides get_config to the settings files that it loads.
settings = get_config().ExecutePreprocessor  # type: ignore[name-defined]  # noqa: F821
settings.on_cell_start = on_cell_start
settings.allow_errors = True
settings.record_timing = False
settings.timeout = -1
settings.startup_timeout = 180
# By default, output that arrives four seconds after a cell's reply is dropped.
settings.iopub_timeout = 120
settings.raise_on_iopub_timeout = True
