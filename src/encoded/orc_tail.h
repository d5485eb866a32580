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

  bool hybrid_calendar = false;     // see encoded/calendar.h
  bool predates_calendars = false;  // whether a Java library wrote it that could not say which
  int64_t decoded_bytes = 0;        // of all its values, by its statistics
};

// ORC's library knows a JVM's zone only by a name with a file, and so fails on GMT+08:00. With a
// fixed offset the wall-clock times are the same in every such zone. This gives the bytes that make
// a file of one stripe, in UTC, if they follow that stripe.
std::string TailInUtc(arrow::adapters::orc::ORCFileReader& file, int64_t stripe);

// Takes the end of a compressed ORC file that Arrow wrote. Adds how its days are counted, so that
// Hive and Spark convert them, and names a writer that every Hive knows.
void DeclareForHive(std::string& tail, bool hybrid_days);

}  // namespace zipchain
