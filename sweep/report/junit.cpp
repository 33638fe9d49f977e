#include "sweep/report/junit.hpp"

#include <fmt/core.h>

#include "sweep/escape.hpp"

namespace pa::sweep::junit {

std::string head(const std::string& title, Totals totals, const Properties& properties) {
  const std::string attributes = fmt::format(
      R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")",
      xml_escaped(one_line(title)), totals.tests, totals.failures, totals.errors, totals.skipped);
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n<testsuite "
      "{0}>\n<properties>\n",
      attributes);
  for (const auto& [name, value] : properties)
    text += fmt::format("<property name=\"{}\" value=\"{}\"/>\n", name, xml_escaped(value));
  return text + "</properties>\n";
}

std::string TestCase::text() const {
  const std::string start = fmt::format(R"(<testcase classname="{}" name="{}" time="{:.3f}")",
                                        xml_escaped(group), xml_escaped(name), seconds);
  if (element == nullptr) return start + "/>\n";
  return fmt::format("{0}><{1} message=\"{2}\">{3}</{1}></testcase>\n", start, element,
                     xml_escaped(one_line(message)), xml_escaped(body));
}

}  // namespace pa::sweep::junit
