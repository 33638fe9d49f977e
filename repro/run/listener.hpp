// What a run announces, so that its supervisor can give the verdict if the run never returns.
#pragma once

#include <optional>
#include <span>

#include "repro/case/record.hpp"
#include "repro/device/extent.hpp"

namespace pa {

class RunListener {
 public:
  virtual ~RunListener() = default;

  /// Call number `record.call`, and any others of its window, are about to start. With a timeout,
  /// it is a HANG after that many seconds.
  virtual void call_starts(const Record& record, std::span<const Extent> tensors,
                           std::optional<double> timeout) = 0;
  /// One of that call's launches is about to start.
  virtual void launch_starts(const std::string& /*symbol*/) {}
  /// That call has ended.
  virtual void call_ended() {}
  virtual void finished(const Record& record) = 0;
};

}  // namespace pa
