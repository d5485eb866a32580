#include "base/counts.h"

namespace zipchain {

Counts& Counts::operator+=(const Counts& other) {
  for (const CountField& count : kCountFields) this->*count.member += other.*count.member;
  return *this;
}

}  // namespace zipchain
