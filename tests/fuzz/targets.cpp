#include "tests/fuzz/targets.hpp"

#include <nlohmann/json.hpp>

#include "repro/binary/amd_code_object.hpp"
#include "repro/binary/container.hpp"
#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/family/call_plan.hpp"
#include "repro/family/description.hpp"
#include "repro/family/resolve.hpp"
#include "repro/intake/model_file.hpp"
#include "repro/intake/pasted_line.hpp"
#include "repro/intake/server_log.hpp"
#include "repro/tensors/npy.hpp"
#include "sim/sim.hpp"
#include "support/text.hpp"
#include "sweep/matrix/matrix.hpp"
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

/// ELF, metadata, bundles, cubin, fatbin and PTX.
void binary(std::string_view input) {
  for (const Binary& each : read_binaries(SharedBytes(std::string(input)))) {
    each.symbols();
    each.kernels();
    if (each.vendor() == Vendor::amd)
      load_amd_code_object(bytes_of(each.image()), sim::first_free_address);
  }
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

void server_log(std::string_view input) {
  LogReader reader;
  reader.add(input);
  reader.finish();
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
  const Json first = Json::parse(input.substr(0, input.find('\n')), nullptr, false);
  if (!first.is_discarded()) record_text(record_from_json(first));
}

}  // namespace

const std::map<std::string, void (*)(std::string_view)>& fuzz_targets() {
  static const std::map<std::string, void (*)(std::string_view)> targets{
      {"binary", binary},
      {"machine-code", machine_code},
      {"axis", axis},
      {"pasted", pasted},
      {"model", model},
      {"log", server_log},
      {"expression", expression},
      {"description", description},
      {"csv", csv},
      {"npy", npy},
      {"results", results}};
  return targets;
}

}  // namespace pa::test
