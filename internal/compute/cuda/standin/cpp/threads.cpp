// Runs the kernels' own source on one thread of the host, with a fiber for each of a block's.
//
// A fiber runs until it must wait. Launches take the blocks and the threads now in
// rising order and now in falling, so a missing barrier changes the result.
#include <setjmp.h>
#include <ucontext.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "standin.h"

namespace {

struct Index {
  unsigned x;
} threadIdx, blockIdx, gridDim;

void yield();

struct Barrier {
  unsigned waiting, round;
  void wait(unsigned members);
};

constexpr unsigned BLOCK = 256, WARP = 32;
Barrier blockBarrier, warpBarriers[BLOCK / WARP];
bool moved;  // some fiber has got further in this pass

void Barrier::wait(unsigned members) {
  const unsigned mine = round;
  moved = true;
  if (++waiting == members) waiting = 0, round++;
  do yield();  // the last to come waits too, so that all leave in the launch's order
  while (round == mine);
}

void __syncthreads() { blockBarrier.wait(BLOCK); }
void __threadfence() {}
unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
float rsqrtf(float x) { return 1 / sqrtf(x); }

template <class T>
T __shfl_xor_sync(unsigned, T value, int mask) {
  static T slots[2][BLOCK];
  Barrier& warp = warpBarriers[threadIdx.x / WARP];
  T* slot = slots[warp.round % 2];
  slot[threadIdx.x] = value;
  warp.wait(WARP);
  return slot[threadIdx.x ^ mask];
}

unsigned atomicInc(unsigned* at, unsigned limit) {
  const unsigned old = *at;
  *at = old >= limit ? 0 : old + 1;
  return old;
}

std::map<std::string, Kernel> kernels;

}  // namespace

#define __device__
#define __shared__ static
#define KERNEL(name, Args)                                                                                       \
  void name(const Args a);                                                                                       \
  const bool name##Listed =                                                                                      \
      kernels.emplace(#name, Kernel{[](const void* p) { name(*static_cast<const Args*>(p)); }, sizeof(Args)}).second; \
  void name(const Args a)

namespace card {
#include "kernels.cu"
static_assert(THREADS == BLOCK && LANES == WARP);
}  // namespace card

namespace {

struct Fiber {
  jmp_buf at;
  bool done;
  alignas(64) char stack[32 << 10];
} fibers[BLOCK];

jmp_buf scheduler;
const Kernel* running;
const void* argument;

// swapcontext would make a system call at every switch.
void yield() {
  if (!_setjmp(fibers[threadIdx.x].at)) _longjmp(scheduler, 1);
}

void live() {
  for (;;) {
    yield();
    running->run(argument);
    fibers[threadIdx.x].done = moved = true;
  }
}

[[gnu::noinline]] void begin(Fiber& f) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = f.stack, context.uc_stack.ss_size = sizeof f.stack;
  makecontext(&context, live, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

[[gnu::noinline]] void resume(Fiber& f) {
  if (!_setjmp(scheduler)) _longjmp(f.at, 1);
}

void runBlock(bool falling) {
  for (Fiber& f : fibers) f.done = false;
  for (unsigned left = BLOCK; left > 0;) {
    moved = false;
    for (unsigned t = 0; t < BLOCK; t++) {
      threadIdx.x = falling ? BLOCK - 1 - t : t;
      Fiber& f = fibers[threadIdx.x];
      if (f.done) continue;
      resume(f);
      left -= f.done;
    }
    if (!moved) {
      fputs("stand-in: a barrier is not reached by all its threads\n", stderr);
      abort();
    }
  }
}

}  // namespace

unsigned threadsPerBlock() { return BLOCK; }

const Kernel* findKernel(const std::string& name) {
  const auto found = kernels.find(name);
  return found == kernels.end() ? nullptr : &found->second;
}

void runGrid(const Kernel& k, unsigned blocks, const void* parameter) {
  static unsigned launches;
  if (launches++ == 0) {
    for (threadIdx.x = 0; threadIdx.x < BLOCK; threadIdx.x++) begin(fibers[threadIdx.x]);
  }
  // Not the count's own parity, which would follow the number of launches in a step.
  const bool falling = __builtin_parity(launches);
  running = &k, argument = parameter, gridDim.x = blocks;
  for (unsigned b = 0; b < blocks; b++) {
    blockIdx.x = falling ? blocks - 1 - b : b;
    runBlock(falling);
  }
}
