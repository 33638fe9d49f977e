#include "repro/device/sim_module.hpp"

#include <algorithm>
#include <map>

namespace pa {
namespace {

sim::Image image_of(ByteView file, const std::string& arch) {
  if (!is_simulated(arch)) {
    throw ToolError("the binary is for {}, and sim runs only gfx942 and gfx950", arch);
  }
  LoadedCode code = load_amd_code_object(file, sim::first_free_address);
  return {arch == "gfx942" ? sim::Target::gfx942 : sim::Target::gfx950, std::move(code.bytes),
          sim::first_free_address, code.code_begin, code.code_end};
}

/// The hidden arguments that are not zero. The rest serve features such as printf and malloc.
std::map<std::string, uint64_t> hidden_values(const sim::Dispatch& dispatch) {
  std::map<std::string, uint64_t> values{{"hidden_dynamic_lds_size", dispatch.dynamic_lds},
                                         {"hidden_grid_dims", 3}};
  for (size_t axis = 0; axis < 3; ++axis) {
    values[fmt::format("hidden_block_count_{}", "xyz"[axis])] = dispatch.grid.at(axis);
    values[fmt::format("hidden_group_size_{}", "xyz"[axis])] = dispatch.block.at(axis);
  }
  return values;
}

}  // namespace

SimModule::SimModule(ByteView code_object)
    : object_(read_amd_code_object(code_object)), program_(image_of(code_object, object_.arch)) {}

const KernelInfo& SimModule::kernel(std::string_view symbol) const {
  const auto found = std::ranges::find(object_.kernels, symbol, &KernelInfo::symbol);
  if (found == object_.kernels.end()) throw ToolError("the binary has no kernel {}", symbol);
  return *found;
}

sim::Result SimModule::launch(std::string_view symbol, sim::Dispatch dispatch,
                              std::span<const sim::Region> memory,
                              const sim::Options& options) const {
  const KernelInfo& info = kernel(symbol);
  // Compilers widen a scalar load of the last arguments, and runtimes leave room for that.
  Bytes segment(round_up(info.argument_bytes, 64) + 64);
  std::copy_n(dispatch.arguments.begin(),
              std::min<size_t>(dispatch.arguments.size(), info.argument_bytes), segment.begin());
  auto hidden = hidden_values(dispatch);
  for (const KernelArgument& argument : info.arguments) {
    if (!argument.is_hidden()) continue;
    std::memcpy(&segment[argument.offset], &hidden[argument.kind], std::min(argument.size, 8U));
  }
  dispatch.arguments = segment;
  dispatch.descriptor = info.descriptor;
  return sim::run(program_, dispatch, memory, options);
}

}  // namespace pa
