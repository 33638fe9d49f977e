// Whole files in and out. Failures throw ToolError with the path and the cause.
#pragma once

#include <string>
#include <string_view>

namespace pa {

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view content);

/// A file that a person saved, as UTF-8 with "\n" line ends. It may have a byte-order mark, be
/// UTF-16, or end its lines with CRLF or CR. Throws UsageError, since the user named the file.
std::string read_text_file(const std::string& path);

}  // namespace pa
