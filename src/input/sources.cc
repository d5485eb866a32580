// The table of the kinds of source.
#include "base/error.h"
#include "input/files/file_source.h"
#include "input/formats.h"
#include "input/servers/database_source.h"
#include "input/servers/metastore_source.h"
#include "input/stream_source.h"

namespace zipchain {
namespace {

struct SourceKind {
  bool (*serves)(const Input& input);
  std::unique_ptr<Source> (*open)(const Context& context, const Input& input);
};

bool NamesServer(const Input& input) {
  return std::ranges::any_of(
      input.paths, [](const std::string& path) { return ServerKindOf(path).has_value(); });
}

// The first kind that serves an input reads it.
constexpr std::array kSourceKinds = {
    SourceKind{[](const Input& input) { return input.stream != nullptr; }, OpenStreamSource},
    SourceKind{NamesServer, OpenDatabaseSource},
    SourceKind{NamesMetastore, OpenMetastoreSource},
    SourceKind{[](const Input& /*input*/) { return true; }, OpenFileSource},
};

}  // namespace

SourceTraits TraitsOfFormat(const Input& input) {
  const InputFormat* format = InputFormatNamed(input.format);
  return {.is_feed = format != nullptr && format->is_feed};
}

std::unique_ptr<Source> OpenSource(const Context& context, const Input& input) {
  CheckFormatOptions(input);
  if (input.paths.empty() == !input.stream)
    WrongCall("give the input either as paths or as a stream");
  if (!input.query.empty() && !NamesServer(input) && !FindName(input.shared_options, "query"))
    WrongCall("--query needs the URI of a database as the input");
  const auto serves = [&](const SourceKind& kind) { return kind.serves(input); };
  return std::ranges::find_if(kSourceKinds, serves)->open(context, input);
}

}  // namespace zipchain
