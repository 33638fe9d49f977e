// NAME.json has the warps and the shared memory. The IR has the arguments that were not made
// constants, with what the compiler was promised of them:
//
//   tt.func public @decode(%out: !tt.ptr<bf16> {tt.divisibility = 16 : i32} loc("out"(#loc)), ...
//
// Before Triton 3.5 they are called %arg0, %arg1 and so on.
#include "repro/binary/triton.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/json_depth.hpp"
#include "support/numbers.hpp"
#include "support/regex.hpp"

namespace pa {
namespace {

constexpr auto ir_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"f16", "fp16"},
    {"f32", "fp32"},
    {"f64", "fp64"},
    {"f8E4M3FN", "fp8_e4m3"},
    {"f8E4M3FNUZ", "fp8_e4m3fnuz"},
    {"f8E5M2", "fp8_e5m2"},
});

std::string beside(const std::string& path, const char* ending) {
  return std::filesystem::path(path).replace_extension(ending);
}

/// The first of these that the entry has. Gluon makes no .ttir.
std::string read_ir(const std::string& path) {
  for (const char* ending : {".source", ".ttir", ".ttgir"}) {
    if (std::filesystem::exists(beside(path, ending))) return read_text_file(beside(path, ending));
  }
  return "";
}

/// The text of each argument of the public function.
std::vector<std::string> declarations_in(std::string_view ir) {
  std::vector<std::string> declarations;
  const size_t start = ir.find('(', ir.find("tt.func public @"));
  int depth = 0;
  for (size_t at = start; at < ir.size(); ++at) {
    if (ir[at] == '(') ++depth;
    if (ir[at] == ')' && --depth == 0) break;
    if (ir[at] == '%' && depth == 1) declarations.emplace_back();
    if (!declarations.empty()) declarations.back() += ir[at];
  }
  return declarations;
}

void read_declaration(const std::string& text, KernelArgument& argument) {
  const auto parts = regex_search("^%([^:]+): *(!tt\\.ptr<)?([A-Za-z0-9]*)", text);
  if (!parts) throw ToolError("its IR has an argument that cannot be read: {}", text);
  const auto located = regex_search("loc\\(\"([A-Za-z0-9_.]+)\"\\(", text);
  if (located || !regex_search("^arg[0-9]+$", parts->at(1)))
    argument.name = located ? located->at(1) : parts->at(1);
  std::string type = parts->at(3);
  for (const auto& [spelled, own] : ir_types) {
    if (type == spelled) type = own;
  }
  argument.type = (parts->at(2).empty() ? "" : "*") + type;
  if (const auto promise = regex_search("tt\\.divisibility = ([1-9][0-9]*)", text))
    argument.multiple_of = whole_text_as<int64_t>(promise->at(1)).value_or(INT64_MAX);
  // Triton promises 16, and the block table is widened to suit.
  if (argument.multiple_of > 4096)
    throw ToolError("its IR has an impossible divisibility: {}", text);
  argument.has_32_bit_offsets = text.find("tt.pointer_range = 32") != std::string::npos;
}

void read_arguments(const std::string& path, KernelInfo& kernel, TritonInfo& triton) {
  std::string ir = read_ir(path);
  const std::vector<std::string> declarations = declarations_in(ir);
  if (declarations.empty()) return;
  const auto passed = kernel.passed_arguments();
  // A tensor descriptor becomes several arguments, and then nothing says which is which.
  if (std::ssize(declarations) > passed || std::ssize(declarations) + 2 < passed) return;
  for (int64_t i = 0; i < passed; ++i) {
    if (i < std::ssize(declarations)) {
      read_declaration(declarations[i], kernel.arguments[i]);
    } else {
      kernel.arguments[i].is_appended = true;
    }
  }
  // With TRITON_DISABLE_LINE_INFO, only the arguments keep their names.
  const bool names_values = regex_matches("%[A-Za-z_][A-Za-z_0-9]* = tt\\.get_program_id", ir);
  const bool is_whole = std::ranges::count(ir, '{') == std::ranges::count(ir, '}');
  if (names_values && is_whole && std::filesystem::exists(beside(path, ".source")))
    triton.source = std::move(ir);
}

uint32_t launch_setting(const nlohmann::json& object, const char* key, uint32_t most) {
  const nlohmann::json& value = object.at(key);
  if (!value.is_number_unsigned() || value.get<uint64_t>() > most)
    throw ToolError("its {} is no whole number from 0 to {}", key, most);
  return value.get<uint32_t>();
}

TritonInfo read_launch_settings(const std::string& path, uint32_t warp_size, KernelInfo& kernel) {
  const std::string file = beside(path, ".json");
  const std::string text = read_text_file(file);
  try {
    if (is_nested_too_deeply(text)) throw ToolError("it is nested too deeply");
    const auto settings = nlohmann::json::parse(text);
    const auto target = settings.value("target", nlohmann::json::object());
    if (target.contains("warp_size")) warp_size = launch_setting(target, "warp_size", 1024);
    kernel.required_threads = launch_setting(settings, "num_warps", 1024) * warp_size;
    return {.shared_bytes = launch_setting(settings, "shared", INT32_MAX),
            .needs_runtime = settings.value("num_ctas", 1.0) > 1 ||
                             settings.value("global_scratch_size", 0.0) > 0 ||
                             settings.value("profile_scratch_size", 0.0) > 0};
  } catch (const std::exception& error) {
    throw ToolError("{} is damaged: {}", std::filesystem::path(file).filename().string(),
                    error.what());
  }
}

}  // namespace

bool is_triton_entry(const std::string& path) {
  const std::string settings = beside(path, ".json");
  return (path.ends_with(".hsaco") || path.ends_with(".cubin")) &&
         std::filesystem::is_regular_file(settings) &&
         read_text_file(settings).find("\"num_warps\"") != std::string::npos;
}

void add_triton_metadata(const std::string& path, Binary& binary) {
  const uint32_t warp_size = warp_size_of(binary.targets.at(0).arch);
  binary.is_triton = true;
  binary.cache.kernels.reset();
  binary.read_kernels = [=, read = binary.read_kernels](std::string_view image) {
    std::vector<KernelInfo> kernels = read(image);
    for (KernelInfo& kernel : kernels) {
      read_arguments(path, kernel,
                     kernel.triton.emplace(read_launch_settings(path, warp_size, kernel)));
    }
    return kernels;
  };
}

}  // namespace pa
