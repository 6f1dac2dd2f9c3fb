// Reading a table that has compute.Runs.

// Column is one column of the table, as its readers see it.
struct Column {
  int from;                  // the stored column that has its value, or its run's code
  int level;                 // its place in its run, or −1 if it is in none
  float hot, cold, missing;  // the run's values for that level
};

// Expand is a Move whose source has codes.
struct Expand {
  Move move;
  const Column* columns;
  const Clock* clock;
};

KERNEL(expand, Expand) {
  const Move& m = a.move;
  each(m.dst, [&](int i, int j) {
    const int64 row = m.order ? m.order[a.clock->now.first + i] : m.start ? a.clock->now.first + i - *m.start : i;
    const Column column = a.columns[j];
    float value = static_cast<const float*>(m.src)[row * m.stride + column.from];
    if (column.level >= 0) {
      const int code = int(value);
      value = code < 0 ? column.missing : code == column.level ? column.hot : a.columns[j - column.level + code].cold;
    }
    m.dst(i, j) = value;
  });
}
