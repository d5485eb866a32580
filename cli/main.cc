#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "commands.h"
#include "zipchain/error.h"
#include "zipchain/results.h"

namespace {

std::atomic<int> caught_signal = 0;

// Lets the command clean up after itself. A second signal ends it at once, which is safe too.
void Catch(int signal) {
  if (caught_signal.exchange(signal) != 0 && signal != SIGPIPE) std::_Exit(128 + signal);
  // A command that is stuck in a write to a full pipe would never look at the signal.
  constexpr unsigned kSecondsToCleanUp = 3;
  std::signal(SIGALRM, [](int /*alarm*/) {
    std::_Exit(static_cast<int>(zipchain::ErrorKind::kInterrupted));
  });
  alarm(kSecondsToCleanUp);
}

}  // namespace

int main(int count, char** words) {
  zipchain::Arguments arguments;
  const arrow::Status parsed = zipchain::ParseArguments(count, words, arguments);
  if (parsed.ok() && arguments.command.empty()) {
    (arguments.is_usage ? std::cerr : std::cout) << arguments.text;
    return arguments.is_usage ? static_cast<int>(zipchain::ErrorKind::kWrongCall) : 0;
  }
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, Catch);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a quota is an error like a full disk

  zipchain::cli::ProgressLine progress;
  arguments.runtime.on_progress = [&](const zipchain::Progress& now) { progress.Show(now); };
  arguments.runtime.interrupted = [] { return caught_signal != 0; };
  const arrow::Result<int> code = parsed.ok() ? zipchain::cli::Run(arguments, progress) : parsed;
  progress.Clear();
  const bool printed = std::cout.flush().good();
  if (caught_signal == SIGPIPE) return 128 + SIGPIPE;
  if (code.ok() && printed) return *code;
  if (!code.ok() && arguments.json) std::cout << zipchain::ErrorToJson(code.status()) << std::endl;
  std::cerr << "zipchain: "
            << (code.ok() ? "cannot write to standard output"
                          : zipchain::Printable(code.status().message()))
            << "\n";
  return static_cast<int>(code.ok() ? zipchain::ErrorKind::kFailed
                                    : zipchain::KindOf(code.status()));
}
