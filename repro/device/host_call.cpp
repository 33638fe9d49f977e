#include "repro/device/host_call.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include <semaphore.h>
#include <ucontext.h>
#include <unistd.h>

#include "support/bytes.hpp"
#include "support/posix.hpp"

namespace pa {
namespace {

constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

// A signal handler can reach only globals.
sem_t call_ended;
std::atomic_flag fault_claimed;
HostFault first_fault;

[[noreturn]] void on_fault(int signal, siginfo_t* info, [[maybe_unused]] void* context) {
  if (!fault_claimed.test_and_set()) {
    first_fault = {.signal = signal};
    // There is no address in a signal that was sent, or in x86's fault on a misaligned vector.
    if (info->si_code > 0 && info->si_code != SI_KERNEL) {
      first_fault.address = reinterpret_cast<uint64_t>(info->si_addr);
    }
#if defined(__x86_64__)
    const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    constexpr int page_fault = 14;
    if (registers[REG_TRAPNO] == page_fault) first_fault.is_write = (registers[REG_ERR] & 2) != 0;
    first_fault.pc = registers[REG_RIP];
#endif
    sem_post(&call_ended);
  }
  for (;;) pause();
}

void run_kernel(void (*entry)(const void*), const void* arguments) {
  // The handler needs a stack of its own to report an overflow of the kernel's.
  Bytes handler_stack(256 * KiB);
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  stack_t previous{};
  sigaltstack(&stack, &previous);
  entry(arguments);
  sigaltstack(&previous, nullptr);
  sem_post(&call_ended);
}

}  // namespace

std::optional<HostFault> call_host_kernel(void (*entry)(const void*), const void* arguments) {
  checked("sem_init", [] { return sem_init(&call_ended, 0, 0); });
  struct sigaction handler{};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  std::array<struct sigaction, fault_signals.size()> previous{};
  for (size_t i = 0; i < previous.size(); ++i) {
    checked("sigaction", [&] { return sigaction(fault_signals.at(i), &handler, &previous.at(i)); });
  }

  std::thread kernel(run_kernel, entry, arguments);
  checked("sem_wait", [] { return sem_wait(&call_ended); });
  if (fault_claimed.test()) {
    kernel.detach();
    return first_fault;
  }
  kernel.join();
  for (size_t i = 0; i < previous.size(); ++i) {
    checked("sigaction", [&] { return sigaction(fault_signals.at(i), &previous.at(i), nullptr); });
  }
  return std::nullopt;
}

}  // namespace pa
