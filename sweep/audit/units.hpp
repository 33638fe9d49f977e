// A library, a wheel or a folder may hold kernels of several families, and a Triton cache many
// builds of each. An audit takes them one at a time.
#pragma once

#include "repro/family/catalog.hpp"
#include "repro/family/description.hpp"

namespace pa::sweep::audit {

/// The instances of one kernel in one file, or all there that `--abi` describes.
struct Unit {
  const Description* family = nullptr;
  KernelRefs kernels;  ///< Those that a call starts with.
};

/// Among the kernels that `typed`, which is `--symbol`, names. `own` is the description of `--abi`.
std::vector<Unit> units_in(const Catalog& catalog, const Description* own,
                           const std::string& typed);

/// True for one entry of a cache that holds a kernel such as a merge. A call runs only one of its
/// builds, so each needs an audit of its own.
bool is_later_triton_build(const Catalog& catalog, const Description* own,
                           const std::string& typed);

/// By `--symbol`, why each kernel that has a family's name is not taken to be of it.
std::map<std::string, std::string> doubted_kernels(const Catalog& catalog,
                                                   const std::string& typed);

/// Why there is no unit, in a few words.
std::string why_no_unit(const Catalog& catalog, const Description* own, const std::string& typed);

/// True when a call can start with one of the unit's kernels, and go on with one that `catalog`
/// lacks.
bool needs_other_files(const Unit& unit, const Catalog& catalog);

}  // namespace pa::sweep::audit
