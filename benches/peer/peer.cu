// The peer's life, its graphs, and copies from and to pageable memory.
#include "peer.h"

EXPORT peer_create(cudaStream_t stream, Peer **peer) {
    *peer = new Peer;
    (*peer)->stream = stream;
    return nullptr;
}

EXPORT peer_cccl_version(Peer *, int parts[3]) {
    parts[0] = CUB_MAJOR_VERSION;
    parts[1] = CUB_MINOR_VERSION;
    parts[2] = CUB_SUBMINOR_VERSION;
    return nullptr;
}

EXPORT peer_destroy(Peer *peer) {
    const cudaError_t finished = cudaStreamSynchronize(peer->stream);
    if (peer->blas != nullptr) {
        cublasDestroy(peer->blas);
    }
    cudaFree(peer->blas_workspace);
    cudaFree(peer->scratch);
    cudaFree(peer->spare);
    delete peer;
    return explain(finished);
}

EXPORT peer_begin_capture(Peer *peer) {
    return explain(cudaStreamBeginCapture(peer->stream, cudaStreamCaptureModeThreadLocal));
}

EXPORT peer_end_capture(Peer *peer, cudaGraphExec_t *executable) {
    cudaGraph_t graph = nullptr;
    if (const char *error = explain(cudaStreamEndCapture(peer->stream, &graph))) {
        return error;
    }
    const cudaError_t made = cudaGraphInstantiateWithFlags(executable, graph, 0);
    cudaGraphDestroy(graph);
    return explain(made);
}

EXPORT peer_replay(Peer *peer, cudaGraphExec_t executable) {
    return explain(cudaGraphLaunch(executable, peer->stream));
}

EXPORT peer_destroy_graph(Peer *, cudaGraphExec_t executable) {
    return explain(cudaGraphExecDestroy(executable));
}

// cudaMemcpy, but in the order of the peer's stream.
static const char *copy(Peer *peer, void *target, const void *source, size_t bytes,
                        cudaMemcpyKind kind) {
    const cudaError_t queued = cudaMemcpyAsync(target, source, bytes, kind, peer->stream);
    return explain(queued != cudaSuccess ? queued : cudaStreamSynchronize(peer->stream));
}

EXPORT peer_upload(Peer *peer, const void *source, void *target, size_t bytes) {
    return copy(peer, target, source, bytes, cudaMemcpyHostToDevice);
}

EXPORT peer_download(Peer *peer, const void *source, void *target, size_t bytes) {
    return copy(peer, target, source, bytes, cudaMemcpyDeviceToHost);
}
