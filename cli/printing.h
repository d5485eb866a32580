// Results as lines for people.
#pragma once

#include <string>
#include <vector>

#include "zipchain/results.h"

namespace zipchain::cli {

std::string ToText(const CommitResult& result);
std::string ToText(const std::vector<CommitResult>& log);
std::string ToText(const BackfillResult& result);
std::string ToText(const ImportResult& result);
std::string ToText(const VerifyResult& result);
std::string ToText(const VacuumResult& result);
std::string ToText(const PublishResult& result);
std::string ToText(const AuditResult& result);
std::string ToText(const Stats& stats);

}  // namespace zipchain::cli
