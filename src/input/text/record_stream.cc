#include "input/text/record_stream.h"

namespace zipchain {

void RecordBlock::ForEachRecord(const std::function<void(std::string_view, int64_t)>& visit) const {
  const std::string_view all = text;
  int64_t line = first_line;
  size_t at = 0;
  if (items) {
    for (const auto& [begin, end] : *items) {
      if (is_text) line += CountLineBreaks(all.substr(at, begin - at));
      visit(all.substr(at = begin, end - begin), is_text ? line : line++);
    }
    return;
  }
  for (const bool has_returns = all.find('\r') != std::string_view::npos; at < all.size(); ++line) {
    const size_t end =
        std::min(has_returns ? all.find_first_of("\r\n", at) : all.find('\n', at), all.size());
    if (const std::string_view record = all.substr(at, end - at); !Trim(record).empty())
      visit(record, line);
    at = end + (all.substr(end).starts_with("\r\n") ? 2 : 1);
  }
}

}  // namespace zipchain
