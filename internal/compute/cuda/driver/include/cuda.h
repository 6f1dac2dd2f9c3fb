// Put this folder first on the include path, and gorgonia.org/cu v0.9.6 builds against
// CUDA 13 as well as 12. Five functions gained arguments; these take the old ones.
#ifndef HYBRIDNET_CUDA_H
#define HYBRIDNET_CUDA_H

#include_next <cuda.h>

#if CUDA_VERSION >= 13000

#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges

static inline CUmemLocation hybridnetLocation(CUdevice device) {
  CUmemLocation at = {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device};
  return at;
}

static inline CUresult cuCtxCreate(CUcontext* context, unsigned int flags, CUdevice device) {
  return cuCtxCreate_v4(context, NULL, flags, device);
}

static inline CUresult cuMemAdvise(CUdeviceptr memory, size_t bytes, CUmem_advise advice, CUdevice device) {
  return cuMemAdvise_v2(memory, bytes, advice, hybridnetLocation(device));
}

static inline CUresult cuMemPrefetchAsync(CUdeviceptr memory, size_t bytes, CUdevice device, CUstream stream) {
  return cuMemPrefetchAsync_v2(memory, bytes, hybridnetLocation(device), 0, stream);
}

static inline CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

static inline CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

#endif
#endif
