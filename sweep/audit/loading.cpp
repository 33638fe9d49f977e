#include "sweep/audit/loading.hpp"

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "sweep/audit/case_space.hpp"

namespace pa::sweep::audit {

std::optional<Finding> load_finding(const BinaryVersion& version, const std::string& arch) {
  try {
    const CaseSpace space(version.source, arch);
    return std::nullopt;
  } catch (const Unloadable& error) {
    Case c = version.source;
    c.fit = true;
    const std::string reason = error.what();
    const bool is_marked = reason.find(" is marked for ") != std::string::npos;
    const std::string effect = is_marked ? "marked for another chip" : "more LDS than its chip has";
    return Finding{.label = "ERROR",
                   .reason = reason,
                   .command = case_command(c),
                   .fault = effect,
                   .effect = effect};
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Its cases will say what else is wrong.
  }
}

}  // namespace pa::sweep::audit
