#include "commands/replies.h"

#include "base/error.h"
#include "commands/result_json.h"

namespace zipchain {

Reply ReplyOf(const Invocation& call, const Answer& answer) {
  const Context context(call.runtime);
  Reply reply{.output = FromSettings<Output>(call.settings), .runtime = call.runtime};
  if (const std::optional<JoinedStream>& joined = answer.joined) {
    reply.rows = AsReader(context, joined->rows);
    reply.json = Dump({{"facts", joined->facts}, {"unmatched", joined->unmatched}});
    reply.summary =
        Cat(Counted(joined->facts, "fact"), ", ", joined->unmatched, " with no version in force");
    return reply;
  }
  if (const std::optional<Compared>& compared = answer.compared) {
    reply.rows = AsReader(context, compared->rows);
    reply.json = Dump({{"differences", compared->count}});
    if (answer.wants_no_difference && compared->count > 0) {
      reply.summary = Cat("zipchain: ", Counted(compared->count, "version"), " only on one side");
      reply.exit_code = static_cast<int>(ErrorKind::kFailed);
    }
    return reply;
  }
  reply.rows = AsReader(context, answer.ask());
  reply.again = [context, ask = answer.ask] {
    return Guard([&] { return AsReader(context, ask()); });
  };
  return reply;
}

Reply ReplyOf(const Invocation& call, const std::variant<CommitResult, Preview>& load) {
  const Preview* preview = std::get_if<Preview>(&load);
  if (preview == nullptr) return ReplyOf(call, std::get<CommitResult>(load));
  Reply reply = ReplyOf(call, Answer{.compared = preview->compared});
  reply.summary = Trim(ToText(preview->result));
  reply.warnings = preview->result.warnings;
  return reply;
}

}  // namespace zipchain
