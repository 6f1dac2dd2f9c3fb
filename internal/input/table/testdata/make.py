"""Write the fixtures with NumPy, SciPy and openpyxl. Run it in this folder."""

import datetime

import numpy as np
import openpyxl
import scipy.io
from openpyxl.cell.rich_text import CellRichText


def arrays() -> None:
    table = np.array([[0, -1, 2], [3, 4, -5]])
    for name, kind in {"f2": "<f2", "f4": "<f4", "f8": ">f8", "i2": "<i2"}.items():
        np.save(f"{name}.npy", table.astype(kind))
    np.save("fortran.npy", np.asfortranarray(table))
    images = np.arange(2 * 3 * 2 * 5, dtype=np.uint8).reshape(2, 3, 2, 5)
    np.save("planes.npy", np.asfortranarray(images))
    np.save("objects.npy", np.array([None, 1]))
    np.savez_compressed(
        "parts.npz",
        y_test=np.array(["né"]),
        x_test=np.array([[5.5, np.nan]]),
        x_train=np.array([[1.0, 2], [3, 4]]),
        y_train=np.array(["a", "bc"]),
        names=np.array(["p", "q", "r"]),
    )


def workbook() -> None:
    book = openpyxl.Workbook()
    book.worksheets[0]["A1"] = "A cover sheet"
    sheet = book.create_sheet("rows")
    sheet.append(["A title"])
    sheet.append([])
    sheet.append(["day", "x", "ok", CellRichText("la", "bel")])
    for i in range(5):
        x = None if i == 1 else 1.234 + i
        sheet.append([datetime.date(2024, 2, 25 + i), x, i == 0, 'a,"b"'])
    book.save("book.xlsx")


def digits() -> None:
    images = np.arange(2 * 5 * 3 * 2, dtype=np.uint8).reshape(2, 2, 5, 3)
    content = {"X": images.transpose(1, 2, 3, 0), "y": np.array([[10.0], [3]])}
    scipy.io.savemat("digits.mat", content | {"note": "text"})
    content["y"] = content["y"].astype(np.uint8)
    scipy.io.savemat("packed.mat", content, do_compression=True)


arrays()
workbook()
digits()
