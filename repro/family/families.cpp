#include "repro/family/families.hpp"

#include "kernels/embedded.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

const std::vector<Description>& built_in_families() {
  static const auto families = [] {
    std::vector<Description> all;
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.ends_with(".toml"))
        all.push_back(parse_description(file.content, std::string(file.name)));
    }
    return all;
  }();
  return families;
}

}  // namespace

Recognition recognise(const KernelInfo& kernel) {
  std::vector<const Description*> matching;
  for (const Description& family : built_in_families()) {
    if (family.matches(kernel)) matching.push_back(&family);
  }
  if (matching.empty()) return {};
  if (matching.size() > 1) {
    return {.doubt = "it could be " + prose_list(texts_of(matching, &Description::name), "or")};
  }
  const Description& family = *matching.front();
  const auto unknown = family.unknown_arguments(kernel);
  if (unknown.empty()) return {&family};
  return {.doubt = "it shares argument names with " + family.name + ", but also takes " +
                   prose_list(unknown)};
}

}  // namespace pa
