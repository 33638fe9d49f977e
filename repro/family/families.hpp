// The built-in descriptions, and which of them a kernel belongs to.
#pragma once

#include "repro/family/catalog.hpp"
#include "repro/family/description.hpp"

namespace pa {

const std::vector<Description>& built_in_families();

struct Recognition {
  const Description* family = nullptr;  ///< Null when the kernel is of no known family.
  std::string doubt;                    ///< Why a `[match]` that fits was not believed, or "".
};

/// A wrong family ends in a false verdict, so an ambiguous kernel gets none: one that two
/// descriptions match, or one whose arguments are not those that its family passes.
Recognition recognise(const KernelInfo& kernel);

/// True for the name of a kernel that some family launches after its first, as it does a merge.
bool follows_a_family(const std::string& symbol);

/// The family in `catalog` that launches all of `kernels` after its first. Null when there is none.
const Description* family_before(const KernelRefs& kernels, const Catalog& catalog);

/// A quick test, which spares reading most of a large library.
bool may_have_family(const Binary& binary, const std::string& symbol);

/// The kernels that `--symbol` names. With none given, those that may have a family.
KernelRefs kernels_to_recognise(const Catalog& catalog, const std::string& typed);

}  // namespace pa
