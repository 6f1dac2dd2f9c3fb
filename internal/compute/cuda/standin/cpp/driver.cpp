// The stand-in for libcuda.so.1. It is as strict as the manual allows a driver to be:
// nothing runs until its stream is synchronised, new memory holds NaNs, and a page
// that cannot be touched follows each allocation.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "standin.h"

namespace {

enum Result { Success, InvalidValue, OutOfMemory, NoDevice = 100, InvalidContext = 201, InvalidPTX = 218, NotFound = 500, NotInCapture = 900, CaptureSpoilt };

using Work = std::vector<std::function<void()>>;

struct Stream {
  Work queued, captured;
  bool capturing, spoilt;
};

std::recursive_mutex lock;
thread_local void* context;
std::map<const char*, size_t> allocations, pinned;

// Settings that a test may change, and counts that it may read.
std::map<std::string, int64_t> values = {
    {"version", 13000}, {"cards", 2}, {"capability", 90}, {"memory", 4ll << 30}, {"blas", 13},
};

bool holds(const std::map<const char*, size_t>& blocks, const void* p, size_t bytes) {
  auto after = blocks.upper_bound(static_cast<const char*>(p));
  return after != blocks.begin() && (--after, static_cast<const char*>(p) + bytes <= after->first + after->second);
}

const size_t PAGE = sysconf(_SC_PAGESIZE);

size_t pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

char* guarded(std::map<const char*, size_t>& blocks, size_t bytes) {
  char* base = static_cast<char*>(mmap(nullptr, pages(bytes) + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + PAGE;
  mprotect(base, pages(bytes), PROT_READ | PROT_WRITE);
  if (bytes < 4 << 20) memset(base, 0xff, pages(bytes));  // every device has two larger ones, which would take most of the tests' time
  char* first = base + ((pages(bytes) - bytes) & ~size_t(7));
  blocks[first] = bytes;
  return first;
}

// The addresses stay reserved, so that a late use faults.
int retire(std::map<const char*, size_t>& blocks, const char* first, const char* count) {
  const auto found = blocks.find(first);
  if (found == blocks.end()) return InvalidValue;
  mmap(const_cast<char*>(first - uintptr_t(first) % PAGE), pages(found->second), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  values[count] -= found->second;
  blocks.erase(found);
  return Success;
}

}  // namespace

#define ENTER std::lock_guard<std::recursive_mutex> held(lock)
#define ENTER_CONTEXT \
  ENTER;              \
  if (!context) return InvalidContext

bool hasContext() { return context; }

bool onCard(const void* first, size_t bytes) {
  ENTER;
  return holds(allocations, first, bytes);
}

int enqueue(void* stream, std::function<void()> work) {
  ENTER_CONTEXT;
  Stream* s = static_cast<Stream*>(stream);
  if (!s) return InvalidValue;  // the default stream would wait for other streams
  (s->capturing ? s->captured : s->queued).push_back(std::move(work));
  values["enqueued"] += !s->capturing;
  return Success;
}

extern "C" {

int64_t* standinValue(const char* name) {
  ENTER;
  return &values[name];
}

int cuGetErrorString(int code, const char** text) {
  *text = code == OutOfMemory ? "out of memory" : "the stand-in refuses";
  return Success;
}

int cuDriverGetVersion(int* version) { return *version = *standinValue("version"), Success; }
int cuInit(unsigned) { return *standinValue("cards") ? *standinValue("start error") : int(NoDevice); }
int cuDeviceGetCount(int* count) { return *count = *standinValue("cards"), Success; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, Success; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = *standinValue("memory"), Success; }

// A new model is a new card to a process that has started the last.
int cuDeviceGetName(char* name, int room, int) {
  const int model = *standinValue("model");
  snprintf(name, room, model ? "stand-in %d, not a GPU" : "stand-in, not a GPU", model);
  return Success;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  const int capability = *standinValue("capability");
  *value = attribute == 75 ? capability / 10 : capability % 10;
  return attribute == 75 || attribute == 76 ? Success : InvalidValue;
}

int cuDevicePrimaryCtxRetain(void** c, int) { return *c = &values, Success; }
int cuCtxSetCurrent(void* c) { return context = c, Success; }

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  ENTER_CONTEXT;
  *total = values["memory"], *free = *total - values["allocated"] - values["taken"];
  return Success;
}

int cuMemAlloc_v2(char** at, size_t bytes) {
  ENTER_CONTEXT;
  if (bytes == 0) return InvalidValue;
  if (int64_t(bytes) > values["memory"] - values["allocated"] - values["taken"]) return OutOfMemory;
  values["allocated"] += bytes;
  return *at = guarded(allocations, bytes), Success;
}

int cuMemFree_v2(char* at) {
  ENTER_CONTEXT;
  return retire(allocations, at, "allocated");
}

int cuMemHostAlloc(char** at, size_t bytes, unsigned) {
  ENTER_CONTEXT;
  values["pinned"] += bytes;
  return *at = guarded(pinned, bytes), Success;
}

int cuMemFreeHost(char* at) {
  ENTER_CONTEXT;
  return retire(pinned, at, "pinned");
}

int cuStreamCreate(Stream** s, unsigned flags) {
  ENTER_CONTEXT;
  values["streams"]++;
  return *s = new Stream{}, flags == 1 ? Success : InvalidValue;
}

int cuStreamDestroy_v2(Stream* s) {
  ENTER_CONTEXT;
  values["streams"]--;
  return delete s, Success;
}

int cuStreamSynchronize(Stream* s) {
  ENTER_CONTEXT;
  if (s->capturing) return s->spoilt = true, NotInCapture;
  for (auto& work : s->queued) work();
  s->queued.clear();
  return values["fault"];
}

int cuMemsetD8Async(char* dst, unsigned char value, size_t bytes, Stream* s) {
  return onCard(dst, bytes) ? enqueue(s, [=] { memset(dst, value, bytes); }) : InvalidValue;
}

static int copy(Stream* s, void* dst, const void* src, const void* host, const void* card, size_t bytes) {
  ENTER_CONTEXT;
  if (!holds(pinned, host, bytes) || !holds(allocations, card, bytes)) return InvalidValue;
  values[host == src ? "uploads" : "downloads"]++;
  return enqueue(s, [=] { memcpy(dst, src, bytes); });
}

int cuMemcpyHtoDAsync_v2(void* dst, const void* src, size_t bytes, Stream* s) { return copy(s, dst, src, src, dst, bytes); }
int cuMemcpyDtoHAsync_v2(void* dst, const void* src, size_t bytes, Stream* s) { return copy(s, dst, src, dst, src, bytes); }

int cuModuleLoadData(std::string** module, const char* ptx) {
  ENTER_CONTEXT;
  return *module = new std::string(ptx), values["compile error"] ? InvalidPTX : Success;
}

// The PTX must have the kernel too, with a parameter of the same size.
int cuModuleGetFunction(const Kernel** k, const std::string* module, const char* name) {
  *k = findKernel(name);
  return *k && module->find(std::string(" ") + name + "_param_0[" + std::to_string((*k)->bytes) + "]") != std::string::npos ? Success : NotFound;
}

int cuLaunchKernel(const Kernel* k, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, Stream* s,
                   void** parameters, void** extra) {
  if (gx == 0 || gy != 1 || gz != 1 || bx != threadsPerBlock() || by != 1 || bz != 1 || shared || extra) return InvalidValue;
  const uint64_t* words = static_cast<uint64_t*>(parameters[0]);
  // A kernel must be right for any number of blocks, so two launches in three get only a few.
  const unsigned blocks = ++*standinValue("launches") % 3 ? std::min(gx, 3u) : gx;
  return enqueue(s, [k, blocks, copied = std::vector<uint64_t>(words, words + k->bytes / 8)] { runGrid(*k, blocks, copied.data()); });
}

int cuStreamBeginCapture_v2(Stream* s, int) {
  ENTER_CONTEXT;
  if (s->capturing) return InvalidValue;
  s->capturing = true, s->spoilt = values["spoil captures"];
  return Success;
}

int cuStreamEndCapture(Stream* s, Work** graph) {
  ENTER_CONTEXT;
  values["nodes"] = s->captured.size();
  *graph = s->spoilt ? nullptr : new Work(s->captured);
  s->capturing = false, s->captured.clear();
  return *graph ? Success : CaptureSpoilt;
}

int cuGraphInstantiateWithFlags(Work** executable, const Work* graph, unsigned long long) {
  ENTER_CONTEXT;
  values["graphs"]++;
  return *executable = new Work(*graph), Success;
}

int cuGraphDestroy(Work* graph) { return delete graph, Success; }

int cuGraphExecDestroy(Work* executable) {
  ENTER_CONTEXT;
  values["graphs"]--;
  return delete executable, Success;
}

int cuGraphLaunch(const Work* executable, Stream* s) {
  ENTER_CONTEXT;
  values["replays"]++;
  return enqueue(s, [nodes = *executable] {
    for (auto& work : nodes) work();
  });
}
}
