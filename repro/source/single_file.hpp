// Sources in which a case names one file outright.
#pragma once

#include <optional>

#include "repro/source/source.hpp"

namespace pa {

class SingleFileSource : public Source {
 public:
  const KernelFile* only_file() final {
    if (!file_) file_ = read();
    return &*file_;
  }
  std::vector<Target> targets() final { return only_file()->targets(); }
  std::string name() final { return only_file()->identity.name; }
  const KernelFile& file_for(const Case& /*c*/, CallRange /*calls*/,
                             const std::string& /*arch*/) final {
    return *only_file();
  }

 private:
  virtual KernelFile read() = 0;

  std::optional<KernelFile> file_;
};

}  // namespace pa
