"""Writes the tests' files with Arrow's own library: the same 40 rows as Parquet, packed in several ways, and as CSV."""

import csv
import datetime
import decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = range(40)
START = datetime.datetime(1969, 12, 20, 8, 30, tzinfo=datetime.UTC)
columns: dict[str, tuple[Any, list[Any]]] = {
    "double": (pa.float64(), [None if i % 9 == 4 else (i * 7 % 13) / 3 for i in ROWS]),
    "float": (pa.float32(), [(i * 5 % 17) / 10 for i in ROWS]),
    "half": (pa.float16(), [np.float16((i * 3 % 11 - 5) / 4) for i in ROWS]),
    "unsigned": (pa.uint32(), [4_000_000_000 + i * 11 % 7 * 1_000_000 for i in ROWS]),
    "price": (pa.decimal128(9, 2), [decimal.Decimal(i * 37 % 23 - 9) / 4 for i in ROWS]),
    "flag": (pa.bool_(), [i % 3 == 0 for i in ROWS]),
    "ward": (pa.dictionary(pa.int8(), pa.string()), [["east", "süd", None][i % 5 % 3] for i in ROWS]),
    "day": (pa.date32(), [START.date() + datetime.timedelta(i * 3 % 29) for i in ROWS]),
    "when": (pa.timestamp("ns", "Europe/Paris"), [START + datetime.timedelta(hours=i * 17 % 400) for i in ROWS]),
    "place": (pa.struct([("x", pa.int8())]), [{"x": i * 3 % 8} for i in ROWS]),
    "pair": (pa.list_(pa.float64()), [[i % 6 / 2, i % 7 / 2] for i in ROWS]),
    "__index_level_0__": (pa.int64(), list(ROWS)),
    "y": (pa.string(), ["ab"[i % 2] for i in ROWS]),
}
table = pa.table({name: pa.array(values, kind) for name, (kind, values) in columns.items()})
pq.write_table(table, "snappy.parquet", row_group_size=25, store_schema=False)
pq.write_table(table, "spark.parquet", compression="zstd", use_deprecated_int96_timestamps=True, store_schema=False)

plain = {name: values for name, (_, values) in columns.items()}
with open("plain.csv", "w", newline="") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow([*list(plain)[:9], "place.x", "pair.0", "pair.1", "y"])
    for *first, flag, ward, day, when, place, pair, _, y in zip(*plain.values(), strict=True):
        out.writerow([*first, str(flag).lower(), ward, day, f"{when:%Y-%m-%d %H:%M:%S}", place["x"], *pair, y])
