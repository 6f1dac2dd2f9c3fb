// Convolution, pooling and batch normalisation. A row is an image, the channels last.

struct Window {
  int height, down, padding;  // of the inputs; of the outputs
  Divisor width, channels;    // of the inputs
  Divisor across, pixels;     // of the outputs
  Divisor size, stride;

  // packs reports whether a pixel's channels are whole packs of four.
  __device__ bool packs() const { return channels.value % 4 == 0; }

  // under returns the input pixel that tap (u, v) lies on at an output pixel, or −1 for the padding.
  __device__ int under(int pixel, int u, int v) const {
    const int y = pixel / across * stride + u - padding, x = pixel % across * stride + v - padding;
    return y >= 0 && y < height && x >= 0 && x < width ? y * width + x : -1;
  }

  // covering calls f with each output pixel whose window has an input pixel, and the tap that lies on it.
  template <class F>
  __device__ void covering(int pixel, F f) const {
    const int y = pixel / width + padding, x = pixel % width + padding;
    for (int u = y % stride, row = y / stride; u < size && row >= 0; u += stride, row--) {
      for (int v = x % stride, col = x / stride; v < size && col >= 0; v += stride, col--) {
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
  eachPack(a.patches, w.packs() && packed(a.images, a.patches), [&](int row, int j, auto x) {
    const int tap = j / w.channels, pixel = w.under(row % w.pixels, tap / w.size, tap % w.size);
    if (pixel >= 0) x = x.of(a.images, row / w.pixels, pixel * w.channels + j % w.channels);
    x.offerTo(a.patches, row, j);
  });
}

KERNEL(sumPatches, Patches) {
  const Window& w = a.w;
  eachPack(a.images, w.packs() && packed(a.images, a.patches), [&](int i, int j, auto sum) {
    w.covering(j / w.channels, [&](int pixel, int tap) {
      sum += sum.of(a.patches, int64(i) * w.pixels + pixel, tap * w.channels + j % w.channels);
    });
    sum.offerTo(a.images, i, j);
  });
}

// Activation sets y = map(x + bias), with the bias repeated along a row.
struct Activation {
  View y, slope, x, bias;
  Divisor period;  // of the bias
  Map map;
};

KERNEL(activate, Activation) {
  eachPack(a.y, packed(a.y, a.slope, a.x, a.bias), [&](int i, int j, auto pack) {
    auto x = pack.of(a.x, i, j);
    x += pack.orElse(a.bias, 0, j % a.period, 0);
    applyTo(a.y, a.slope, i, j, a.map, x);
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
    const int corner = w.under(j / w.channels, 0, 0);
    int best = corner;
    float sum = 0, most = 0;
#pragma unroll 4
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
  eachPack(a.inputs, w.packs() && packed(a.inputs, a.outputs, a.choice), [&](int i, int j, auto sum) {
    w.covering(j / w.channels, [&](int pixel, int) {
      const int at = pixel * w.channels + j % w.channels;
      auto dy = sum.of(a.outputs, i, at), choice = sum.orElse(a.choice, i, at, 0);
      for (int k = 0; k < sum.size; k++) sum[k] += a.average || choice[k] == j / w.channels ? dy[k] : 0;
    });
    for (int k = 0; a.average && k < sum.size; k++) sum[k] /= w.size * w.size;
    sum.offerTo(a.inputs, i, j);
  });
}

constexpr float FUZZ = 1e-5f;

__device__ float inverseDeviation(float variance) { return rsqrtf(variance + FUZZ); }

// Going back, y is the gradient, and the sums are of it. Going forward they are about the first pixel.
struct Norm {
  View y, slope, x, scale, shift, mean, variance, dScale, dShift;
  View sums;  // each row's, and then each row's second ones
  int examples, back;
  Map map;

  __device__ int channels() const { return scale.cols; }
  __device__ float count() const { return float(examples) * (x.cols / channels()); }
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
#pragma unroll 8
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
    if (c < a.channels()) {
#pragma unroll 8
      for (int i = threadIdx.x / LANES; i < rows; i += WARPS) first += a.sums(i, c), second += a.sums(rows + i, c);
    }
    blockSums(first, second);
    if (threadIdx.x >= LANES || c >= a.channels()) continue;
    if (a.back) {
      a.dShift(0, c) = first, a.dScale(0, c) = second * inverseDeviation(a.variance(0, c));
    } else {
      const float off = first / a.count();
      a.mean(0, c) = a.x(0, c) + off, a.variance(0, c) = positive(second / a.count() - off * off);
    }
  }
}

KERNEL(normalize, Norm) {
  const bool wide = packed(a.y, a.slope, a.x, a.scale, a.shift, a.mean, a.variance, a.dScale, a.dShift);
  eachPack(a.y, wide, [&](int i, int j, auto y) {
    const int c = j % a.channels();
    auto x = y.of(a.x, i, j), mean = y.of(a.mean, 0, c), variance = y.of(a.variance, 0, c), scale = y.of(a.scale, 0, c);
    if (!a.back) {
      auto shift = y.of(a.shift, 0, c);
#pragma unroll
      for (int k = 0; k < y.size; k++) y[k] = scale[k] * ((x[k] - mean[k]) * inverseDeviation(variance[k])) + shift[k];
      applyTo(a.y, a.slope, i, j, a.map, y);
      return;
    }
    auto dy = y.of(a.y, i, j), slope = y.orElse(a.slope, i, j, 1), dScale = y.of(a.dScale, 0, c), dShift = y.of(a.dShift, 0, c);
    const float share = 1 / a.count();
#pragma unroll
    for (int k = 0; k < y.size; k++) {
      const float inverse = inverseDeviation(variance[k]), unit = (x[k] - mean[k]) * inverse, g = dy[k] * slope[k];
      y[k] = scale[k] * inverse * (i < a.examples ? g - (dShift[k] + unit * dScale[k]) * share : g);
    }
    y.offerTo(a.y, i, j);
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
