// The table of targets.
#include "base/error.h"
#include "publish/target.h"

namespace zipchain {

const Target *HiveTarget(), *IcebergTarget();

const std::vector<const Target*>& Targets() {
  static const std::vector<const Target*> targets = {HiveTarget(), IcebergTarget()};
  return targets;
}

std::vector<std::string> PublishFormatNames() {
  std::vector<std::string> names;
  for (const Target* target : Targets()) Append(names, target->formats());
  return names;
}

const Target& TargetNamed(const std::string& format) {
  for (const Target* target : Targets()) {
    if (std::ranges::count(target->formats(), format) > 0) return *target;
  }
  WrongCall("--format is ", OneOf(PublishFormatNames()), ", not ", Quoted(format));
}

}  // namespace zipchain
