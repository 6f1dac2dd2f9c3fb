// What the parts of the stand-in share.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

struct Kernel {
  void (*run)(const void* parameter);
  size_t bytes;
};

// In threads.cpp.
const Kernel* findKernel(const std::string& name);
void runGrid(const Kernel& k, unsigned blocks, const void* parameter);
unsigned threadsPerBlock();

// In driver.cpp, for cuBLAS. Enqueue returns a CUresult.
int enqueue(void* stream, std::function<void()> work);
bool onCard(const void* first, size_t bytes);
bool hasContext();
extern "C" int64_t* standinValue(const char* name);
