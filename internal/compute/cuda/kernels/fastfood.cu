// Fastfood. A block takes a row through a whole stack, in three rows of working memory.

constexpr int SHARED_STACK = 2048;

struct Stacks {
  View b, order, g, s, x;
  float* spill;  // each block's working memory, for stacks wider than SHARED_STACK
  float scale;

  __device__ int size() const { return b.cols; }
  __device__ int source(int k, int j) const { return int(order(k, j)) & (size() - 1); }

  __device__ float* work() const {
    __shared__ float near[3 * SHARED_STACK];
    return spill ? spill + 3 * int64(size()) * blockIdx.x : near;
  }

  // along calls f for each place in a stack, and waits for the whole block.
  template <class F>
  __device__ void along(F f) const {
    for (int j = threadIdx.x; j < size(); j += THREADS) f(j);
    __syncthreads();
  }

  __device__ void hadamard(float* v) const {
    for (int step = 1; step < size(); step *= 2) {
      for (int pair = threadIdx.x; pair < size() / 2; pair += THREADS) {
        const int j = 2 * pair - (pair & (step - 1));
        const float low = v[j], high = v[j + step];
        v[j] = low + high, v[j + step] = low - high;
      }
      __syncthreads();
    }
  }

  // spin sets u = ΠHBx and v = HGu, for row i and stack k.
  __device__ void spin(int i, int k, float* u, float* v) const {
    along([&](int j) { v[j] = j < x.cols ? x(i, j) * b(k, j) : 0; });
    hadamard(v);
    along([&](int j) { u[j] = v[source(k, j)]; });
    along([&](int j) { v[j] = u[j] * g(k, j); });
    hadamard(v);
  }
};

struct Fastfood {
  Stacks stacks;
  View y, slope, phase;
  float gain;
};

KERNEL(fastfood, Fastfood) {
  const Stacks& s = a.stacks;
  float *u = s.work(), *v = u + s.size();
  for (int64 task = blockIdx.x; task < int64(a.y.rows) * s.b.rows; task += gridDim.x) {
    const int i = int(task / s.b.rows), k = int(task % s.b.rows), left = k * s.size();
    s.spin(i, k, u, v);
    s.along([&](int j) {
      if (left + j >= a.y.cols) return;
      const Sloped y = apply(Cosine, s.scale * (v[j] * s.s(k, j)) + a.phase(0, left + j), a.gain);
      a.y(i, left + j) = y.value;
      a.slope.offer(i, left + j, y.slope);
    });
  }
}

struct FastfoodGrad {
  Stacks stacks;
  View dy, slope, dx, db, dg, ds;
};

// One block takes all of a row's stacks, so that their shares of dx are added in order.
KERNEL(fastfoodGrad, FastfoodGrad) {
  const Stacks& s = a.stacks;
  float *u = s.work(), *v = u + s.size(), *back = v + s.size();
  for (int i = blockIdx.x; i < a.dy.rows; i += gridDim.x) {
    for (int k = 0; k < s.b.rows; k++) {
      const int left = k * s.size();
      if (a.db) s.spin(i, k, u, v);
      s.along([&](int j) {
        const float top = left + j < a.dy.cols ? s.scale * (a.dy(i, left + j) * a.slope(i, left + j)) : 0;
        if (a.ds) a.ds(i, left + j) = top * v[j];
        back[j] = top * s.s(k, j);
      });
      s.hadamard(back);
      s.along([&](int j) {
        if (a.dg) a.dg(i, left + j) = back[j] * u[j];
        v[s.source(k, j)] = back[j] * s.g(k, j);
      });
      s.hadamard(v);
      s.along([&](int j) {
        a.db.offer(i, left + j, j < s.x.cols ? v[j] * s.x(i, j) : 0);
        if (a.dx && j < s.x.cols) a.dx(i, j) = (k ? a.dx(i, j) : 0) + v[j] * s.b(k, j);
      });
    }
  }
}
