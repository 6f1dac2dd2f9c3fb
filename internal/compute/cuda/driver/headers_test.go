package driver

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// signatures are the parameters that this package passes: p for a pointer or a handle, and else the bytes of an integer.
var signatures = map[string]string{
	"cuGetErrorString": "4p", "cuInit": "4", "cuDeviceGetCount": "p", "cuDeviceGet": "p4", "cuDeviceGetName": "p44",
	"cuDeviceGetAttribute": "p44", "cuDeviceTotalMem_v2": "p4", "cuDevicePrimaryCtxRetain": "p4", "cuCtxSetCurrent": "p",
	"cuMemGetInfo_v2": "pp", "cuMemAlloc_v2": "p8", "cuMemFree_v2": "8", "cuMemHostAlloc": "p84", "cuMemFreeHost": "p",
	"cuStreamCreate": "p4", "cuStreamDestroy_v2": "p", "cuStreamSynchronize": "p", "cuMemsetD8Async": "818p",
	"cuMemcpyHtoDAsync_v2": "8p8p", "cuMemcpyDtoHAsync_v2": "p88p", "cuModuleLoadData": "pp", "cuModuleGetFunction": "ppp",
	"cuLaunchKernel": "p4444444ppp", "cuStreamBeginCapture_v2": "p4", "cuStreamEndCapture": "pp",
	"cuGraphInstantiateWithFlags": "pp8", "cuGraphDestroy": "p", "cuGraphLaunch": "pp", "cuGraphExecDestroy": "p",
	"cublasGetProperty": "4p", "cublasCreate_v2": "p", "cublasDestroy_v2": "p", "cublasSetStream_v2": "pp",
	"cublasSetWorkspace_v2": "pp8", "cublasGemmEx": "p44444pp44p44pp4444",
}

// A C++ compiler compares this package with NVIDIA's own headers.
func TestAgreesWithTheHeaders(t *testing.T) {
	include := os.Getenv("HYBRIDNET_TEST_CUDA_INCLUDE")
	if include == "" {
		t.Skip("HYBRIDNET_TEST_CUDA_INCLUDE does not name a folder with cuda.h and cublas_v2.h; .ci/run cuda does")
	}
	program := bytes.NewBufferString(`#include <cuda.h>
#include <cublas_v2.h>
#include <string_view>
#include <type_traits>
#define TEXT(x) #x
#define EXPANDED(x) std::string_view(TEXT(x))
template <class R, class... A> constexpr bool takes(R (*)(A...), std::string_view want) {
  const char got[] = {(std::is_pointer_v<A> ? 'p' : std::is_floating_point_v<A> ? 'f' : char('0' + sizeof(A)))..., 0};
  return sizeof(R) == 4 && want == got;
}
constexpr auto current(cublasStatus_t (*f)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
  const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t)) { return f; }
`)
	for _, name := range slices.Concat(driverSymbols, blasSymbols) {
		function := name
		if name == "cublasGemmEx" { // C++ has an overload of it
			function = "current(" + name + ")"
		}
		fmt.Fprintf(program, "static_assert(takes(%s, %q));\nstatic_assert(EXPANDED(%s) == %q);\n", function, signatures[name],
			strings.TrimSuffix(name, "_v2"), name)
	}
	for name, value := range map[string]int{
		"CUDA_ERROR_OUT_OF_MEMORY": errorOutOfMemory, "CUDA_ERROR_STUB_LIBRARY": errorStubLibrary,
		"CUDA_ERROR_NO_DEVICE":                         errorNoDevice,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": attributeMajor,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": attributeMinor,
		"CU_STREAM_NON_BLOCKING":                       streamNonBlocking, "CU_STREAM_CAPTURE_MODE_RELAXED": captureModeRelaxed,
		"CUBLAS_COMPUTE_32F": int(FP32), "CUBLAS_COMPUTE_32F_FAST_16BF": int(BF16), "CUBLAS_COMPUTE_32F_FAST_TF32": int(TF32),
		"CUBLAS_STATUS_NOT_INITIALIZED": blasNotStarted, "CUBLAS_STATUS_ALLOC_FAILED": blasAllocFailed, "CUDA_R_32F": blasFloat,
		"CUBLAS_GEMM_DEFAULT": blasAnyAlgorithm,
		"CUBLAS_OP_N":         0, "CUBLAS_OP_T": 1, "MAJOR_VERSION": 0, "MINOR_VERSION": 1, "PATCH_LEVEL": 2,
	} {
		fmt.Fprintf(program, "static_assert(%s == %d);\n", name, value)
	}
	cmd := exec.CommandContext(t.Context(), "g++", "-std=c++17", "-fsyntax-only", "-x", "c++", "-")
	for _, folder := range filepath.SplitList(include) {
		cmd.Args = append(cmd.Args, "-I", folder)
	}
	cmd.Stdin = program
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
}
