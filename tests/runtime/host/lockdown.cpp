// A system that forbids generated code.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Refuses `mprotect` with `PROT_EXEC`, as systemd's MemoryDenyWriteExecute does.
bool forbid_executable_memory() {
  std::array<sock_filter, 6> program{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{program.size(), program.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST_CASE("without executable memory" * doctest::skip()) {
  REQUIRE(forbid_executable_memory());
  const Array<int> a{1, 2};
  CHECK_RAISES(DeviceError, "forbids this process executable memory", eval(a * a));
  CHECK(holds(a.to(Target::interpreter) * 2, {2, 4}));
}

TEST_CASE("where the system forbids executable memory, the error says so") {
  if (default_target() == Target::cpu) run_skipped_case("without executable memory", {});
}

}  // namespace
}  // namespace onepass::test
