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
  reply.rows = AsReader(context, answer.ask());
  reply.again = [context, ask = answer.ask] {
    return Guard([&] { return AsReader(context, ask()); });
  };
  return reply;
}

}  // namespace zipchain
