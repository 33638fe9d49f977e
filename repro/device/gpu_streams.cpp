#include "repro/device/gpu_streams.hpp"

#include <map>

namespace pa::gpu {
namespace {

// Both runtimes number these alike.
constexpr unsigned non_blocking = 1;
constexpr int capture_globally = 0;

class GpuStreams : public Streams {
 public:
  GpuStreams(const Driver& driver, Modules& modules, int count, bool uses_graphs)
      : driver_(driver), modules_(modules), streams_(count), uses_graphs_(uses_graphs) {
    for (Handle& stream : streams_) driver_.call(driver_.stream_create, &stream, non_blocking);
  }

  void prepare(std::vector<Launches> calls) override {
    calls_ = std::move(calls);
    for (size_t i = 0; i < calls_.size(); ++i) {
      // This may load code, which a capture does not allow.
      for (const auto& [module, launch] : calls_[i]) modules_.function_for(module, launch);
      if (uses_graphs_) capture(graphs_[i], calls_[i]);
    }
  }

  std::optional<Failure> run() override {
    driver_.wait_for_copies();  // These streams would not.
    Status started = status::success;
    for (size_t i = 0; i < calls_.size() && started == status::success; ++i) {
      const Handle stream = streams_[next_stream_++ % streams_.size()];
      started = uses_graphs_ ? driver_.graph_launch(graphs_[i].executable, stream)
                             : start_all(calls_[i], stream);
    }
    return wait(driver_, uses_graphs_ ? driver_.graph_launch.name : driver_.launch_kernel.name,
                started);
  }

  int64_t graphs_captured() const override { return graphs_captured_; }

 private:
  struct Graph {
    Launches launches;
    Handle recorded = 0;
    Handle executable = 0;
  };

  Status start_all(const Launches& launches, Handle stream) {
    for (const auto& [module, launch] : launches) {
      const Status started = start(driver_, modules_.function_for(module, launch), launch, stream);
      if (started != status::success) return started;
    }
    return status::success;
  }

  void capture(Graph& graph, const Launches& launches) {
    if (graph.executable != 0) {
      if (graph.launches == launches) return;
      driver_.call(driver_.graph_exec_destroy, graph.executable);
      driver_.call(driver_.graph_destroy, graph.recorded);
    }
    graph = {launches};
    const Handle stream = streams_.front();
    driver_.call(driver_.begin_capture, stream, capture_globally);
    check(driver_.error_name, driver_.launch_kernel.name, start_all(launches, stream));
    driver_.call(driver_.end_capture, stream, &graph.recorded);
    driver_.call(driver_.graph_instantiate, &graph.executable, graph.recorded, 0);
    ++graphs_captured_;
  }

  const Driver& driver_;
  Modules& modules_;
  std::vector<Handle> streams_;
  std::vector<Launches> calls_;
  size_t next_stream_ = 0;
  bool uses_graphs_;
  std::map<size_t, Graph> graphs_;  ///< By position among the calls.
  int64_t graphs_captured_ = 0;
};

}  // namespace

std::unique_ptr<Streams> make_streams(const Driver& driver, Modules& modules, int count,
                                      bool uses_graphs) {
  return std::make_unique<GpuStreams>(driver, modules, count, uses_graphs);
}

}  // namespace pa::gpu
