// Results as lines for people.
#pragma once

#include <string>
#include <vector>

#include "zipchain/results.h"

namespace zipchain {

std::string ToText(const CommitResult& result);
std::string ToText(const std::vector<CommitResult>& log);
std::string ToText(const BackfillResult& result);
std::string ToText(const ImportResult& result);
std::string ToText(const VerifyResult& result);
std::string ToText(const VacuumResult& result);
std::string ToText(const PublishResult& result);
std::string ToText(const AuditResult& result);
std::string ToText(const Stats& stats);
std::string ToText(const Description& description);
std::string ToText(const NightResult& night);
std::string ToText(const FollowStep& step);
std::string ToText(const FollowResult& result);
std::string ToText(const WarehouseStatus& status);

// The line of one of the night's tables.
std::string LineOf(const NightResult& night, size_t table);
std::string ToPrometheus(const WarehouseStatus& status);

// Names the tables that failed or are waiting.
std::string Unfinished(const NightResult& night);

}  // namespace zipchain
