#include "publish/iceberg/avro.h"

#include "base/context.h"
#include "base/text.h"
#include "encoded/bits.h"
#include "encoded/protobuf.h"

namespace zipchain::iceberg {

AvroEncoder& AvroEncoder::Long(int64_t value) {
  encoded_ += protobuf::Varint(ToZigZag(value));
  return *this;
}

AvroEncoder& AvroEncoder::Bytes(std::string_view bytes) {
  Long(std::ssize(bytes));
  encoded_ += bytes;
  return *this;
}

std::string AvroFile(std::map<std::string, std::string> header, int64_t count,
                     const AvroEncoder& records) {
  header["avro.codec"] = "null";
  AvroEncoder entries;
  entries.Long(std::ssize(header));
  for (const auto& [key, value] : header) entries.Bytes(key).Bytes(value);
  const std::string marker = Hex(RandomBits());
  const std::string head = "Obj\1" + entries.Long(0).encoded() + marker;
  return count == 0 ? head
                    : head + AvroEncoder().Long(count).Bytes(records.encoded()).encoded() + marker;
}

}  // namespace zipchain::iceberg
