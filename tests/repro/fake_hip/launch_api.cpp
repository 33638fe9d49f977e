// Modules, launches, streams and graphs. A launch on the default stream runs at once. One on
// another stream waits for hipDeviceSynchronize, so a copy that comes before that does not see its
// results.
#include <algorithm>
#include <cstring>

#include <elf.h>

#include "tests/repro/fake_hip/runtime.hpp"

using namespace pa;
using namespace pa::fake_hip;

namespace {

Stream& stream_of(hipStream_t handle) { return *reinterpret_cast<Stream*>(handle); }

bool is_capturing() {
  return std::ranges::any_of(runtime().streams,
                             [](const Stream& stream) { return stream.capture.has_value(); });
}

hipError_t start(Launch launch, hipStream_t stream) {
  if (stream == nullptr) {
    const bool may_run = runtime().serialised || !runtime().streams.empty();
    return may_run ? run(launch, false) : hipErrorInvalidValue;
  }
  std::optional<Graph>& capture = stream_of(stream).capture;
  std::vector<Launch>& queue = capture ? *capture : runtime().pending;
  queue.push_back(std::move(launch));
  return hipSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names differ by release.

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  const int version = header.e_ident[EI_ABIVERSION] + 2;
  if (runtime().mode == "rocm6.1" && version > 5) return hipErrorNoBinaryForGpu;
  const ByteView file(static_cast<const std::byte*>(image),
                      header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  *module = reinterpret_cast<hipModule_t>(&runtime().modules.emplace_back(file));
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  const auto* loaded = reinterpret_cast<const SimModule*>(module);
  std::list<Function>& known = runtime().functions;
  auto found = std::ranges::find_if(
      known, [&](const Function& each) { return each.module == loaded && each.symbol == name; });
  if (found == known.end()) found = known.insert(found, {loaded, loaded->kernel(name).symbol});
  *function = reinterpret_cast<hipFunction_t>(&*found);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared, hipStream_t stream,
                                 void** parameters, void** extra) {
  if (parameters != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END ||
      grid_x * grid_y * grid_z == 0) {
    return hipErrorInvalidValue;
  }
  const auto* arguments = static_cast<const std::byte*>(extra[1]);
  return start({reinterpret_cast<const Function*>(function),
                {0, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared},
                Bytes(arguments, arguments + *static_cast<size_t*>(extra[3]))},
               stream);
}

hipError_t hipDeviceSynchronize() {
  if (is_capturing()) return hipErrorStreamCaptureUnsupported;
  const std::vector<Launch> launches = std::exchange(runtime().pending, {});
  const auto counted = std::ranges::count_if(
      launches, [](const Launch& launch) { return !launch.function->is_service(); });
  for (const Launch& launch : launches) {
    if (runtime().sticky != hipSuccess) break;
    if (const hipError_t result = run(launch, counted > 1); result != hipSuccess) return result;
  }
  return runtime().sticky;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  if (flags != hipStreamNonBlocking) return hipErrorInvalidValue;
  *stream = reinterpret_cast<hipStream_t>(&runtime().streams.emplace_back());
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  if (stream == nullptr) return hipErrorStreamCaptureUnsupported;
  if (stream_of(stream).capture) return hipErrorIllegalState;
  stream_of(stream).capture.emplace();
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  if (stream == nullptr || !stream_of(stream).capture) return hipErrorIllegalState;
  *graph = reinterpret_cast<hipGraph_t>(new Graph(*stream_of(stream).capture));
  stream_of(stream).capture.reset();
  return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long /*flags*/) {
  *executable = reinterpret_cast<hipGraphExec_t>(new Graph(*reinterpret_cast<Graph*>(graph)));
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  for (const Launch& launch : *reinterpret_cast<Graph*>(executable)) {
    if (const hipError_t result = start(launch, stream); result != hipSuccess) return result;
  }
  return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete reinterpret_cast<Graph*>(graph);
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  delete reinterpret_cast<Graph*>(executable);
  return hipSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
