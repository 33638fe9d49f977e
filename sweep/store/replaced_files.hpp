// A sweep speaks of one set of binaries, descriptions and inputs. This finds where it did not.
#pragma once

#include <set>
#include <string>

#include "sweep/store/sweep.hpp"

namespace pa::sweep {

/// The files and dumps on disk that the matrix names.
std::set<std::string> paths_named_by(const Matrix& matrix);

/// Leaves out what cannot be read: the cells that need it will say so.
FileHashes hash_files(const std::set<std::string>& paths);

/// Those of `earlier` that `now` lacks, or has with another hash.
std::set<std::string> changed_files(const FileHashes& earlier, const FileHashes& now);

/// The names of the binaries of `--aiter` and `--git` that are no longer those that the cells ran.
std::set<std::string> changed_binaries_of_trees(const Sweep& sweep);

/// The names of all that was not the same for every cell and shard, from start to end.
std::set<std::string> replaced_files(const Sweep& sweep);

/// The binary's name and target, and which of the user's choices led to it. Two cells with the same
/// source should have the same hash.
std::string binary_source(const Plan& plan, size_t cell, const KernelIdentity& binary);

}  // namespace pa::sweep
