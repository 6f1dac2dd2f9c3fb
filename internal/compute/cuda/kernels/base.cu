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
  const uint64 n = uint64(m.rows) * m.cols, block = part ? (blockIdx.x + gridDim.x * part / parts) % gridDim.x : blockIdx.x;
  for (uint64 at = block * THREADS + threadIdx.x; at < n; at += uint64(gridDim.x) * THREADS) {
    const uint64 i = at / unsigned(m.cols);
    f(int(i), int(at - i * m.cols));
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

// lastToArrive is true in the block that calls it last, which then sees what all the others wrote.
__device__ bool lastToArrive(Clock* clock) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {  // after a barrier, one thread's fences serve the whole block
    __threadfence();
    last = atomicInc(&clock->arrived, gridDim.x - 1) == gridDim.x - 1;
    if (last) __threadfence();
  }
  __syncthreads();
  return last;
}

// positive is max(x, 0), but keeps a NaN, as fmaxf would not.
__device__ float positive(float x) { return x < 0 ? 0 : x; }

enum Map : int { Identity, ReLU, Tanh, Sigmoid, Cosine, Exp, InverseRoot };

struct Sloped {
  float value, slope;
};

__device__ Sloped apply(Map map, float x, float gain) {
  float y, sine;
  switch (map) {
    case ReLU:
      return {positive(x), x > 0 ? 1.0f : 0.0f};
    case Tanh:
      y = tanhf(x);
      return {y, 1 - y * y};
    case Sigmoid:
      y = 1 / (1 + expf(-x));
      return {y, y * (1 - y)};
    case Cosine:
      sincosf(x, &sine, &y);  // unlike __sincosf, accurate for any phase
      return {gain * y, -gain * sine};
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
