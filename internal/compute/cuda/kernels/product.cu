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

// There are at most NARROW columns, as in an output layer. A block takes a row.
KERNEL(narrowProduct, Product) {
  __shared__ float partial[WARPS][NARROW];
  for (int64 i = blockIdx.x; i < a.c.rows; i += gridDim.x) {
    float sums[NARROW] = {};
#pragma unroll 2
    for (int p = threadIdx.x; p < a.depth; p += THREADS) {
      const float x = a.x(i, p);
#pragma unroll
      for (int j = 0; j < NARROW; j++) {
        if (j < a.c.cols) sums[j] += x * a.y(p, j);
      }
    }
#pragma unroll
    for (int j = 0; j < NARROW; j++) {
      if (j < a.c.cols) {
        const float sum = warpSum(sums[j]);
        if (threadIdx.x % LANES == 0) partial[threadIdx.x / LANES][j] = sum;
      }
    }
    __syncthreads();
    if (int(threadIdx.x) < a.c.cols) {
      float sum = 0;
      for (int w = 0; w < WARPS; w++) sum += partial[w][threadIdx.x];
      a.put(int(i), threadIdx.x, sum);
    }
    __syncthreads();
  }
}
