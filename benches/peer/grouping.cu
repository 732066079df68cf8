// CUB on segments and keys. A job that an older CUB lacks is left out, and has no peer.
#include "peer.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

// In these, `b` has the offsets of `other` segments.
JOB(segmented_sum, float, int, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, a, out, other, b, b + 1,
                                                   peer->stream);
        },
        other);
}

JOB(segmented_sort, float, int, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, a, out, count, other, b,
                                                      b + 1, peer->stream);
        },
        other);
}

#if __has_include(<cub/device/device_segmented_scan.cuh>)
#include <cub/device/device_segmented_scan.cuh>

JOB(segmented_scan, float, int, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSegmentedScan::InclusiveSegmentedSum(scratch, bytes, a, out, b, b + 1,
                                                                   other, peer->stream);
        },
        other);
}
#endif

#if HAS_FIXED_SEGMENTS
// Rows of `other` elements.
JOB(row_sums, float, void, float) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, a, out, count / other, other,
                                                   peer->stream);
        },
        other);
}
#endif

// For runs, the output has their number in two words and two more unused, room for `other` keys,
// and the totals.
static uint64_t *runs(uint32_t *out) {
    return reinterpret_cast<uint64_t *>(out);
}

JOB(reduce_by_key, uint32_t, float, uint32_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::ReduceByKey(
                scratch, bytes, a, out + 4, b, reinterpret_cast<float *>(out + 4 + other),
                runs(out), cuda::std::plus<>{}, count, peer->stream);
        },
        other);
}

JOB(run_lengths, uint32_t, void, uint32_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceRunLengthEncode::Encode(scratch, bytes, a, out + 4, out + 4 + other,
                                                      runs(out), count, peer->stream);
        },
        other);
}

JOB(dedup, uint32_t, void, uint32_t) {
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSelect::Unique(scratch, bytes, a, out + 4, runs(out), count,
                                             peer->stream);
        },
        other);
}

// The sums of `other` groups, none of them empty: a sort of the bits that matter, and a reduce by
// key.
JOB(groups, uint32_t, float, float) {
    uint32_t *keys = spare<uint32_t>(peer, 4 * (2 * size_t(count) + other + 1));
    if (keys == nullptr) {
        return explain(cudaErrorMemoryAllocation);
    }
    float *values = reinterpret_cast<float *>(keys + count);
    uint32_t *distinct = keys + 2 * size_t(count);
    const int bits = 32 - __builtin_clz((other - 1) | 1);
    return with_scratch(
        peer, count,
        [&](void *scratch, size_t &bytes) {
            size_t sort_bytes = bytes;
            const cudaError_t sorted = cub::DeviceRadixSort::SortPairs(
                scratch, sort_bytes, a, keys, b, values, count, 0, bits, peer->stream);
            const cudaError_t reduced = cub::DeviceReduce::ReduceByKey(
                scratch, bytes, keys, distinct, values, out, distinct + other, cuda::std::plus<>{},
                count, peer->stream);
            bytes = std::max(bytes, sort_bytes);
            return sorted != cudaSuccess ? sorted : reduced;
        },
        other);
}
