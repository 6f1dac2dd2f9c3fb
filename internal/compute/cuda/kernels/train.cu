// The loss, and the trainers' rules.

struct Loss {
  View z, t, each, grad, history, totals;
  float* rows;  // room for each row's loss and whether it is right
  Clock* clock;
  int squared;
};

// firstLargest returns the column of row i's largest value, in every lane.
__device__ int firstLargest(const View& m, int i, int lane) {
  int best = 0;
  float most = m(i, 0);
  for (int j = lane; j < m.cols; j += LANES) {
    if (m(i, j) > most) best = j, most = m(i, j);
  }
  for (int lanes = LANES / 2; lanes > 0; lanes /= 2) {
    const int other = across(best, lanes);
    const float value = across(most, lanes);
    if (value > most || (value == most && other < best)) best = other, most = value;
  }
  return best;
}

__device__ float squaredError(const Loss& a, int i, int lane) {
  float sum = 0;
  for (int j = lane; j < a.z.cols; j += LANES) {
    const float miss = a.z(i, j) - a.t(i, j);
    sum += miss * miss;
    a.grad.offer(i, j, miss * (2 / (float(a.z.cols) * a.z.rows)));
  }
  return warpSum(sum) / a.z.cols;
}

__device__ float crossEntropy(const Loss& a, int i, int lane, float largest) {
  float sum = 0, weight = 0, dot = 0;
  for (int j = lane; j < a.z.cols; j += LANES) {
    const float shifted = a.z(i, j) - largest;
    sum += expf(shifted), weight += a.t(i, j), dot += a.t(i, j) * shifted;
  }
  sum = warpSum(sum), weight = warpSum(weight), dot = warpSum(dot);
  for (int j = lane; a.grad && j < a.z.cols; j += LANES) {
    a.grad(i, j) = (expf(a.z(i, j) - largest) / sum * weight - a.t(i, j)) / a.z.rows;
  }
  return weight * logf(sum) - dot;
}

KERNEL(loss, Loss) {
  eachRow(a.z.rows, [&](int i, int lane) {
    for (int j = lane; a.history && j < a.z.cols; j += LANES) a.history(a.clock->now.first + i, j) = a.z(i, j);
    float loss;
    bool right = false;
    if (a.squared) {
      loss = squaredError(a, i, lane);
    } else {
      const int guess = firstLargest(a.z, i, lane);
      right = guess == firstLargest(a.t, i, lane);
      loss = crossEntropy(a, i, lane, a.z(i, guess));
    }
    if (lane != 0) return;
    a.each.offer(0, i, loss);
    if (a.totals) a.rows[i] = loss, a.rows[int64(a.z.rows) + i] = right;
  });
  if (!a.totals || !lastToArrive(&a.clock->arrived, gridDim.x) || threadIdx.x >= 2 * LANES) return;
  // A warp for each total. The reads must not be served from this multiprocessor's cache.
  const int total = threadIdx.x / LANES, lane = threadIdx.x % LANES;
  const volatile float* rows = a.rows + int64(a.z.rows) * total;
  float sum = 0;
  for (int i = lane; i < a.z.rows; i += LANES) sum += rows[i];
  sum = warpSum(sum);
  if (lane == 0) a.totals(0, total) += sum;
}

enum Rule : int { Momentum, RMSprop, Adam };

struct Update {
  View w, grad, m, v;
  Rule rule;
  float beta1, beta2, epsilon, decay, pace;
  float logBeta1, logBeta2;
};

constexpr int UPDATES = 8;

// Updates are those of several tensors, and perhaps the end of the step.
struct Updates {
  Update updates[UPDATES];
  Clock* clock;
  int count, tick;
};

__device__ void follow(const Update u, const Step& step, int part, int parts) {
  float rate = step.rate * u.pace, epsilon = u.epsilon;
  if (u.rule == Adam) {  // the two corrections for bias fold into the rate and ε
    const float root = sqrtf(-expm1f(step.number * u.logBeta2));
    rate *= root / -expm1f(step.number * u.logBeta1), epsilon *= root;
  }
  eachPack(u.w, packed(u.w, u.grad, u.m, u.v), [&](int i, int j, auto pack) {
    auto w = pack.of(u.w, i, j), grad = pack.of(u.grad, i, j), m = pack.orElse(u.m, i, j, 0), v = pack.orElse(u.v, i, j, 0);
#pragma unroll
    for (int k = 0; k < pack.size; k++) {
      const float g = grad[k] + u.decay * w[k];
      v[k] = u.beta2 * v[k] + (1 - u.beta2) * g * g;
      m[k] = u.rule == RMSprop ? g : u.beta1 * m[k] + (u.rule == Adam ? 1 - u.beta1 : 1) * g;
      w[k] -= rate * (u.rule == Momentum ? m[k] : m[k] / (sqrtf(v[k] + 1e-30f) + epsilon));
    }
    m.offerTo(u.m, i, j);
    v.offerTo(u.v, i, j);
    w.offerTo(u.w, i, j);
  }, part, parts);
}

KERNEL(update, Updates) {
  const Step step = a.clock->now;
  __syncthreads();  // the clock may move as soon as every thread has read it
  if (a.tick && threadIdx.x == 0 && arrive(&a.clock->arrived, gridDim.x)) a.clock->tick();
  for (int part = 0; part < a.count; part++) follow(a.updates[part], step, part, a.count);
}
