// The counts of a commit, declared once for the log, the results and the printed line.
#pragma once

#include <array>

#include "zipchain/results.h"

namespace zipchain {

struct CountField {
  const char* name;  // it is stored in the log, so it must never change
  int64_t Counts::* member;
  const char* help;
};

inline constexpr std::array kCountFields = {
    CountField{"rows", &Counts::rows, "The rows that were read from the input"},
    CountField{"opened", &Counts::opened, "Versions that are new, or have another row than before"},
    CountField{"closed", &Counts::closed, "Versions that got an end, or another one"},
    CountField{"reopened", &Counts::reopened, "Versions that lost their end"},
    CountField{"removed", &Counts::removed, "Versions that are gone, or gave way to another row"},
    CountField{"unchanged", &Counts::unchanged, "Rows that repeat what was known"},
    CountField{"overwritten", &Counts::overwritten,
               "Versions that show other values in their overwritten columns"},
    CountField{"blocked", &Counts::blocked, "Rows that were dropped since their key is erased"},
    CountField{"incomplete", &Counts::incomplete,
               "Partial rows with nothing before them to take the rest from"},
    CountField{"late", &Counts::late,
               "Rows whose time is before what an earlier load said of their key"},
};
static_assert(sizeof(Counts) == kCountFields.size() * sizeof(int64_t), "a count is not declared");

}  // namespace zipchain
