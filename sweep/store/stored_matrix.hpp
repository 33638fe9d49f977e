// matrix.json: the whole of what a result folder's sweep was asked to run.
#pragma once

#include <string>

#include "sweep/matrix/matrix.hpp"

namespace pa::sweep {

std::string matrix_to_json(const Matrix& matrix);
/// Throws UsageError on damage, and on a schema from a later release.
Matrix read_stored_matrix(const std::string& path);

/// True when both ask for the same work. Which GPUs share it may differ.
bool same_work(const Matrix& a, const Matrix& b);

}  // namespace pa::sweep
