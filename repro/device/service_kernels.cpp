#include "repro/device/service_kernels.hpp"

#include "kernels/embedded.hpp"
#include "kernels/service.hpp"
#include "repro/binary/container.hpp"
#include "repro/tensors/vectorise.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

static_assert(sizeof(Block) == sizeof(service::Range));

PA_VECTORISED uint64_t digest_of_words(const std::byte* bytes, uint64_t words) {
  uint64_t sum = 0;
  for (uint64_t index = 0; index < words; ++index) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + index * sizeof word, sizeof word);
    sum += service::digest_term(word, index);
  }
  return sum;
}

}  // namespace

std::unique_ptr<ServiceKernels> ServiceKernels::load(Device& device) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.is_service()) continue;
    const Binary binary = read_binaries(SharedBytes(std::string(file.content))).at(0);
    if (!any_runs_on(binary.targets, device.info().chip.arch)) continue;
    try {
      return std::make_unique<ServiceKernels>(device, device.load(binary));
    } catch (const ToolError& error) {
      log::debug("the service kernels do not load: {}", error.what());
    }
  }
  return nullptr;
}

void ServiceKernels::make_pages(const KvRecipe& recipe, const KvStore& store,
                                std::span<const PageFill> pages) {
  const uint64_t list = workspace(pages.size_bytes());
  device_.upload(list, std::as_bytes(pages));
  const uint64_t tokens = static_cast<uint64_t>(recipe.heads) * recipe.slots;
  const uint64_t step = most_tokens_in_a_page / tokens;
  for (uint64_t first = 0; first < pages.size(); first += step) {
    const uint64_t count = std::min(step, pages.size() - first);
    const service::MakePages task{recipe, store,
                                  pointer_to<PageFill>(list + first * sizeof(PageFill)),
                                  static_cast<uint32_t>(count)};
    launch("pa_service_make_pages", ceil_div(count * tokens, service::threads),
           std::as_bytes(std::span(&task, 1)));
  }
}

std::vector<uint64_t> ServiceKernels::digests(std::span<const Block> ranges) {
  std::vector<uint64_t> results(ranges.size());
  if (ranges.empty()) return results;
  const uint64_t list = workspace(ranges.size_bytes() + std::span(results).size_bytes());
  const uint64_t out = list + ranges.size_bytes();
  device_.upload(list, std::as_bytes(ranges));
  const service::Digest task{pointer_to<service::Range>(list), pointer_to<uint64_t>(out)};
  launch("pa_service_digest", ranges.size(), std::as_bytes(std::span(&task, 1)));
  download(device_, out, std::as_writable_bytes(std::span(results)));
  return results;
}

uint64_t ServiceKernels::workspace(uint64_t size) {
  if (workspace_ && workspace_->size >= size) return workspace_->address;
  if (workspace_) device_.release(*workspace_);
  workspace_ = device_.allocate({"the service kernels' lists", round_up(2 * size, MiB)});
  return workspace_->address;
}

void ServiceKernels::launch(const std::string& symbol, uint64_t workgroups, ByteView arguments) {
  const Launch launch{.symbol = symbol,
                      .grid = {static_cast<uint32_t>(workgroups), 1, 1},
                      .block = {service::threads, 1, 1},
                      .arguments = {arguments.begin(), arguments.end()}};
  if (const std::optional<Failure> failure = device_.launch(module_, launch, {}).failure) {
    throw ToolError("pa-repro's own kernel {} failed: {}; try --host-inputs", symbol,
                    failure->reason);
  }
}

uint64_t digest_of(ByteView bytes) {
  const uint64_t words = bytes.size() / sizeof(uint64_t);
  const uint64_t sum = digest_of_words(bytes.data(), words);
  const ByteView rest = bytes.subspan(words * sizeof(uint64_t));
  if (rest.empty()) return sum;
  uint64_t last = 0;
  std::memcpy(&last, rest.data(), rest.size());
  return sum + service::digest_term(last, words);
}

}  // namespace pa
