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
        TRY(cublasSetMathMode(peer->blas, CUBLAS_DEFAULT_MATH));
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

// A row-major A B is a column-major B A.
template <typename T, typename Gemm>
static const char *matmul(Gemm call, Peer *peer, const T *a, const T *b, T *c, int rows, int inner,
                          int cols) {
    const Factors<T> factors;
    const char *error = prepare(peer, CUBLAS_POINTER_MODE_HOST);
    return error ? error
                 : explain(call(peer->blas, CUBLAS_OP_N, CUBLAS_OP_N, cols, rows, inner,
                                &factors.one, b, cols, a, inner, &factors.zero, c, cols));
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

EXPORT peer_matmul_f32(Peer *peer, const float *a, const float *b, float *c, int rows, int inner,
                       int cols) {
    return matmul(cublasSgemm, peer, a, b, c, rows, inner, cols);
}

EXPORT peer_matmul_f64(Peer *peer, const double *a, const double *b, double *c, int rows, int inner,
                       int cols) {
    return matmul(cublasDgemm, peer, a, b, c, rows, inner, cols);
}

// The sums of the columns of a matrix with rows of `other`, as its product with the ones in `b`.
JOB(column_sums, float, float, float) {
    const Factors<float> factors;
    const char *error = prepare(peer, CUBLAS_POINTER_MODE_HOST);
    return error ? error
                 : explain(cublasSgemv(peer->blas, CUBLAS_OP_N, other, count / other, &factors.one,
                                       a, other, b, 1, &factors.zero, out, 1));
}
