// Dropout masks, perturbations and augmentation, with the very bits that package random gives.

struct Draw {
  View dst, src, plus, minus;
  const Clock* clock;
  unsigned key[2];
  float scale;

  // word returns one of the four words of Philox4x32-10 at the counter (i<<32 + block, the step's number).
  __device__ unsigned word(int i, int block, int which) const {
    const uint64 number = clock->now.number;
    unsigned c0 = block, c1 = i, c2 = unsigned(number), c3 = unsigned(number >> 32), k0 = key[0], k1 = key[1];
    for (int round = 0; round < 10; round++, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
      const uint64 p = 0xD2511F53ull * c0, q = 0xCD9E8D57ull * c2;
      c0 = unsigned(q >> 32) ^ c1 ^ k0, c1 = unsigned(q), c2 = unsigned(p >> 32) ^ c3 ^ k1, c3 = unsigned(p);
    }
    return which == 0 ? c0 : which == 1 ? c1 : which == 2 ? c2 : c3;
  }

  __device__ float sign(int i, int j) const { return word(i, j / 128, j / 32 % 4) >> j % 32 & 1 ? -1 : 1; }
};

// The scale is the rate, which is under 1. ptxas 12.0 crashes on a kernel that is named just "mask".
KERNEL(dropoutMask, Draw) {
  const uint64 threshold = uint64(a.scale * 4294967296.0f);
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.word(i, j / 4, j % 4) < threshold ? 0 : 1 / (1 - a.scale); });
}

KERNEL(perturb, Draw) {
  const float size = a.scale * a.clock->now.size;
  each(a.dst, [&](int i, int j) { a.dst(i, j) = a.src(i, j) + size * a.sign(i, j); });
}

KERNEL(estimate, Draw) {
  const float scale = a.scale / (2 * a.clock->now.size);
  each(a.dst, [&](int i, int j) {
    const int at = a.plus.cols == 1 ? 0 : i;
    a.dst(i, j) += scale * (a.plus(0, at) - a.minus(0, at)) * a.sign(i, j);
  });
}

struct Jitter {
  Draw draw;
  int height, width, channels, shift, flip;
};

KERNEL(jitter, Jitter) {
  const Draw& d = a.draw;
  each(d.dst, [&](int i, int j) {
    const unsigned range = 2 * a.shift + 1;
    const int pixel = j / a.channels, col = a.flip && d.word(0, i, 2) % 2 ? a.width - 1 - pixel % a.width : pixel % a.width;
    const int y = pixel / a.width + int(d.word(0, i, 0) % range) - a.shift, x = col + int(d.word(0, i, 1) % range) - a.shift;
    d.dst(i, j) = y >= 0 && y < a.height && x >= 0 && x < a.width ? d.src(i, (y * a.width + x) * a.channels + j % a.channels) : 0;
  });
}
