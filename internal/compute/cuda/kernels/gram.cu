// Kernel functions. Package compute has their formulas.

constexpr float FAR = 8, FAR_SHARE = 1.0f / 32, CORNER_SHARE = 1.0f / 1024, RESOLUTION = 1e-6f;
constexpr double PI = 3.14159265358979323846;

enum Shape : int { Gaussian, Matern12, Matern32, Matern52 };

struct Radial {
  View k, slope, near, rowNorms, colNorms, x, y;
  Shape shape;
  float gamma;

  __device__ bool isNear(float d2, float norm, float norms) const {
    if ((shape == Gaussian ? gamma : gamma * gamma) * norm > FAR) return d2 <= FAR_SHARE * norms;
    return shape != Gaussian && d2 <= CORNER_SHARE * norms;
  }

  // Short sums are added up, so that the error hardly grows with the width.
  __device__ float squaredDistance(int i, int j) const {
    constexpr int PART = 32;
    float total = 0;
    for (int from = 0; from < x.cols; from += PART) {
      const int to = from + PART < x.cols ? from + PART : x.cols;
      float sum = 0;
#pragma unroll 8
      for (int p = from; p < to; p++) {
        const float difference = x(i, p) - y(j, p);
        sum += difference * difference;
      }
      total += sum;
    }
    return total;
  }
};

__device__ Sloped matern(Shape shape, float gamma, float d2) {
  const float rate = gamma * sqrtf(2 * shape - 1), s = rate * sqrtf(d2), e = expf(-s);
  if (s == 0) return {1, 0};
  if (shape == Matern12) return {e, -rate * rate * e / s};
  if (shape == Matern32) return {(1 + s) * e, -rate * rate * e};
  return {e + s * e * (1 + s / 3), -rate * rate * (1 + s) * e / 3};
}

KERNEL(radial, Radial) {
  each(a.k, [&](int i, int j) {
    const float norm = a.rowNorms(0, i), norms = norm + a.colNorms(0, j);
    float d2 = norms - 2 * a.k(i, j);
    const bool near = a.isNear(d2, norm, norms);
    if (near) d2 = a.squaredDistance(i, j);
    Sloped k;
    if (a.shape == Gaussian) {
      k.value = expf(-a.gamma * positive(d2));
      k.slope = -2 * a.gamma * k.value;
    } else {
      k = matern(a.shape, a.gamma, d2);
    }
    a.k(i, j) = k.value;
    a.slope.offer(i, j, near ? 0 : k.slope);
    a.near.offer(i, j, near ? k.slope : 0);
  });
}

struct NearGrad {
  View dx, dy, x, y, g, near;
};

// A warp takes a row of dx or of dy. Most rows have no near pair, which one look along them shows.
KERNEL(nearGrad, NearGrad) {
  eachRow(a.dx.rows + a.dy.rows, [&](int task, int lane) {
    const bool ofX = task < a.dx.rows;
    const int i = ofX ? task : task - a.dx.rows;
    const View sums = ofX ? a.dx : a.dy, own = ofX ? a.x : a.y, others = ofX ? a.y : a.x;
    const auto pair = [&](const View& m, int j) { return ofX ? m(i, j) : m(j, i); };
    float any = 0;
#pragma unroll 4
    for (int j = lane; j < others.rows; j += LANES) any += pair(a.near, j);
    if (warpSum(any) == 0) return;
    for (int j = 0; j < others.rows; j++) {
      const float slope = pair(a.near, j);
      if (slope == 0) continue;
      const float weight = slope * pair(a.g, j);
      for (int p = lane; p < own.cols; p += LANES) sums(i, p) += weight * (own(i, p) - others(j, p));
    }
  });
}

struct Zonal {
  View k, slope, rowSlope, colSlope, rowNorms, colNorms, x, y;
  int degree;
  float gamma, offset;

  __device__ void put(int i, int j, float value, float byDot, float byRow, float byCol) const {
    k(i, j) = value;
    slope.offer(i, j, byDot);
    rowSlope.offer(i, j, byRow);
    colSlope.offer(i, j, byCol);
  }

  __device__ double cosineBetween(int i, int j) const {
    double dot = 0, xx = 0, yy = 0;
    for (int p = 0; p < x.cols; p++) {
      const double u = x(i, p), v = y(j, p);
      dot += u * v, xx += u * u, yy += v * v;
    }
    const double cosine = dot / sqrt(xx * yy);
    return fabs(cosine) > 1 ? copysign(1.0, cosine) : cosine;
  }
};

KERNEL(polynomial, Zonal) {
  each(a.k, [&](int i, int j) {
    const float base = a.gamma * a.k(i, j) + a.offset;
    float power = 1;
    for (int n = 1; n < a.degree; n++) power *= base;
    a.put(i, j, power * base, a.degree * a.gamma * power, 0, 0);
  });
}

// In double precision, since acos magnifies an error near ±1.
KERNEL(arcCosine, Zonal) {
  each(a.k, [&](int i, int j) {
    const double dot = a.k(i, j), xx = a.rowNorms(0, i), yy = a.colNorms(0, j), lengths = sqrt(xx * yy);
    if (lengths == 0) return a.put(i, j, a.degree == 0 ? 0.5f : 0, 0, 0, 0);
    double cosine = dot / lengths;
    if (a.degree == 0 && 1 - fabs(cosine) < CORNER_SHARE) cosine = a.cosineBetween(i, j);
    const bool parallel = 1 - fabs(cosine) <= RESOLUTION;
    if (parallel && a.degree > 0) cosine = copysign(1.0, cosine);
    const double sine = sqrt(1 - cosine * cosine), j0 = acos(-cosine), j1 = sine + j0 * cosine;
    double value = j0, byDot = parallel ? 0 : 1 / (sine * lengths);
    if (a.degree == 1) value = lengths * j1, byDot = j0;
    if (a.degree == 2) value = xx * yy * (3 * sine * cosine + j0 * (1 + 2 * cosine * cosine)), byDot = 4 * lengths * j1;
    const double outward = (a.degree * value - dot * byDot) / PI;
    a.put(i, j, value / PI, byDot / PI, outward / xx, outward / yy);
  });
}

enum Term : int { Absolute, Chi, Harmonic };

template <Term term>
__device__ Sloped between(float x, float y) {
  if (term == Absolute) return {fabsf(x - y), x == y ? 0 : copysignf(1, x - y)};
  x = positive(x), y = positive(y);
  const float q = (term == Chi ? x - y : y) / (x + y + 1e-30f);
  return term == Chi ? Sloped{q * (x - y), q * (2 - q)} : Sloped{2 * q * x, 2 * q * q};
}

struct Pairwise {
  View k, slope, x, y;
  Term term;
  Map map;
  float scale;
};

constexpr int TILE = 16, SLAB = 64;

template <Term term>
__device__ float sumSlab(const float* x, const float* y) {
  float sum = 0;
#pragma unroll 8
  for (int p = 0; p < SLAB; p++) sum += between<term>(x[p], y[p]).value;
  return sum;
}

// A block takes a tile of k, through slabs of both sides' coordinates. Every term is 0 at the padding.
KERNEL(pairwise, Pairwise) {
  __shared__ float xs[TILE][SLAB + 1], ys[TILE][SLAB + 1];
  const int64 wide = (a.k.cols + TILE - 1) / TILE, tiles = wide * ((a.k.rows + TILE - 1) / TILE);
  const int row = threadIdx.x / TILE, col = threadIdx.x % TILE;
  for (int64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int top = int(tile / wide) * TILE, left = int(tile % wide) * TILE;
    float sum = 0;
    for (int from = 0; from < a.x.cols; from += SLAB) {
      for (int at = threadIdx.x; at < TILE * SLAB; at += THREADS) {
        const int r = at / SLAB, p = at % SLAB;
        xs[r][p] = top + r < a.x.rows && from + p < a.x.cols ? a.x(top + r, from + p) : 0;
        ys[r][p] = left + r < a.y.rows && from + p < a.y.cols ? a.y(left + r, from + p) : 0;
      }
      __syncthreads();
      const float *x = xs[row], *y = ys[col];
      sum += a.term == Absolute ? sumSlab<Absolute>(x, y) : a.term == Chi ? sumSlab<Chi>(x, y) : sumSlab<Harmonic>(x, y);
      __syncthreads();
    }
    if (top + row < a.k.rows && left + col < a.k.cols) {
      const Sloped k = apply(a.map, a.scale * sum, 0);
      a.k(top + row, left + col) = k.value;
      a.slope.offer(top + row, left + col, k.slope);
    }
  }
}

struct PairwiseGrad {
  View dx, x, y;
  Factor g;
  Term term;
  float scale;

  template <Term t>
  __device__ float sum(int i, int p) const {
    const float own = x(i, p);
    float total = 0;
#pragma unroll 4
    for (int j = 0; j < y.rows; j++) total += g(i, j) * between<t>(own, y(j, p)).slope;
    return total;
  }
};

KERNEL(pairwiseGrad, PairwiseGrad) {
  each(a.dx, [&](int i, int p) {
    a.dx(i, p) = a.scale * (a.term == Absolute ? a.sum<Absolute>(i, p) : a.term == Chi ? a.sum<Chi>(i, p) : a.sum<Harmonic>(i, p));
  });
}
