#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace pa {

/// Bytes that stay alive for as long as any part of them is held.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string content);
  /// A large file is mapped, and costs only the pages that are read. Throws ToolError.
  static SharedBytes of_file(const std::string& path);

  std::string_view text() const { return text_; }
  /// `part` lies within text().
  SharedBytes share(std::string_view part) const { return {owner_, part}; }

 private:
  SharedBytes(std::shared_ptr<const void> owner, std::string_view text)
      : owner_(std::move(owner)), text_(text) {}

  std::shared_ptr<const void> owner_;
  std::string_view text_;
};

}  // namespace pa
