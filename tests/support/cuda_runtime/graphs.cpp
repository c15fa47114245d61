/* Stream capture and graphs. */
#include <cstdlib>

#include "internal.h"

struct CUgraph_st {
    std::vector<standin::Run> nodes;
};

struct CUgraphExec_st {
    std::vector<standin::Run> nodes;
    bool uploaded = false;
};

using standin::answer;

namespace
{

struct Capture {
    cudaStream_t stream;
    CUgraph_st graph;
    bool invalidated;
};

struct Graphs {
    std::optional<Capture> capture;
    std::map<cudaGraph_t, std::unique_ptr<CUgraph_st>> captured;
    std::map<cudaGraphExec_t, std::unique_ptr<CUgraphExec_st>> executable;
};

Graphs &graphs()
{
    static Graphs the_graphs;
    return the_graphs;
}

cudaError_t invalidate(cudaError_t error)
{
    graphs().capture->invalidated = true;
    return answer(error);
}

} // namespace

namespace standin
{

std::optional<cudaError_t> intercept(const std::string &call, cudaStream_t stream, const Run &run)
{
    std::optional<Capture> &capture = graphs().capture;
    if (capture && !stream && capture->stream->blocking)
        return invalidate(cudaErrorStreamCaptureImplicit);
    if (!capture || stream != capture->stream)
        return std::nullopt;
    if (capture->invalidated)
        return answer(cudaErrorStreamCaptureInvalidated);
    if (call == "upload" || call == "replay")
        return invalidate(cudaErrorStreamCaptureUnsupported);
    if (call != "record") /* A captured event is only an edge, and never gets a time. */
        capture->graph.nodes.push_back(run);
    return cudaSuccess;
}

cudaError_t refuse_in_capture()
{
    return graphs().capture ? invalidate(cudaErrorStreamCaptureUnsupported) : cudaSuccess;
}

void abandon_capture(cudaStream_t destroyed)
{
    if (graphs().capture && graphs().capture->stream == destroyed)
        graphs().capture.reset();
}

size_t live_graph_count()
{
    return graphs().captured.size() + graphs().executable.size() + (graphs().capture ? 1 : 0);
}

void forget_graphs()
{
    graphs() = Graphs();
}

} // namespace standin

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/)
{
    standin::calls().emplace_back("begin_capture");
    if (!stream)
        return answer(cudaErrorStreamCaptureUnsupported);
    if (!standin::context().streams.count(stream))
        abort(); /* CUDA follows the stale pointer. */
    if (graphs().capture)
        return answer(cudaErrorIllegalState);
    graphs().capture = Capture{stream, {}, false};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    standin::calls().emplace_back("end_capture");
    if (stream && !standin::context().streams.count(stream))
        abort();
    if (!graphs().capture || graphs().capture->stream != stream)
        return answer(cudaErrorIllegalState);
    Capture ended = *graphs().capture;
    graphs().capture.reset();
    *graph = nullptr;
    if (ended.invalidated)
        return answer(cudaErrorStreamCaptureInvalidated);
    auto owner = std::make_unique<CUgraph_st>(ended.graph);
    *graph = owner.get();
    graphs().captured[*graph] = std::move(owner);
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    if (nodes || !graphs().captured.count(graph))
        return answer(cudaErrorInvalidValue);
    *count = graph->nodes.size();
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return answer(graphs().captured.erase(graph) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags)
{
    standin::calls().emplace_back("instantiate");
    if (flags || !graphs().captured.count(graph))
        return answer(cudaErrorInvalidValue);
    if (cudaError_t error = standin::machine().instantiate_error)
        return answer(error);
    standin::drain();
    auto owner = std::make_unique<CUgraphExec_st>();
    owner->nodes = graph->nodes;
    *executable = owner.get();
    graphs().executable[*executable] = std::move(owner);
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream)
{
    if (!graphs().executable.count(executable))
        return answer(cudaErrorInvalidValue);
    executable->uploaded = true;
    return standin::enqueue("upload", stream, [](int64_t at_ns) { return at_ns + 30000; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    if (!graphs().executable.count(executable))
        return answer(cudaErrorInvalidValue);
    if (!executable->uploaded)
        cudaGraphUpload(executable, stream);
    return standin::enqueue("replay", stream, [nodes = executable->nodes](int64_t at_ns) {
        for (const standin::Run &node : nodes)
            at_ns = node(at_ns);
        return at_ns;
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return answer(graphs().executable.erase(executable) ? cudaSuccess : cudaErrorInvalidValue);
}
