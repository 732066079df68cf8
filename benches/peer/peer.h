// What the peer keeps between calls, so that a timed call allocates nothing.
//
// Every exported function queues its work on the peer's stream, leaves its result on the device,
// and returns null or the text of an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/version.cuh>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#define EXPORT extern "C" __attribute__((visibility("default"))) const char *

// A function that an older CUB cannot compile is left out, and its rows have no peer.
#define HAS_TRANSFORM_REDUCE (CUB_VERSION >= 200400)
#define HAS_TRANSFORM (CUB_VERSION >= 200800)
#define HAS_INDEX_OUTPUT (CUB_VERSION >= 200800)
#define HAS_FIXED_SEGMENTS (CUB_VERSION >= 300100)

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

    // Room for what one CUB call hands to the next.
    void *spare = nullptr;
    size_t spare_bytes = 0;

    // Made at the first cuBLAS call, since that is slow.
    cublasHandle_t blas = nullptr;
    void *blas_workspace = nullptr;
};

inline const char *explain(cudaError_t error) {
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

// A job with up to two inputs and one output, whose sizes `count` and `other` give.
#define JOB(name, A, B, Out)                                                                       \
    EXPORT peer_##name(Peer *peer, const A *a, const B *b, Out *out, int count, int other)

// At least so many bytes, or null.
template <typename T> static T *spare(Peer *peer, size_t bytes) {
    if (bytes > peer->spare_bytes) {
        cudaFree(peer->spare);
        const bool has_room = cudaMalloc(&peer->spare, bytes) == cudaSuccess;
        peer->spare = has_room ? peer->spare : nullptr;
        peer->spare_bytes = has_room ? bytes : 0;
    }
    return static_cast<T *>(peer->spare);
}

// Runs `call(scratch, bytes)`. A repeated call skips CUB's size query as well as the allocation.
template <typename Call>
static const char *with_scratch(Peer *peer, int64_t count, Call call, int bins = 0) {
    static char identity;
    if (peer->sized_call != &identity || peer->sized_count != count || peer->sized_bins != bins) {
        size_t needed = 0;
        if (const char *error = explain(call(nullptr, needed))) {
            return error;
        }
        if (needed > peer->scratch_bytes) {
            cudaFree(peer->scratch);
            peer->scratch = nullptr;
            peer->scratch_bytes = 0;
            peer->sized_call = nullptr;
            if (const char *error = explain(cudaMalloc(&peer->scratch, needed))) {
                return error;
            }
            peer->scratch_bytes = needed;
        }
        peer->sized_call = &identity;
        peer->sized_count = count;
        peer->sized_bins = bins;
    }
    size_t bytes = peer->scratch_bytes;
    return explain(call(peer->scratch, bytes));
}
