// ZIPCHAIN_FUZZ names the target, and ZIPCHAIN_CORPUS a folder that gets its examples. With no
// target, it lists them.
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "fuzz/targets.h"

namespace {

const zipchain::test::FuzzTarget& Chosen() {
  static const auto target = zipchain::test::FuzzTargets().at(std::getenv("ZIPCHAIN_FUZZ"));
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  if (std::getenv("ZIPCHAIN_FUZZ") == nullptr) {
    for (const auto& [name, target] : zipchain::test::FuzzTargets()) std::cout << name << '\n';
    std::exit(0);
  }
  int number = 0;
  for (const std::string& example : Chosen().examples) {
    std::ofstream(std::getenv("ZIPCHAIN_CORPUS") + ("/example-" + std::to_string(++number)))
        << example;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Chosen().accepts(std::string(data, data + size));
  return 0;
}
