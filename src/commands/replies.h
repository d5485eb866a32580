// Turns what a command gives into a Reply.
#pragma once

#include <variant>

#include "commands/command.h"
#include "commands/printing.h"
#include "query/comparison.h"
#include "query/query.h"

namespace zipchain {

// The rows of a question.
struct Answer {
  std::function<RowStream()> ask;      // gives them each time that it is called
  std::optional<JoinedStream> joined;  // or else they can be had only once
  std::optional<Compared> compared;    // likewise
  bool wants_no_difference = false;
};

Reply ReplyOf(const Invocation& call, const Answer& answer);
// A load gives its result, or with --show the rows that would change.
Reply ReplyOf(const Invocation& call, const std::variant<CommitResult, Preview>& load);
inline Reply ReplyOf(const Invocation& /*call*/, const Reply& reply) { return reply; }
inline Reply ReplyOf(const Invocation& /*call*/, const std::string& text) { return {.text = text}; }

template <typename Result>
Reply ReplyOf(const Invocation& call, const Result& result) {
  constexpr int kFailed = static_cast<int>(ErrorKind::kFailed);
  Reply reply{.json = ToJson(result)};
  reply.text = call.wants_json() ? reply.json + "\n" : ToText(result);
  if constexpr (requires { result.warnings; }) reply.warnings = result.warnings;
  if constexpr (requires { result.faults; }) reply.exit_code = result.faults.empty() ? 0 : kFailed;
  if constexpr (std::is_same_v<Result, WarehouseStatus>) reply.exit_code = result.ok ? 0 : kFailed;
  if constexpr (std::is_same_v<Result, NightResult>) {
    for (const TableNight& table : result.tables) {
      for (const std::string& warning : table.warnings)
        reply.warnings.push_back(table.name + ": " + warning);
    }
    reply.exit_code = result.exit_code;
    // A scheduler may show only standard error.
    if (result.exit_code != 0) reply.summary = "zipchain: " + Unfinished(result);
  }
  return reply;
}

}  // namespace zipchain
