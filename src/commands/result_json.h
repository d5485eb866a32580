// Describes the results, for generating types and documents. zipchain/results.h declares ToJson.
#pragma once

#include <nlohmann/json.hpp>

namespace zipchain {

using OrderedJson = nlohmann::ordered_json;

// Replaces bytes that are not UTF-8.
std::string Dump(const OrderedJson& json);

// Gives each result's name, base and fields. A result comes after those that it uses.
OrderedJson DescribeResults();

}  // namespace zipchain
