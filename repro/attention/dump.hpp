// A folder of .npy files, one for each tensor: what `--dump` writes and `--load` runs.
#pragma once

#include <map>
#include <string>

#include "repro/attention/call.hpp"
#include "repro/tensors/npy.hpp"

namespace pa {

/// Every method throws UsageError, naming the file, when the files do not make a possible case.
class Dump {
 public:
  explicit Dump(std::string folder);

  const std::string& folder() const { return folder_; }
  bool has(const std::string& name) const { return arrays_.contains(name); }
  const NpyArray& array(const std::string& name) const;
  std::vector<int64_t> integers(const std::string& name, size_t rank) const;
  /// The whole block table, with the padding that it was saved with.
  std::vector<int64_t> block_table() const { return integers("block_table", 2); }
  [[noreturn]] void refuse(const std::string& name, std::string_view why) const;

  void fill(KvCache& cache) const;
  /// Gives the sequences their pages, and the call its slopes, its sinks and the values of Q.
  void fill(Call& call) const;

 private:
  /// The array's bytes, once it has been seen to have this type and shape.
  ByteView data(const std::string& name, Element type, const Dims& shape) const;
  std::vector<float> per_head(const std::string& name, int64_t heads) const;

  std::string folder_;
  std::vector<Mapping> files_;
  std::map<std::string, NpyArray> arrays_;
};

struct InputFile {
  std::string tensor;
  std::string path;
};

/// The tensors' files that `--load` reads from the folder, in the order of the table.
std::vector<InputFile> input_files_in(const std::string& folder);

/// What a dump calls the reference for this output.
std::string reference_name(const std::string& output);

/// Writes each of `tensors`, and removes the others' files. Throws ToolError.
void write_dump(const std::string& folder, const Tensors& tensors);

}  // namespace pa
