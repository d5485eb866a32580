// Writes Avro's binary encoding, as far as manifests need it. Arrow has no writer of Avro, and the
// library for C drops the field ids from the schema.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace zipchain::iceberg {

class AvroEncoder {
 public:
  // Also an int, the branch of a union, and the count before an array's items.
  AvroEncoder& Long(int64_t value);
  // Also a string.
  AvroEncoder& Bytes(std::string_view bytes);

  const std::string& encoded() const { return encoded_; }

 private:
  std::string encoded_;
};

// A container file of one block, not compressed. `header` has the key avro.schema.
std::string AvroFile(std::map<std::string, std::string> header, int64_t count,
                     const AvroEncoder& records);

}  // namespace zipchain::iceberg
