// Reading a table that has compute.Runs.

// Column is one column of the table, as its readers see it.
struct Column {
  int from;                  // the stored column that has its value, or its run's code
  int level;                 // its place in its run, or −1 if it is in none
  float hot, cold, missing;  // the run's values for that level
};

// Expand chooses its rows as Move does.
struct Expand {
  View dst;
  const float* src;
  int64 stride;
  const int* order;
  const int64* start;
  const Column* columns;
  const Clock* clock;
};

KERNEL(expand, Expand) {
  each(a.dst, [&](int i, int j) {
    const int64 row = a.order ? a.order[a.clock->now.first + i] : a.start ? a.clock->now.first + i - *a.start : i;
    const Column column = a.columns[j];
    float value = a.src[row * a.stride + column.from];
    if (column.level >= 0) {
      const int code = int(value);
      value = code < 0 ? column.missing : code == column.level ? column.hot : a.columns[j - column.level + code].cold;
    }
    a.dst(i, j) = value;
  });
}
