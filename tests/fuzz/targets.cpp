#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <nlohmann/json.hpp>

#include "repro/binary/amd_code_object.hpp"
#include "repro/binary/container.hpp"
#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/family/call_plan.hpp"
#include "repro/family/description.hpp"
#include "repro/family/families.hpp"
#include "repro/family/instances.hpp"
#include "repro/family/kernel.hpp"
#include "repro/family/resolve.hpp"
#include "repro/inspect/draft.hpp"
#include "repro/inspect/overview.hpp"
#include "repro/inspect/report.hpp"
#include "repro/inspect/subject.hpp"
#include "repro/intake/logged_kernel.hpp"
#include "repro/intake/model_file.hpp"
#include "repro/intake/pasted_line.hpp"
#include "repro/intake/server_log.hpp"
#include "repro/source/aiter_table.hpp"
#include "repro/source/source.hpp"
#include "repro/tensors/npy.hpp"
#include "sim/sim.hpp"
#include "support/json.hpp"
#include "support/json_depth.hpp"
#include "support/text.hpp"
#include "sweep/audit/report/assessment.hpp"
#include "sweep/audit/report/formats.hpp"
#include "sweep/audit/store.hpp"
#include "sweep/matrix/matrix.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/store/outcome.hpp"
#include "sweep/store/run_info.hpp"
#include "sweep/store/stored_matrix.hpp"
#include "tests/common/temp_dir.hpp"

namespace pa::test {
namespace {

std::string as_file(std::string_view name, std::string_view content) {
  static const TempDir dir;
  return dir.write(name, content);
}

/// For an input that stands for several files, with a form feed between each two.
std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('\f'));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

/// ELF, metadata, bundles, cubin, fatbin and PTX.
void binary(std::string_view input) {
  for (const Binary& each : read_binaries(SharedBytes(std::string(input)))) {
    each.symbols();
    each.kernels();
    if (each.vendor() == Vendor::amd)
      load_amd_code_object(bytes_of(each.image()), sim::first_free_address);
  }
}

/// A host library or a wheel, as `--kernel FILE --inspect` and then a case read it.
void container(std::string_view input) {
  Case c;
  c.kernel = as_file("container", input);
  const InspectedFile subject(c);
  const KernelFile& file = subject.file();
  if (!file.is_container) return;
  overview_text(subject);
  json_line(inspection(subject));
  for (const Binary& each : file.binaries) each.kernels();
  sha256_of(file.binaries_for(nominal_chip(file.targets().front().chips().front())));
}

constexpr const char* triton_binary = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry decode(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d, .param .u32 e,
                       .param .f32 f, .param .u64 g, .param .u64 h) { ret; }
)";

constexpr const char* triton_description = R"([supports]
dtype = ["bf16"]
kv-dtype = ["auto"]
kv-layout = ["plain"]
[constants]
PAGE = { is = "block_size", ir = '%slot = arith.constant ([0-9]+)' }
TILE = { ir = '%tile = arith.constant (-?[0-9]+)', otherwise = 1 }
[[launch]]
symbol = "decode"
constants = ["PAGE", "TILE"]
grid = ["bs", "num_q_heads // TILE"]
[launch.args]
out = "O"
q = "Q"
k = "K"
table = "block_table"
width = "i32: table_width"
scale = "f32: softmax_scale"
)";

/// The .json and the IR of an entry in Triton's cache. Its binary is always the same.
void triton(std::string_view input) {
  static const Description own = parse_description(triton_description, "fuzz.toml");
  as_file("cache/AAAA/decode.json", take_part(input));
  as_file("cache/AAAA/decode.source", input);
  const std::filesystem::path entry = as_file("cache/AAAA/decode.cubin", triton_binary);
  const Case c = case_from({.options = {{"kernel", entry.parent_path().parent_path()},
                                        {"symbol", "decode"},
                                        {"qlen", "1"},
                                        {"kv-dtype", "auto"}}});
  const InspectedFile subject(c);
  overview_text(subject);
  inspection_text(inspection(subject));
  draft_description(subject);
  const KernelInfo& info = subject.file().binaries.front().kernels().front();
  for (const Description& family : built_in_families()) {
    for (const LaunchDescription& launch : family.launches) recorded_constants(launch, info);
  }
  const Chip chip = nominal_chip("sm_90");
  const Kernel kernel(subject.file(), chip, {&own});
  plan_call(resolve(c, kernel, chip, {0, 1}), 0, kernel, chip);
}

void aiter_table(std::string_view input) {
  const AiterTable table("fuzz.csv", input, {{"ps", "0"}});
  if (!table.rows().empty()) table.listing_of(table.rows().back().at("co_name"));
}

/// The input is machine code, run on two waves with s[0:1] pointing at a pointer to memory.
void machine_code(std::string_view input) {
  constexpr uint64_t code_at = 256;
  constexpr uint64_t data_at = 2 * sim::first_free_address;
  std::array<uint32_t, code_at / 4> descriptor{};
  descriptor[0] = 1024;      // Bytes of LDS.
  descriptor[1] = 64;        // Bytes of scratch.
  descriptor[4] = code_at;   // Where the code starts.
  descriptor[12] = 0xf003f;  // Every register, and denormals kept.
  descriptor[13] = 0x85;     // Scratch, two user SGPRs and the workgroup's x.
  descriptor[14] = 8;        // The user SGPRs point at the arguments.
  const std::string whole =
      std::string(text_of(std::as_bytes(std::span(descriptor)))).append(input);
  const ByteView bytes = bytes_of(whole);
  sim::Image image{input.size() % 2 == 0 ? sim::Target::gfx950 : sim::Target::gfx942,
                   {bytes.begin(), bytes.end()},
                   sim::first_free_address,
                   code_at,
                   code_at + input.size()};
  const sim::Program program(std::move(image));
  Bytes data(1000);
  const std::array<sim::Region, 1> memory{{{"data", data_at, data}}};
  const std::array<uint64_t, 2> arguments{data_at, 0x20000ULL << 32 | 2000};
  const bool checks = input.size() % 4 >= 2;
  sim::run(program, {.block = {100, 1, 1}, .arguments = std::as_bytes(std::span(arguments))},
           memory,
           {.threads = 1,
            .instruction_budget = 300,
            .checks = {sim::all_checks.begin(),
                       checks ? sim::all_checks.end() : sim::all_checks.begin()},
            .counts_clipped_loads = checks,
            .trace = checks ? 4 : 0});
}

/// The first byte chooses the field.
void axis(std::string_view input) {
  if (input.empty()) return;
  const Field& chosen = fields()[static_cast<unsigned char>(input[0]) % fields().size()];
  if (chosen.kind() == Field::Kind::path) return;  // Patterns would walk the machine's files.
  sweep::Axis{&chosen, {}}.add_values(input.substr(1), "");
}

void pasted(std::string_view input) {
  case_from({.options = read_pasted_line(input, {}, {}).flags});
  findings_in_line(std::string(input));
}

void model(std::string_view input) { case_from({.options = read_model(input, 2).flags}); }

/// Plain or gzipped.
void server_log(std::string_view input) {
  const LogFindings found = read_log(as_file("server.log", input));
  if (found.kernel) story_of(found);
}

void expression(std::string_view input) {
  Expression(input, "fuzz").value([](const std::string& name) -> std::optional<Value> {
    if (name.size() == 1) return INT64_MAX - name[0];
    return name.size() == 2 ? std::optional<Value>(name) : std::nullopt;
  });
}

void description(std::string_view input) {
  const Description read = parse_description(input, "fuzz.toml");
  const auto one_kernel = [](std::string_view /*image*/) {
    return std::vector<KernelInfo>{{.symbol = "pa_bf16_pertokenFp8_gqa8_mtp_msk1"}};
  };
  const KernelFile file{.identity = {.name = "pa_a16w8.co"},
                        .binaries = {{"fuzz", {{"gfx950"}}, as_it_is({}), one_kernel}}};
  const Chip chip = nominal_chip("gfx950");
  const Kernel kernel(file, chip, {&read});
  kernel.what_it_takes();
  plan_call(resolve(Case(), kernel, chip, {0, 1}), 0, kernel, chip);
}

void csv(std::string_view input) {
  if (input.find_first_of("*?[") == std::string_view::npos)
    sweep::read_csv_matrix(as_file("cases.csv", input));
}

void npy(std::string_view input) { parse_npy(bytes_of(input)); }

void results(std::string_view input) {
  const std::string file = as_file("results.jsonl", input);
  if (input.starts_with("{\n")) {
    input.size() % 2 == 0 ? void(sweep::read_run_info(file))
                          : void(sweep::read_stored_matrix(file));
    return;
  }
  sweep::read_records(file);
  if (is_nested_too_deeply(input)) return;
  const Json first = Json::parse(input.substr(0, input.find('\n')), nullptr, false);
  if (!first.is_discarded()) record_text(record_from_json(first));
}

/// audit.json and the files of two binaries, reported in each format on standard output.
void audit(std::string_view input) {
  static const std::string run_info = sweep::run_info_to_json({});
  const std::string folder =
      std::filesystem::path(as_file("audit/run.json", run_info)).parent_path();
  for (const char* name : {"audit/audit.json", "audit/binaries/1.json", "audit/binaries/2.json"})
    as_file(name, take_part(input));
  const sweep::audit::Assessment assessment(sweep::audit::load_audit({folder}));
  for (const sweep::Format& format : sweep::formats())
    sweep::audit::print_report(format.name, assessment);
}

}  // namespace

const std::map<std::string, void (*)(std::string_view)>& fuzz_targets() {
  static const std::map<std::string, void (*)(std::string_view)> targets{
      {"binary", binary},
      {"library", container},
      {"wheel", container},
      {"triton", triton},
      {"aiter-table", aiter_table},
      {"machine-code", machine_code},
      {"axis", axis},
      {"pasted", pasted},
      {"model", model},
      {"log", server_log},
      {"expression", expression},
      {"description", description},
      {"csv", csv},
      {"npy", npy},
      {"results", results},
      {"audit", audit}};
  return targets;
}

}  // namespace pa::test
