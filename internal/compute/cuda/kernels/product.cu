// What follows a product of cuBLAS's, and the products too small to be worth two kernels.

// Product sets c = map(scale·x·y + bias) ⊙ times.
struct Product {
  View c, bias, slope, times;
  Factor x, y;
  int depth;
  float scale, gain;
  Map map;

  __device__ void put(int i, int j, float sum) const {
    const Sloped s = apply(map, scale * sum + bias.orElse(i, j, 0), gain);
    c(i, j) = s.value * times.orElse(i, j, 1);
    slope.offer(i, j, s.slope);
  }
};

// c holds x·y already.
KERNEL(finishProduct, Product) {
  each(a.c, [&](int i, int j) { a.put(i, j, a.c(i, j)); });
}

// There are few terms, as on the way back from an output layer.
KERNEL(shallowProduct, Product) {
  each(a.c, [&](int i, int j) {
    float sum = 0;
    for (int p = 0; p < a.depth; p++) sum += a.x(i, p) * a.y(p, j);
    a.put(i, j, sum);
  });
}

constexpr int NARROW = 16;

// There are at most NARROW columns, as in an output layer. A block takes a row, and neighbouring threads neighbouring columns.
KERNEL(narrowProduct, Product) {
  constexpr int SHARES = THREADS / NARROW;
  __shared__ float partial[SHARES][NARROW];
  const int share = threadIdx.x / NARROW, j = threadIdx.x % NARROW;
  for (int64 i = blockIdx.x; i < a.c.rows; i += gridDim.x) {
    float sum = 0;
    if (j < a.c.cols) {
#pragma unroll 16
      for (int p = share; p < a.depth; p += SHARES) sum += a.x(i, p) * a.y(p, j);
    }
    partial[share][j] = sum;
    __syncthreads();
    if (share == 0 && j < a.c.cols) {
      for (int other = 1; other < SHARES; other++) sum += partial[other][j];
      a.put(int(i), j, sum);
    }
    __syncthreads();
  }
}
