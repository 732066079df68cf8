// Calls to cuBLAS, on row-major matrices.
//
// The default math mode never uses TF32 or an emulated precision unless the environment asks.
#include "peer.h"

// What NVIDIA recommends for Hopper and later.
constexpr size_t WORKSPACE_BYTES = size_t{32} << 20;

static const char *explain(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status);
}

#define TRY(call)                                                                                  \
    if (const char *error = explain(call)) {                                                       \
        return error;                                                                              \
    }

// A result stays on the device. Factors come from the host, which lets cuBLAS see that beta is 0.
static const char *prepare(Peer *peer, cublasPointerMode_t scalars) {
    if (peer->blas == nullptr) {
        TRY(cublasCreate(&peer->blas));
        TRY(cublasSetStream(peer->blas, peer->stream));
        // Like ours, the pieces of a 16-bit product are added in 32 bits.
        TRY(cublasSetMathMode(peer->blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
        TRY(cudaMalloc(&peer->blas_workspace, WORKSPACE_BYTES));
        TRY(cublasSetWorkspace(peer->blas, peer->blas_workspace, WORKSPACE_BYTES));
    }
    return explain(cublasSetPointerMode(peer->blas, scalars));
}

template <typename T, typename Dot>
static const char *dot(Dot call, Peer *peer, const T *a, const T *b, T *total, int count) {
    const char *error = prepare(peer, CUBLAS_POINTER_MODE_DEVICE);
    return error ? error : explain(call(peer->blas, count, a, 1, b, 1, total));
}

// cuBLAS sees the input as cols x rows and the output as rows x cols.
template <typename T, typename Geam>
static const char *transpose(Geam call, Peer *peer, const T *in, T *out, int rows, int cols) {
    const Factors<T> factors;
    const char *error = prepare(peer, CUBLAS_POINTER_MODE_HOST);
    return error ? error
                 : explain(call(peer->blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &factors.one, in,
                                cols, &factors.zero, out, rows, out, rows));
}

EXPORT peer_dot_f32(Peer *peer, const float *a, const float *b, float *total, int count) {
    return dot(cublasSdot, peer, a, b, total, count);
}

EXPORT peer_dot_f64(Peer *peer, const double *a, const double *b, double *total, int count) {
    return dot(cublasDdot, peer, a, b, total, count);
}

EXPORT peer_transpose_f32(Peer *peer, const float *in, float *out, int rows, int cols) {
    return transpose(cublasSgeam, peer, in, out, rows, cols);
}

EXPORT peer_transpose_f64(Peer *peer, const double *in, double *out, int rows, int cols) {
    return transpose(cublasDgeam, peer, in, out, rows, cols);
}

// Dense products, one after the other. An operand that is turned is stored as its transpose.
// A row-major A B is a column-major B A.
EXPORT peer_product(Peer *peer, cudaDataType_t type, const void *a, int is_a_turned, const void *b,
                    int is_b_turned, void *c, int batches, int rows, int inner, int cols) {
    if (const char *error = prepare(peer, CUBLAS_POINTER_MODE_HOST)) {
        return error;
    }
    const Factors<float> floats;
    const Factors<double> doubles;
    const bool is_double = type == CUDA_R_64F;
    const void *one = is_double ? static_cast<const void *>(&doubles.one) : &floats.one;
    const void *zero = is_double ? static_cast<const void *>(&doubles.zero) : &floats.zero;
    const cublasComputeType_t sums = is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    const cublasOperation_t a_op = is_a_turned ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t b_op = is_b_turned ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int a_pitch = is_a_turned ? rows : inner, b_pitch = is_b_turned ? inner : cols;
    if (batches > 1) {
        return explain(cublasGemmStridedBatchedEx(peer->blas, b_op, a_op, cols, rows, inner, one, b,
                                                  type, b_pitch, inner * cols, a, type, a_pitch,
                                                  rows * inner, zero, c, type, cols, rows * cols,
                                                  batches, sums, CUBLAS_GEMM_DEFAULT));
    }
    if (type == CUDA_R_32F && cols == 1 && !is_a_turned) {
        return explain(cublasSgemv(
            peer->blas, CUBLAS_OP_T, inner, rows, &floats.one, static_cast<const float *>(a), inner,
            static_cast<const float *>(b), 1, &floats.zero, static_cast<float *>(c), 1));
    }
    return explain(cublasGemmEx(peer->blas, b_op, a_op, cols, rows, inner, one, b, type, b_pitch, a,
                                type, a_pitch, zero, c, type, cols, sums, CUBLAS_GEMM_DEFAULT));
}

// The sums of the columns of a matrix with rows of `other`, as its product with the ones in `b`.
JOB(column_sums, float, float, float) {
    const Factors<float> factors;
    const char *error = prepare(peer, CUBLAS_POINTER_MODE_HOST);
    return error ? error
                 : explain(cublasSgemv(peer->blas, CUBLAS_OP_N, other, count / other, &factors.one,
                                       a, other, b, 1, &factors.zero, out, 1));
}
