// Calls to CUB, with 32-bit counts.
#include "peer.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>
#include <cuda/std/tuple>
#include <thrust/iterator/counting_iterator.h>

#if HAS_TRANSFORM
#include <cub/device/device_transform.cuh>

EXPORT peer_add_f32(Peer *peer, const float *a, const float *b, float *c, int count) {
    return explain(cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, count,
                                                   cuda::std::plus<float>{}, peer->stream));
}
#endif

EXPORT peer_sum_f32(Peer *peer, const float *in, float *total, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, in, total, count, peer->stream);
    });
}

EXPORT peer_min_f32(Peer *peer, const float *in, float *total, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Min(scratch, bytes, in, total, count, peer->stream);
    });
}

EXPORT peer_max_f32(Peer *peer, const float *in, float *total, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Max(scratch, bytes, in, total, count, peer->stream);
    });
}

#if HAS_TRANSFORM_REDUCE
// The area of one strip under 4 / (1 + x^2), by its midpoint.
struct Strip {
    double width;

    __host__ __device__ double operator()(int index) const {
        const double x = (index + 0.5) * width;
        // A reciprocal, as in ours, which is quicker than a quotient.
        return 4.0 * width * (1.0 / fma(x, x, 1.0));
    }
};

EXPORT peer_pi_f64(Peer *peer, double *total, int steps) {
    return with_scratch(peer, steps, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::counting_iterator<int>(0),
                                                  total, steps, cuda::std::plus<>{},
                                                  Strip{1.0 / steps}, 0.0, peer->stream);
    });
}
#endif

template <typename T> static const char *scan(Peer *peer, const T *in, T *out, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count, peer->stream);
    });
}

EXPORT peer_scan_u32(Peer *peer, const uint32_t *in, uint32_t *out, int count) {
    return scan(peer, in, out, count);
}

EXPORT peer_scan_f32(Peer *peer, const float *in, float *out, int count) {
    return scan(peer, in, out, count);
}

struct Below {
    float bound;

    __host__ __device__ bool operator()(float value) const {
        return value < bound;
    }
};

EXPORT peer_select_f32(Peer *peer, const float *in, float bound, float *out, uint64_t *kept,
                       int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, in, out, kept, count, Below{bound},
                                     peer->stream);
    });
}

EXPORT peer_histogram_f32(Peer *peer, const float *in, float low, float high, uint32_t *counts,
                          int bins, int count) {
    const auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, counts, bins + 1, low, high,
                                                   count, peer->stream);
    };
    return with_scratch(peer, count, call, bins);
}

// CUB's double buffers never copy the result back: `in_spare` says where it is.
EXPORT peer_sort_u32(Peer *peer, uint32_t *keys, uint32_t *spare_keys, int count, int *in_spare) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        cub::DoubleBuffer<uint32_t> both_keys(keys, spare_keys);
        const cudaError_t error =
            cub::DeviceRadixSort::SortKeys(scratch, bytes, both_keys, count, 0, 32, peer->stream);
        *in_spare = both_keys.selector;
        return error;
    });
}

EXPORT peer_sort_pairs_u32(Peer *peer, uint32_t *keys, uint32_t *spare_keys, uint32_t *values,
                           uint32_t *spare_values, int count, int *in_spare) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        cub::DoubleBuffer<uint32_t> both_keys(keys, spare_keys);
        cub::DoubleBuffer<uint32_t> both_values(values, spare_values);
        const cudaError_t error = cub::DeviceRadixSort::SortPairs(
            scratch, bytes, both_keys, both_values, count, 0, 32, peer->stream);
        *in_spare = both_keys.selector;
        return error;
    });
}
