#include "tests/common/made_up_aiter.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace pa::test {

std::string made_up_kernel(const std::string& name, const std::string& arch) {
  return fmt::format("{}/{}.{}.co", PA_MADE_UP_DIR, name, arch);
}

MadeUpAiter::MadeUpAiter() {
  const std::string table =
      "qType,kvType,Gqa,Mtp,Msk,Hp,blkSz,knl_name,co_name,ps,qTile,quant_type\n"
      "bf16,fp8,0,0,1,1,16,a,persistent.co,1,32,2\n"
      "bf16,bf16,8,0,0,0,16,b,decode.co,0,0,0\n"
      "bf16,bf16,8,1,1,0,16,c,masked.co,0,0,0\n"
      "bf16,bf16,8,1,0,0,16,d,unmasked.co,0,0,0\n";
  write("hsa/gfx950/pa/pa_asm.csv", table);
  write("hsa/gfx942/pa/pa_asm.csv", table + "bf16,fp8,10,12,1,0,1024,e,two-tokens.co,0,0,0\n");
  for (const char* arch : {"gfx942", "gfx950"}) {
    for (const char* name :
         {"decode", "masked", "unmasked", "persistent", "persistent-page-scales"}) {
      place(name, fmt::format("hsa/{}/pa/{}.co", arch, name), arch);
    }
  }
  place("two-tokens", "hsa/gfx942/pa/two-tokens.co", "gfx942");
}

void MadeUpAiter::place(const std::string& name, const std::string& path,
                        const std::string& arch) const {
  write(path, read_file(made_up_kernel(name, arch)));
}

std::string MadeUpAiter::commit() const {
  const std::string script =
      "cd \"$1\" && git init -q -b main && git add -A && "
      "git -c user.name=t -c user.email=t commit -q --allow-empty -m change && git rev-parse HEAD";
  const ProcessResult result = run_process({"sh", "-c", script, "sh", path()});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return std::string(trim(result.out));
}

std::string MadeUpAiter::flags() const {
  return " --device sim --aiter " + shell_quote(path()) + " ";
}

}  // namespace pa::test
