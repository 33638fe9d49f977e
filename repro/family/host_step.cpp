#include "repro/family/host_step.hpp"

#include "repro/family/aiter_work_list.hpp"

namespace pa {

const std::vector<HostStep>& host_steps() {
  static const std::vector<HostStep> table{aiter_work_list_step(), aiter_merge_step()};
  return table;
}

}  // namespace pa
