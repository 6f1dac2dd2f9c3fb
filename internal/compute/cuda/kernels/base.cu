// What every kernel uses. The files of this folder are compiled as one, in the
// order of their names, and include no header.
//
// A kernel runs in blocks of THREADS threads along x, and is right for any number
// of blocks. It takes one struct, which a Go type beside its launch mirrors. No sum
// depends on the order in which threads run, so a result repeats bit for bit.

#ifndef KERNEL
#define KERNEL(name, Args) extern "C" __global__ void __launch_bounds__(THREADS) name(const Args a)
#endif

constexpr int THREADS = 256, LANES = 32, WARPS = THREADS / LANES;

using int64 = long long;
using uint64 = unsigned long long;

// View is a compute.Matrix. With a stride of 0 its one row stands for all.
struct View {
  float* at;
  int64 stride;
  int rows, cols;

  __device__ explicit operator bool() const { return at != nullptr; }
  __device__ float& operator()(int64 i, int64 j) const { return at[i * stride + j]; }
  __device__ float orElse(int i, int j, float absent) const { return at ? (*this)(i, j) : absent; }
  __device__ void offer(int i, int j, float value) const {
    if (at) (*this)(i, j) = value;
  }
};

// packed reports whether every row of these views starts on 16 bytes, and is whole packs of four. An absent view is.
template <class... Views>
__device__ bool packed(const Views&... m) {
  return ((uint64(m.at) / sizeof(float) | m.stride | m.cols) | ...) % 4 == 0;
}

// Pack is N neighbours in a row, which one instruction moves.
template <int N>
struct alignas(N * sizeof(float)) Pack {
  static constexpr int size = N;
  float values[N];

  __device__ float& operator[](int k) { return values[k]; }
  __device__ void operator+=(const Pack& other) {
    for (int k = 0; k < N; k++) values[k] += other.values[k];
  }
  __device__ static Pack at(const float* first) { return *reinterpret_cast<const Pack*>(first); }
  __device__ void putAt(float* first) const { *reinterpret_cast<Pack*>(first) = *this; }

  __device__ static Pack of(const View& m, int64 i, int64 j) { return at(&m(i, j)); }
  __device__ static Pack orElse(const View& m, int64 i, int64 j, float absent) {
    Pack same;
    for (float& x : same.values) x = absent;
    return m ? of(m, i, j) : same;
  }
  __device__ void offerTo(const View& m, int64 i, int64 j) const {
    if (m) putAt(&m(i, j));
  }
};

// Divisor divides a number that is not negative by multiplying it. The host works out by what.
struct Divisor {
  int value;
  unsigned multiplier, shift;

  __device__ operator int() const { return value; }
  __device__ friend int operator/(int n, const Divisor& d) { return (__umulhi(n, d.multiplier) + n) >> d.shift; }
  __device__ friend int operator%(int n, const Divisor& d) { return n - n / d * d.value; }
};

// Factor is a matrix that may be transposed.
struct Factor {
  const float* at;
  int64 rowStep, colStep;

  __device__ float operator()(int64 i, int64 j) const { return at[i * rowStep + j * colStep]; }
};

struct Step {
  int64 first, number;
  float rate, size;
};

// Clock is the schedule. Its steps follow it in memory, with a spare one after the last.
struct Clock {
  Step now;
  unsigned ticks;
  unsigned arrived;  // see lastToArrive

  __device__ void tick() { now = reinterpret_cast<Step*>(this + 1)[++ticks]; }
};

// each shares a matrix's elements among all the threads, neighbours taking neighbours.
// The parts of a fused kernel start at different blocks, so that small ones run side by side.
template <class F>
__device__ void each(const View& m, F f, int part = 0, int parts = 1) {
  if (m.cols == 0) return;
  const unsigned block = part ? (blockIdx.x + gridDim.x * part / parts) % gridDim.x : blockIdx.x;
  const unsigned cols = m.cols, first = block * THREADS + threadIdx.x, step = gridDim.x * THREADS;
  for (unsigned i = first / cols, j = first % cols; i < unsigned(m.rows);) {
    f(int(i), int(j));
    i += step / cols, j += step % cols;
    if (j >= cols) i++, j -= cols;
  }
}

// eachPack is each for four neighbours at a time if wide is set, and else for one. It gives f a Pack of so many zeros.
template <class F>
__device__ void eachPack(const View& m, bool wide, F f, int part = 0, int parts = 1) {
  if (wide) {
    each(View{m.at, m.stride, m.rows, m.cols / 4}, [&](int i, int j) { f(i, 4 * j, Pack<4>{}); }, part, parts);
  } else {
    each(m, [&](int i, int j) { f(i, j, Pack<1>{}); }, part, parts);
  }
}

// eachRow gives every row to one whole warp.
template <class F>
__device__ void eachRow(int rows, F f) {
  for (int64 i = blockIdx.x * WARPS + threadIdx.x / LANES; i < rows; i += gridDim.x * WARPS) f(int(i), int(threadIdx.x % LANES));
}

template <class T>
__device__ T across(T x, int lanes) { return __shfl_xor_sync(0xffffffffu, x, lanes); }

__device__ float warpSum(float x) {
  for (int lanes = LANES / 2; lanes > 0; lanes /= 2) x += across(x, lanes);
  return x;
}

// arrive is true for the last of so many blocks. One thread calls it, after a barrier, so that its fences serve the whole block.
__device__ bool arrive(unsigned* count, unsigned blocks) {
  __threadfence();
  const bool last = atomicInc(count, blocks - 1) == blocks - 1;
  if (last) __threadfence();
  return last;
}

// lastToArrive is true in the block that calls it last, which then sees what all the others wrote.
__device__ bool lastToArrive(unsigned* count, unsigned blocks) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) last = arrive(count, blocks);
  __syncthreads();
  return last;
}

// positive is max(x, 0), but keeps a NaN, as fmaxf would not.
__device__ float positive(float x) { return x < 0 ? 0 : x; }

enum Map : int { Identity, ReLU, Tanh, Sigmoid, Cosine, Exp, InverseRoot };

struct Sloped {
  float value, slope;
};

// activation is any map but the cosine, whose code is long.
__device__ Sloped activation(Map map, float x) {
  float y;
  switch (map) {
    case ReLU:
      return {positive(x), x > 0 ? 1.0f : 0.0f};
    case Tanh:
      y = tanhf(x);
      return {y, 1 - y * y};
    case Sigmoid:
      y = 1 / (1 + expf(-x));
      return {y, y * (1 - y)};
    case Exp:
      y = expf(x > 60 ? 60 : x);
      return {y, y};
    case InverseRoot:
      y = x < 1e-24f ? 0 : 1 / sqrtf(x);
      return {y, -y * y * y / 2};
    default:
      return {x, 1};
  }
}

__device__ Sloped apply(Map map, float x, float gain) {
  if (map != Cosine) return activation(map, x);
  float sine, cosine;
  sincosf(x, &sine, &cosine);  // unlike __sincosf, accurate for any phase
  return {gain * cosine, -gain * sine};
}

// applyTo puts the activation of x into y, and its slope into slopes if that is present.
template <int N>
__device__ void applyTo(const View& y, const View& slopes, int i, int j, Map map, Pack<N> x) {
  Pack<N> slope;
#pragma unroll
  for (int k = 0; k < N; k++) {
    const Sloped s = activation(map, x[k]);
    x[k] = s.value, slope[k] = s.slope;
  }
  x.offerTo(y, i, j);
  slope.offerTo(slopes, i, j);
}
