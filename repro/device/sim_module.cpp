#include "repro/device/sim_module.hpp"

#include <algorithm>
#include <map>

namespace pa {
namespace {

using CodeParts = std::map<uint64_t, uint64_t>;

CodeParts code_of_others(const std::vector<KernelInfo>& kernels,
                         const std::set<std::string>& wanted) {
  CodeParts parts;
  for (const KernelInfo& kernel : kernels) parts[kernel.code_begin] = kernel.code_end;
  for (const KernelInfo& kernel : kernels) {
    if (wanted.contains(kernel.symbol))
      parts.erase(kernel.code_begin);  // Two may share their code.
  }
  return parts;
}

sim::Image image_of(ByteView file, const std::string& arch, CodeParts left_out = {}) {
  if (!is_simulated(arch)) {
    throw ToolError("the binary is for {}, and sim runs only gfx942 and gfx950", arch);
  }
  LoadedCode code = load_amd_code_object(file, sim::first_free_address);
  return {arch == "gfx942" ? sim::Target::gfx942 : sim::Target::gfx950,
          std::move(code.bytes),
          sim::first_free_address,
          code.code_begin,
          code.code_end,
          std::move(left_out)};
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
    : kernels_(read_amd_code_object(code_object).kernels),
      program_(image_of(code_object, amd_target_of(code_object).chips().front())) {}

SimModule::SimModule(ByteView code_object, std::vector<KernelInfo> kernels, const std::string& arch,
                     std::set<std::string> symbols)
    : kernels_(std::move(kernels)),
      decoded_(std::move(symbols)),
      program_(image_of(code_object, arch, code_of_others(kernels_, decoded_))) {}

void SimModule::include(const std::string& symbol) {
  if (decoded_.insert(symbol).second) program_.leave_out(code_of_others(kernels_, decoded_));
}

const KernelInfo& SimModule::kernel(std::string_view symbol) const {
  const auto found = std::ranges::find(kernels_, symbol, &KernelInfo::symbol);
  if (found == kernels_.end()) throw ToolError("the binary has no kernel {}", symbol);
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
