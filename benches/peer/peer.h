// What the peer keeps between calls, so that a timed call allocates nothing.
//
// Every exported function queues its work on the peer's stream, leaves its result on the device,
// and returns null or the text of an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#define EXPORT extern "C" __attribute__((visibility("default"))) const char *

// The alpha and beta of a cuBLAS call.
template <typename T> struct Factors {
    T one = 1;
    T zero = 0;
};

struct Peer {
    cudaStream_t stream = nullptr;

    // CUB's temporary storage, and the call that it was last sized for.
    void *scratch = nullptr;
    size_t scratch_bytes = 0;
    const void *sized_call = nullptr;
    int64_t sized_count = 0;
    int sized_bins = 0;

    // Made at the first cuBLAS call, since that is slow.
    cublasHandle_t blas = nullptr;
    void *blas_workspace = nullptr;
};

inline const char *explain(cudaError_t error) {
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
