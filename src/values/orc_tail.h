// What the end of an ORC file says and Arrow does not expose. It is a protocol buffer.
#pragma once

#include <cstdint>
#include <string>

namespace arrow::adapters::orc {
class ORCFileReader;
}  // namespace arrow::adapters::orc

namespace zipchain {

struct OrcTail {
  static OrcTail Of(arrow::adapters::orc::ORCFileReader& file);

  bool hybrid_calendar = false;  // see values/calendar.h
  int64_t decoded_bytes = 0;     // of all its values, by its statistics
};

// Takes the end of a compressed ORC file that Arrow wrote, and adds to its footer that the days
// are Gregorian, so that Hive and Spark convert them.
void DeclareGregorian(std::string& tail);

}  // namespace zipchain
