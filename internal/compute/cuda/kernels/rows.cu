// Moving rows, and arithmetic on them.

struct Fill {
  View dst;
  float value;
};

KERNEL(fill, Fill) {
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.value; });
}

// Move sets row i of dst from src. With p the step's first + i, it takes row
// order[p] if there is an order, row p − *start if there is a start, and else row i.
struct Move {
  View dst;
  const void* src;
  int64 stride;
  const int* order;
  const int64* start;
  float scale;  // of bytes
  int bytes;
};

// A batch's inputs and its targets are gathered together.
struct Moves {
  Move moves[2];
  const Clock* clock;
};

KERNEL(move, Moves) {
#pragma unroll
  for (int part = 0; part < 2; part++) {
    const Move& m = a.moves[part];
    each(m.dst, [&](int i, int j) {
      const int64 row = m.order ? m.order[a.clock->now.first + i] : m.start ? a.clock->now.first + i - *m.start : i;
      const int64 at = row * m.stride + j;
      m.dst(i, j) = m.bytes ? static_cast<const unsigned char*>(m.src)[at] * m.scale : static_cast<const float*>(m.src)[at];
    }, part, 2);
  }
}

struct Binary {
  View dst, x, y;
  float scale;
};

KERNEL(add, Binary) {
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.scale * a.x(i, j) + a.y.orElse(i, j, 0); });
}

KERNEL(multiply, Binary) {
  eachPack(a.dst, packed(a.dst, a.x, a.y), [&](int i, int j, auto pack) {
    auto x = pack.of(a.x, i, j), y = pack.of(a.y, i, j);
    for (int k = 0; k < pack.size; k++) x[k] *= y[k];
    x.offerTo(a.dst, i, j);
  });
}

KERNEL(scaleRows, Binary) {
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.x(i, j) * a.y(0, i); });
}

// A block takes LANES columns, and each of its warps some of the rows.
KERNEL(sumColumns, Binary) {
  __shared__ float sums[WARPS][LANES];
  const int lane = threadIdx.x % LANES, warp = threadIdx.x / LANES;
  for (int64 left = blockIdx.x * LANES; left < a.x.cols; left += gridDim.x * LANES) {
    const int64 j = left + lane;
    float sum = 0;
    if (j < a.x.cols) {
#pragma unroll 16
      for (int i = warp; i < a.x.rows; i += WARPS) sum += a.x(i, j);
    }
    sums[warp][lane] = sum;
    __syncthreads();
    if (warp == 0 && j < a.x.cols) {
      for (int w = 1; w < WARPS; w++) sum += sums[w][lane];
      a.dst(0, j) = a.scale * sum;
    }
    __syncthreads();
  }
}

KERNEL(dotRows, Binary) {
  eachRow(a.x.rows, [&](int i, int lane) {
    float sum = 0;
#pragma unroll 4
    for (int j = lane; j < a.x.cols; j += LANES) sum += a.x(i, j) * a.y.orElse(i, j, 1);
    sum = warpSum(sum);
    if (lane == 0) a.dst(0, i) = sum;
  });
}
