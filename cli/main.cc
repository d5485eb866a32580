#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "command_line.h"
#include "progress_line.h"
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

// glibc gives memory back once twice the largest block that was ever freed lies unused. With only
// small blocks, each batch of a load would give its memory back and fault it in again.
void KeepFreedMemory() {
  void* volatile block = std::malloc(size_t{4} << 20);
  std::free(block);
}

void Print(const zipchain::Reply& reply, zipchain::cli::ProgressLine& progress) {
  progress.Clear();
  for (const std::string& warning : reply.warnings)
    std::cerr << "zipchain: warning: " << zipchain::Printable(warning) << "\n";
  std::cout << reply.text << std::flush;
  if (!reply.summary.empty()) std::cerr << reply.summary << "\n";
}

// Gives the exit code of a command that ran to its end.
arrow::Result<int> Run(zipchain::Request request, zipchain::cli::ProgressLine& progress) {
  request.runtime.on_progress = [&](const zipchain::Progress& now) { progress.Show(now); };
  request.runtime.interrupted = [] { return caught_signal != 0; };
  request.on_step = [&](const zipchain::Reply& step) { Print(step, progress); };
  ARROW_ASSIGN_OR_RAISE(zipchain::Reply reply, zipchain::Call(request));
  if (reply.rows) {
    if (reply.output.path.empty() && isatty(STDOUT_FILENO) == 1) {
      progress.Stop();
      if (reply.output.format.empty()) reply.output.format = "table";
    }
    ARROW_RETURN_NOT_OK(zipchain::Write(*reply.rows, reply.output, reply.runtime));
  }
  Print(reply, progress);
  return reply.exit_code;
}

// A file may ask for JSON too, unless the fault is in that file.
bool WantsJson(const zipchain::Request& request, std::span<char*> words) {
  if (std::ranges::count(words, std::string_view("--json")) > 0) return true;
  const zipchain::OptionValues options =
      zipchain::ResolveOptions(request).ValueOr(zipchain::OptionValues());
  return options.contains("json") && options.at("json").texts[0] == "true";
}

}  // namespace

int main(int count, char** words) {
  using zipchain::ErrorKind;
  const std::span<char*> all(words, count);
  const zipchain::cli::CommandLine line = zipchain::cli::ParseCommandLine(all);
  if (!line.text.empty()) {
    (line.is_usage ? std::cerr : std::cout) << line.text;
    return line.is_usage ? static_cast<int>(ErrorKind::kWrongCall) : 0;
  }
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, Catch);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a quota is an error like a full disk
  KeepFreedMemory();

  zipchain::cli::ProgressLine progress;
  const arrow::Result<int> code = line.error.empty()
                                      ? Run(line.request, progress)
                                      : zipchain::MakeError(ErrorKind::kWrongCall, line.error);
  progress.Clear();
  const bool printed = std::cout.flush().good();
  if (caught_signal == SIGPIPE) return 128 + SIGPIPE;
  if (code.ok() && printed) return *code;
  if (!code.ok() && WantsJson(line.request, all))
    std::cout << zipchain::ErrorToJson(code.status()) << std::endl;
  std::cerr << "zipchain: "
            << (code.ok() ? "cannot write to standard output"
                          : zipchain::Printable(code.status().message()))
            << "\n";
  return static_cast<int>(code.ok() ? ErrorKind::kFailed : zipchain::KindOf(code.status()));
}
