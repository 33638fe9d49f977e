#include "tests/kernels/workshop.hpp"

#include "support/text.hpp"

namespace pa::test {

Workshop::Workshop() {
  const std::string setup =
      "ln -s " + shell_quote(PA_SOURCE_DIR) + "/{examples,kernels,matrices} .";
  for (const auto& [name, path] : {std::pair("clang++-22", PA_HIP_COMPILER), {"nvcc", PA_NVCC}}) {
    write(std::string("bin/") + name, "#!/bin/sh\nexec " + shell_quote(path) + " \"$@\"\n");
  }
  write(
      "bin/hip",
      "#!/bin/sh\nexec clang++-22 -x hip --cuda-device-only -nogpuinc -nogpulib -O2 -I. \"$@\"\n");
  write("bin/library", R"sh(#!/bin/sh
out=$1; shift
echo '.section .note.GNU-stack,"",@progbits; .section .hip_fatbin,"a"' >"$out.s"
for file; do
  case $file in *.c) host=$file ;; *) echo ".balign 4096; .incbin \"$file\"" >>"$out.s" ;; esac
done
exec cc -shared -fPIC -I kernels "$out.s" $host -o "$out" -lm
)sh");
  run(setup + " && chmod +x bin/*");
}

ProcessResult Workshop::sh(const std::string& command) const {
  return run_process({"bash", "-c",
                      "cd \"$1\" || exit; PATH=$1/bin:$2/bin:$PATH; exec 2>&1\n" + command, "bash",
                      dir_.path(), PA_BUILD_DIR});
}

std::string Workshop::run(const std::string& command, int exit_code) const {
  const ProcessResult result = sh(command);
  EXPECT_EQ(result.exit_code, exit_code) << command << "\n" << result.out;
  return result.out;
}

std::string Workshop::headline(const std::string& command, int exit_code) const {
  const std::string out = run(command, exit_code);
  return out.substr(0, out.find('\n'));
}

void Workshop::write(const std::string& name, const std::string& content) const {
  dir_.write(name, content);
}

testing::AssertionResult reads_as(const std::string& text, const std::string& pattern) {
  constexpr std::string_view gap = "...";
  std::string_view rest = text;
  std::string_view wanted = pattern;
  bool is_first = true;
  for (size_t end = 0; (end = wanted.find(gap)) != std::string::npos; is_first = false) {
    const size_t at = rest.find(wanted.substr(0, end));
    if (at == std::string::npos || (is_first && at != 0)) break;
    rest.remove_prefix(at + end);
    wanted.remove_prefix(end + gap.size());
  }
  if (is_first ? rest == wanted : rest.ends_with(wanted)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected\n" << wanted << "\nin\n" << text;
}

}  // namespace pa::test
