// What a CUDA programmer would write in place of a `#[gpu]` function: CUB fused by hand with
// iterators, or a kernel with 16-byte loads.
#include "peer.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>
#include <cuda/std/tuple>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#if HAS_TRANSFORM_REDUCE
struct Revenue {
    uint32_t from, to;

    template <typename Row> __device__ double operator()(const Row &row) const {
        const uint32_t day = cuda::std::get<0>(row);
        const float discount = cuda::std::get<1>(row);
        const uint16_t quantity = cuda::std::get<2>(row);
        const double price = cuda::std::get<3>(row);
        const bool kept =
            day >= from && day < to && discount >= 0.45f && discount < 0.73f && quantity < 30000;
        return kept ? price * discount : 0.0;
    }
};

EXPORT peer_q6(Peer *peer, const uint32_t *day, const float *discount, const uint16_t *quantity,
               const double *price, uint32_t from, uint32_t to, double *total, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::TransformReduce(
            scratch, bytes, thrust::make_zip_iterator(day, discount, quantity, price), total, count,
            cuda::std::plus<>{}, Revenue{from, to}, 0.0, peer->stream);
    });
}
#endif

struct Extremes {
    float least, greatest;
    int index;
};

#if HAS_INDEX_OUTPUT
EXPORT peer_argmin(Peer *peer, const float *in, Extremes *found, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ArgMin(scratch, bytes, in, &found->least, &found->index, count,
                                         peer->stream);
    });
}
#endif

#if HAS_TRANSFORM_REDUCE
struct ToExtremes {
    template <typename Row> __device__ Extremes operator()(const Row &row) const {
        const float value = cuda::std::get<1>(row);
        return {value, value, cuda::std::get<0>(row)};
    }
};

// CUB's operators must commute, so a tie is settled by the index.
struct Wider {
    __device__ Extremes operator()(const Extremes &a, const Extremes &b) const {
        const bool later = b.least < a.least || (b.least == a.least && b.index < a.index);
        return {later ? b.least : a.least, fmaxf(a.greatest, b.greatest),
                later ? b.index : a.index};
    }
};

EXPORT peer_extremes(Peer *peer, const float *in, Extremes *found, int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::TransformReduce(
            scratch, bytes, thrust::make_zip_iterator(thrust::counting_iterator<int>(0), in), found,
            count, Wider{}, ToExtremes{}, Extremes{INFINITY, -INFINITY, count}, peer->stream);
    });
}
#endif

struct IsBelow {
    float bound;

    __device__ bool operator()(float value) const {
        return value < bound;
    }
};

struct Square {
    __host__ __device__ float operator()(float value) const {
        return value * value;
    }
};

EXPORT peer_filter_map(Peer *peer, const float *in, float bound, float *out, uint64_t *kept,
                       int count) {
    return with_scratch(peer, count, [&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, in,
                                     thrust::make_transform_output_iterator(out, Square{}), kept,
                                     count, IsBelow{bound}, peer->stream);
    });
}

template <typename T> struct Option {
    T rate, volatility;

    __device__ void price(T spot, T strike, T years, T &call, T &put) const {
        const T spread = volatility * sqrt(years);
        const T d1 =
            (log(spot / strike) + (rate + T(0.5) * volatility * volatility) * years) / spread;
        const T discounted = strike * exp(-rate * years);
        const T scale = T(-0.70710678118654752);
        call = T(0.5) * (spot * erfc(scale * d1) - discounted * erfc(scale * (d1 - spread)));
        put = call - spot + discounted;
    }
};

template <typename T> struct alignas(16) Packet {
    static constexpr int LEN = 16 / sizeof(T);
    T at[LEN];
};

template <typename T>
__global__ void black_scholes(const T *__restrict__ spot, const T *__restrict__ strike,
                              const T *__restrict__ years, Option<T> option, T *__restrict__ call,
                              T *__restrict__ put, int count) {
    using P = Packet<T>;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count / P::LEN) {
        const P s = reinterpret_cast<const P *>(spot)[i];
        const P k = reinterpret_cast<const P *>(strike)[i];
        const P t = reinterpret_cast<const P *>(years)[i];
        P calls, puts;
#pragma unroll
        for (int n = 0; n < P::LEN; n++) {
            option.price(s.at[n], k.at[n], t.at[n], calls.at[n], puts.at[n]);
        }
        reinterpret_cast<P *>(call)[i] = calls;
        reinterpret_cast<P *>(put)[i] = puts;
    } else if (i == count / P::LEN) {
        for (int n = i * P::LEN; n < count; n++) {
            option.price(spot[n], strike[n], years[n], call[n], put[n]);
        }
    }
}

// The buffers must start on 16 bytes.
template <typename T>
static const char *price(Peer *peer, const T *spot, const T *strike, const T *years, double rate,
                         double volatility, T *call, T *put, int count) {
    const int blocks = count / Packet<T>::LEN / 256 + 1;
    black_scholes<<<blocks, 256, 0, peer->stream>>>(
        spot, strike, years, Option<T>{T(rate), T(volatility)}, call, put, count);
    return explain(cudaGetLastError());
}

EXPORT peer_black_scholes(Peer *peer, const void *spot, const void *strike, const void *years,
                          double rate, double volatility, void *call, void *put, int count,
                          int is_double) {
    const auto run = [&](auto zero) {
        using T = decltype(zero);
        return price(peer, static_cast<const T *>(spot), static_cast<const T *>(strike),
                     static_cast<const T *>(years), rate, volatility, static_cast<T *>(call),
                     static_cast<T *>(put), count);
    };
    return is_double ? run(0.0) : run(0.0f);
}
