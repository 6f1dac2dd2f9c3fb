// Convolution, pooling and batch normalisation. A row is an image, the channels last.

struct Window {
  int height, width, channels;  // of the inputs
  int down, across;             // of the outputs
  int size, stride, padding;

  // covering calls f with each output pixel whose window has an input pixel, and the tap that lies on it.
  template <class F>
  __device__ void covering(int pixel, F f) const {
    const int y = pixel / width + padding, x = pixel % width + padding;
    for (int u = y % stride; u < size && u <= y; u += stride) {
      for (int v = x % stride; v < size && v <= x; v += stride) {
        const int row = (y - u) / stride, col = (x - v) / stride;
        if (row < down && col < across) f(row * across + col, u * size + v);
      }
    }
  }
};

// A convolution is cuBLAS's product with a matrix of patches, which has a row for each output pixel of each image.
struct Patches {
  View images, patches;
  Window w;
};

KERNEL(cutPatches, Patches) {
  const Window& w = a.w;
  each(a.patches, [&](int row, int j) {
    const int pixels = w.down * w.across, pixel = row % pixels, tap = j / w.channels;
    const int y = pixel / w.across * w.stride + tap / w.size - w.padding, x = pixel % w.across * w.stride + tap % w.size - w.padding;
    const bool inside = y >= 0 && y < w.height && x >= 0 && x < w.width;
    a.patches(row, j) = inside ? a.images(row / pixels, (y * w.width + x) * w.channels + j % w.channels) : 0;
  });
}

KERNEL(sumPatches, Patches) {
  const Window& w = a.w;
  each(a.images, [&](int i, int j) {
    float sum = 0;
    w.covering(j / w.channels, [&](int pixel, int tap) { sum += a.patches(int64(i) * w.down * w.across + pixel, tap * w.channels + j % w.channels); });
    a.images(i, j) = sum;
  });
}

// Activation sets y = map(x + bias), with the bias repeated along a row.
struct Activation {
  View y, slope, x, bias;
  Map map;
};

KERNEL(activate, Activation) {
  each(a.y, [&](int i, int j) {
    const Sloped y = apply(a.map, a.x(i, j) + (a.bias ? a.bias(0, j % a.bias.cols) : 0), 0);
    a.y(i, j) = y.value;
    a.slope.offer(i, j, y.slope);
  });
}

struct Pool {
  View inputs, outputs, choice;
  Window w;
  int average;
};

KERNEL(pool, Pool) {
  const Window& w = a.w;
  each(a.outputs, [&](int i, int j) {
    const int at = j / w.channels, corner = (at / w.across * w.width + at % w.across) * w.stride;
    int best = corner;
    float sum = 0, most = 0;
    for (int tap = 0; tap < w.size * w.size; tap++) {
      const int pixel = corner + tap / w.size * w.width + tap % w.size;
      const float x = a.inputs(i, pixel * w.channels + j % w.channels);
      if (tap == 0 || x > most || (x != x && most == most)) best = pixel, most = x;
      sum += x;
    }
    a.outputs(i, j) = a.average ? sum / (w.size * w.size) : most;
    if (!a.average) a.choice.offer(i, j, best);
  });
}

KERNEL(poolGrad, Pool) {
  const Window& w = a.w;
  each(a.inputs, [&](int i, int j) {
    float sum = 0;
    w.covering(j / w.channels, [&](int pixel, int) {
      const int at = pixel * w.channels + j % w.channels;
      if (a.average || a.choice(i, at) == j / w.channels) sum += a.outputs(i, at);
    });
    a.inputs(i, j) = a.average ? sum / (w.size * w.size) : sum;
  });
}

constexpr float FUZZ = 1e-5f;

// Going back, y is the gradient, and the sums are of it. Going forward they are about the first pixel.
struct Norm {
  View y, slope, x, scale, shift, mean, variance, dScale, dShift;
  View sums;  // each row's, and then each row's second ones
  int examples, back;
  Map map;

  __device__ int channels() const { return scale.cols; }
  __device__ float count() const { return float(examples) * (x.cols / channels()); }
  __device__ float inverse(int c) const { return 1 / sqrtf(variance(0, c) + FUZZ); }
};

// blockSums adds two values over a block's warps, lane by lane, into those of the first warp.
__device__ void blockSums(float& first, float& second) {
  __shared__ float sums[2][WARPS][LANES];
  const int lane = threadIdx.x % LANES, warp = threadIdx.x / LANES;
  __syncthreads();
  sums[0][warp][lane] = first, sums[1][warp][lane] = second;
  __syncthreads();
  for (int w = 1; warp == 0 && w < WARPS; w++) first += sums[0][w][lane], second += sums[1][w][lane];
}

// A block takes LANES channels of one row.
KERNEL(sumPixels, Norm) {
  const int rows = a.sums.rows / 2, wide = (a.channels() + LANES - 1) / LANES;
  for (int64 task = blockIdx.x; task < int64(rows) * wide; task += gridDim.x) {
    const int i = int(task / wide), c = int(task % wide) * LANES + threadIdx.x % LANES;
    float first = 0, second = 0;
    if (c < a.channels()) {
      const float centre = a.back ? a.mean(0, c) : a.x(0, c);
#pragma unroll 4
      for (int64 j = threadIdx.x / LANES * a.channels() + c; j < a.x.cols; j += WARPS * a.channels()) {
        const float moved = a.x(i, j) - centre, g = a.back ? a.y(i, j) * a.slope.orElse(i, int(j), 1) : moved;
        first += g, second += g * moved;
      }
    }
    blockSums(first, second);
    if (threadIdx.x < LANES && c < a.channels()) a.sums(i, c) = first, a.sums(rows + i, c) = second;
  }
}

KERNEL(sumChannels, Norm) {
  const int rows = a.sums.rows / 2;
  for (int left = blockIdx.x * LANES; left < a.channels(); left += gridDim.x * LANES) {
    const int c = left + threadIdx.x % LANES;
    float first = 0, second = 0;
    for (int i = threadIdx.x / LANES; i < rows && c < a.channels(); i += WARPS) first += a.sums(i, c), second += a.sums(rows + i, c);
    blockSums(first, second);
    if (threadIdx.x >= LANES || c >= a.channels()) continue;
    if (a.back) {
      a.dShift(0, c) = first, a.dScale(0, c) = second * a.inverse(c);
    } else {
      const float off = first / a.count();
      a.mean(0, c) = a.x(0, c) + off, a.variance(0, c) = positive(second / a.count() - off * off);
    }
  }
}

KERNEL(normalize, Norm) {
  each(a.y, [&](int i, int j) {
    const int c = j % a.channels();
    const float inverse = a.inverse(c), unit = (a.x(i, j) - a.mean(0, c)) * inverse;
    if (a.back) {
      const float g = a.y(i, j) * a.slope.orElse(i, j, 1);
      a.y(i, j) = a.scale(0, c) * inverse * (i < a.examples ? g - (a.dShift(0, c) + unit * a.dScale(0, c)) / a.count() : g);
    } else {
      const Sloped y = apply(a.map, a.scale(0, c) * unit + a.shift(0, c), 0);
      a.y(i, j) = y.value;
      a.slope.offer(i, j, y.slope);
    }
  });
}

struct Transpose {
  View dst, src;
  int cols;
};

KERNEL(transpose, Transpose) {
  const int rows = a.dst.cols / a.cols;
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.src(i, j % rows * a.cols + j / rows); });
}
