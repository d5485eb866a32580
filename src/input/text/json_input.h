// Files of JSON rows or messages. All of a file is parsed before its columns are known, so its rows
// are kept from then on, and only those that do not fit in memory are parsed again.
#pragma once

#include "input/input_file.h"
#include "values/json.h"

namespace zipchain {

// Turns the records of one block into rows. Each block has its own, so it may keep what they share.
class RecordDecoder {
 public:
  // `note` is null in plain JSON. The cells last until the next record.
  using Emit = std::function<void(std::span<const JsonValue> cells, const FeedNote* note)>;

  virtual ~RecordDecoder() = default;
  // Throws a BadValue.
  virtual void Decode(std::string_view record, int64_t line, const Emit& emit) = 0;
  // Of the columns whose types the records so far have declared.
  virtual std::map<std::string, Type> DeclaredTypes() const { return {}; }
};

// Is called from several threads, with the name of the file.
using DecoderMaker = std::function<std::unique_ptr<RecordDecoder>(const std::string& file)>;

// With no `feed`, each record is a row. The bytes that it keeps are taken from `room`.
InputFile OpenJsonInput(const Context& context, const FileBytes& file, const Input& input,
                        const DecoderMaker& feed, int64_t& room);

}  // namespace zipchain
