// Kernel functions. Package compute has their formulas.

constexpr float RESOLUTION = 1e-6f;
constexpr double PI = 3.14159265358979323846;

enum Shape : int { Gaussian, Matern12, Matern32, Matern52 };

struct Radial {
  View k, slope, rowNorms, colNorms;
  Shape shape;
  float gamma;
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
    const float norms = a.rowNorms(0, i) + a.colNorms(0, j), d2 = norms - 2 * a.k(i, j);
    Sloped k;
    if (a.shape == Gaussian) {
      k.value = expf(-a.gamma * positive(d2));
      k.slope = -2 * a.gamma * k.value;
    } else {
      k = matern(a.shape, a.gamma, d2 <= RESOLUTION * norms ? 0 : d2);
    }
    a.k(i, j) = k.value;
    a.slope.offer(i, j, k.slope);
  });
}

struct Zonal {
  View k, slope, rowSlope, colSlope, rowNorms, colNorms;
  int degree;
  float gamma, offset;

  __device__ void put(int i, int j, float value, float byDot, float byRow, float byCol) const {
    k(i, j) = value;
    slope.offer(i, j, byDot);
    rowSlope.offer(i, j, byRow);
    colSlope.offer(i, j, byCol);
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
    if (1 - fabs(cosine) <= RESOLUTION) cosine = copysign(1.0, cosine);
    const double sine = sqrt(1 - cosine * cosine), j0 = acos(-cosine), j1 = sine + j0 * cosine;
    double value = j0, byDot = sine > 0 ? 1 / (sine * lengths) : 0;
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
