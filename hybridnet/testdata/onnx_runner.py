"""Runs ONNX files for the tests. It reads a list of requests as JSON, and prints each one's outputs or error."""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(string)": object, "tensor(double)": np.float64, "tensor(float)": np.float32}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        onnx.checker.check_model(request["Path"], full_check=True)
        session = onnxruntime.InferenceSession(request["Path"])
        inputs = {
            i.name: np.array(request["Inputs"][i.name], TYPES[i.type]).reshape(-1, *i.shape[1:])
            for i in session.get_inputs()
        }
        (outputs,) = session.run(None, inputs)
    except Exception as error:  # noqa: BLE001 (onnxruntime has no base class of its own, and the test reports it)
        return {"Error": repr(error)}
    return {
        "Output": session.get_outputs()[0].name,
        "Values": outputs.ravel().tolist(),
        "Metadata": session.get_modelmeta().custom_metadata_map,
    }


print(json.dumps([answer(request) for request in json.load(sys.stdin)]))
