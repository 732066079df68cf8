// CUB on orders and statistics. A job that an older CUB lacks is left out, and has no peer.
#include "peer.h"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>
#include <thrust/iterator/counting_iterator.h>

#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>

// The `other` greatest values in any order, and then their indices.
JOB(top, float, void, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            namespace execution = cuda::execution;
            const auto needs = execution::require(execution::determinism::not_guaranteed,
                                                  execution::output_ordering::unsorted);
            return cub::DeviceTopK::MaxPairs(
                scratch, bytes, a, out, thrust::counting_iterator<uint32_t>(0),
                reinterpret_cast<uint32_t *>(out + other), count, other,
                cuda::std::execution::env{cuda::stream_ref{peer->stream}, needs});
        },
        other);
}
#endif

#if __has_include(<cub/device/device_find.cuh>)
#include <cub/device/device_find.cuh>

// `count` queries among `other` keys.
JOB(search, float, float, uint32_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceFind::LowerBound(scratch, bytes, a, other, b, count, out,
                                               cuda::std::less<>{}, cuda::stream_ref{peer->stream});
        },
        other);
}
#endif

static __global__ void middle(const float *sorted, int count, double *median) {
    *median = (double(sorted[(count - 1) / 2]) + sorted[count / 2]) / 2;
}

JOB(median, float, void, double) {
    float *sorted = spare<float>(peer, 4 * size_t(count));
    if (sorted == nullptr) {
        return explain(cudaErrorMemoryAllocation);
    }
    const char *error = with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, a, sorted, count, 0, 32,
                                              peer->stream);
    });
    middle<<<1, 1, 0, peer->stream>>>(sorted, count, out);
    return error;
}

struct BelowHalf {
    __device__ bool operator()(float value) const {
        return value < 0.5f;
    }
};

// The number kept in two words and two more unused, then those, and then the others in reverse.
JOB(partition, float, void, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DevicePartition::If(scratch, bytes, a, out + 4,
                                            reinterpret_cast<uint64_t *>(out), count, BelowHalf{},
                                            peer->stream);
        },
        other);
}

#if __has_include(<cub/device/device_merge.cuh>)
#include <cub/device/device_merge.cuh>

JOB(merge, float, float, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceMerge::MergeKeys(scratch, bytes, a, count, b, other, out,
                                               cuda::std::less<>{}, peer->stream);
        },
        other);
}
#endif

JOB(sort_by, uint32_t, void, uint32_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, a, out, count,
                                                            cuda::std::less<>{}, peer->stream);
        },
        other);
}

#if HAS_TRANSFORM
#include <cub/device/device_transform.cuh>

struct ElementOf {
    const float *values;
    __device__ float operator()(uint32_t index) const {
        return values[index];
    }
};

JOB(gather, float, uint32_t, float) {
    return explain(cub::DeviceTransform::Transform(b, out, count, ElementOf{a}, peer->stream));
}
#endif

#if HAS_INDEX_OUTPUT
// The index, and then the value.
JOB(argmax, float, void, int64_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::ArgMax(scratch, bytes, a, reinterpret_cast<float *>(out + 1),
                                             out, count, peer->stream);
        },
        other);
}
#endif

#if HAS_TRANSFORM_REDUCE
// A sum that keeps its rounding errors, and Chan's merging of moments, as ours are.
struct Compensated {
    double sum, error;
    __device__ Compensated operator()(float value) const {
        return {value, 0};
    }
    __device__ Compensated operator()(const Compensated &a, const Compensated &b) const {
        const double sum = a.sum + b.sum, from_b = sum - a.sum;
        return {sum, a.error + b.error + ((a.sum - (sum - from_b)) + (b.sum - from_b))};
    }
};

struct Moments {
    double variance, mean, count;
    __device__ Moments operator()(float value) const {
        return {0, value, 1};
    }
    __device__ Moments operator()(const Moments &a, const Moments &b) const {
        const double count = a.count + b.count, gap = b.mean - a.mean;
        const double share = count == 0 ? 0 : b.count / count, rest = 1 - share;
        return {a.variance * rest + (b.variance + gap * gap * rest) * share, a.mean + gap * share,
                count};
    }
};

// It leaves the division to the host.
JOB(mean, float, void, Compensated) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::TransformReduce(scratch, bytes, a, out, count, Compensated{},
                                                      Compensated{}, Compensated{}, peer->stream);
        },
        other);
}

JOB(variance, float, void, Moments) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::TransformReduce(scratch, bytes, a, out, count, Moments{},
                                                      Moments{}, Moments{}, peer->stream);
        },
        other);
}
#endif
