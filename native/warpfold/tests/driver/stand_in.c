// Stands in for libcuda and for NVRTC. Device memory is host memory, and kernels do nothing.
// A test can make a function fail, and read which were called.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static char calls[1 << 16], failing[64];
static int failure, failures_left;
static atomic_flag is_logging = ATOMIC_FLAG_INIT;

void stand_in_fail(const char* function, int status, int times) {
  strncpy(failing, function, sizeof failing - 1);
  failure = status;
  failures_left = times;
}

// Moves the names of the functions called so far into `text`, which has 64 KB.
void stand_in_take_calls(char* text) {
  strcpy(text, calls);
  calls[0] = 0;
}

static int enter(const char* function) {
  while (atomic_flag_test_and_set(&is_logging)) continue;
  if (strlen(calls) + strlen(function) + 2 < sizeof calls) strcat(strcat(calls, function), " ");
  atomic_flag_clear(&is_logging);
  return strcmp(function, failing) == 0 && failures_left-- > 0 ? failure : 0;
}

#define FUNCTION(name, body, ...) \
  int name(__VA_ARGS__) {         \
    int status = enter(#name);    \
    if (status == 0) body;        \
    return status;                \
  }
#define IDLE(name) FUNCTION(name, {}, void)
#define MAKES_HANDLE(name) FUNCTION(name, *handle = calls, void** handle)

// Like an old driver, it has no name for the newer statuses.
int cuGetErrorName(int status, const char** name) {
  *name = status == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
  return *name ? 0 : 1;
}

// Devices 0 and 1 are whole cards, and 2 is a MIG instance.
static const unsigned char CARDS[3][16] = {{0xab, 0x01, [15] = 0xff}, {0xab, 0x02}, {0xcd, 0x03}};
static const unsigned char INSTANCE[16] = {0xef, 0x04};

IDLE(cuInit)
FUNCTION(cuDriverGetVersion, *version = 13000, int* version)
FUNCTION(cuDeviceGetCount, *count = 3, int* count)
FUNCTION(cuDeviceGet, *device = ordinal, int* device, int ordinal)
FUNCTION(cuDeviceGetName, strncpy(name, "Stand-in", length), char* name, int length)
FUNCTION(cuDeviceGetUuid, memcpy(uuid, CARDS[device], 16), void* uuid, int device)
FUNCTION(cuDeviceGetUuid_v2, memcpy(uuid, device == 2 ? INSTANCE : CARDS[device], 16), void* uuid,
         int device)
// The architecture and the shared memory are those of an H100.
FUNCTION(cuDeviceGetAttribute, *value = which == 75 ? 9 : which == 76 ? 0 : 227 << 10, int* value,
         int which)
MAKES_HANDLE(cuDevicePrimaryCtxRetain)
IDLE(cuCtxSetCurrent)
IDLE(cuCtxSynchronize)
MAKES_HANDLE(cuStreamCreate)
IDLE(cuStreamSynchronize)

FUNCTION(cuMemGetInfo_v2, *available = *total = 1 << 30, size_t* available, size_t* total)
MAKES_HANDLE(cuMemPoolCreate)
IDLE(cuMemPoolSetAttribute)
IDLE(cuMemPoolTrimTo)
FUNCTION(cuMemAllocFromPoolAsync, *address = calloc(bytes, 1), void** address, size_t bytes)
FUNCTION(cuMemHostAlloc, *address = malloc(bytes), void** address, size_t bytes)
FUNCTION(cuMemFreeAsync, free(address), void* address)
FUNCTION(cuMemFreeHost, free(address), void* address)
FUNCTION(cuMemsetD8Async, memset(to, byte, bytes), void* to, unsigned char byte, size_t bytes)
FUNCTION(cuMemcpyHtoDAsync_v2, memcpy(to, from, bytes), void* to, const void* from, size_t bytes)
FUNCTION(cuMemcpyDtoHAsync_v2, memcpy(to, from, bytes), void* to, const void* from, size_t bytes)

MAKES_HANDLE(cuModuleLoadData)
MAKES_HANDLE(cuModuleGetFunction)
IDLE(cuFuncSetAttribute)
IDLE(cuModuleUnload)
IDLE(cuLaunchKernel)

FUNCTION(nvrtcVersion, (*major = 13, *minor = 0), int* major, int* minor)
FUNCTION(nvrtcGetNumSupportedArchs, *count = 1, int* count)
FUNCTION(nvrtcGetSupportedArchs, *architectures = 90, int* architectures)
MAKES_HANDLE(nvrtcCreateProgram)
IDLE(nvrtcCompileProgram)
IDLE(nvrtcDestroyProgram)
FUNCTION(nvrtcGetProgramLogSize, *size = 1, void* program, size_t* size)
FUNCTION(nvrtcGetProgramLog, *log = 0, void* program, char* log)
FUNCTION(nvrtcGetCUBINSize, *size = 1, void* program, size_t* size)
FUNCTION(nvrtcGetCUBIN, *cubin = 0, void* program, char* cubin)
