// Files of JSON rows or messages. All of a file is parsed before its columns are known, so its rows
// are kept from then on, and only those that do not fit in memory are parsed again.
#pragma once

#include "input/formats.h"
#include "input/input_unit.h"
#include "input/text/record_stream.h"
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

// With no `feed`, each record is a row.
InputUnit OpenJsonInput(const FileReading& reading, const Records& records,
                        const DecoderMaker& feed);

}  // namespace zipchain
