// The stand-in for cuBLAS.
#include <algorithm>
#include <cstring>
#include <vector>

#include "standin.h"

namespace {

enum Status { Success, NotInitialised, InvalidValue = 7, NotSupported = 15 };

struct Handle {
  void *stream, *workspace;
};

// rounded keeps so many significant bits of a finite x.
float rounded(float x, int bits) {
  uint32_t word;
  memcpy(&word, &x, 4);
  if (bits < 24 && x - x == 0) word = (word + (1u << (23 - bits))) & ~0u << (24 - bits);
  memcpy(&x, &word, 4);
  return x;
}

// spans checks a matrix stored column by column.
bool spans(const float* at, int rows, int cols, int lead) {
  return lead >= std::max(1, rows) && onCard(at, 4 * (size_t(cols - 1) * lead + rows));
}

}  // namespace

extern "C" {

int cublasGetProperty(int which, int* value) { return *value = which == 0 ? *standinValue("blas") : 0, Success; }
int cublasCreate_v2(Handle** h) { return *h = new Handle{}, hasContext() ? Success : NotInitialised; }
int cublasDestroy_v2(Handle* h) { return delete h, Success; }
int cublasSetStream_v2(Handle* h, void* stream) { return *h = {stream, nullptr}, Success; }
int cublasSetWorkspace_v2(Handle* h, void* at, size_t bytes) { return h->workspace = at, onCard(at, bytes) ? Success : InvalidValue; }

int cublasGemmEx(Handle* h, int transA, int transB, int m, int n, int k, const float* alphaAt, const float* a, int typeA, int lda, const float* b,
                 int typeB, int ldb, const float* betaAt, float* c, int typeC, int ldc, int arithmetic, int algorithm) {
  const int asked = arithmetic == 68 ? 24 : arithmetic == 77 ? 11 : arithmetic == 75 ? 8 : 0;
  const int bits = std::max<int>(asked, *standinValue("least bits"));  // cuBLAS may keep more than it must
  if (!asked || typeA || typeB || typeC || algorithm != -1 || !h->workspace) return NotSupported;
  if (!spans(a, transA ? k : m, transA ? m : k, lda) || !spans(b, transB ? n : k, transB ? k : n, ldb) || !spans(c, m, n, ldc)) return InvalidValue;
  return enqueue(h->stream, [=, alpha = *alphaAt * (1 + *standinValue("product error") / 100.0f), beta = *betaAt] {
    std::vector<float> left(size_t(m) * k), sums(m);
    for (size_t p = 0; p < size_t(k); p++) {
      for (size_t i = 0; i < size_t(m); i++) left[p * m + i] = rounded(transA ? a[i * lda + p] : a[p * lda + i], bits);
    }
    for (size_t j = 0; j < size_t(n); j++) {
      std::fill(sums.begin(), sums.end(), 0);
      for (size_t p = 0; p < size_t(k); p++) {
        const float right = rounded(transB ? b[p * ldb + j] : b[j * ldb + p], bits), *column = &left[p * m];
        for (int i = 0; i < m; i++) sums[i] += column[i] * right;
      }
      for (int i = 0; i < m; i++) c[j * ldc + i] = alpha * sums[i] + (beta == 0 ? 0 : beta * c[j * ldc + i]);
    }
  }) ? NotInitialised : Success;
}
}
