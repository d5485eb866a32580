// Hashes of values, a column at a time. They are stored, so they must never change; equal values
// hash alike whatever their width, scale or layout. docs/format.md defines them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "history/statement.h"
#include "values/arrays.h"
#include "values/plain_values.h"

namespace zipchain {

// The finalizer of SplitMix64.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr uint64_t Combine(uint64_t hash, uint64_t word) {
  return Mix(Mix(hash + 0x9e3779b97f4a7c15) ^ word);
}

uint64_t HashBytes(std::string_view bytes, uint64_t seed = 0);

// Adds the hash of each value that is not NULL to its sum.
void AddHashes(const arrow::Array& array, uint64_t seed, std::span<uint64_t> sums);
void AddHashes(const arrow::DataType& type, const PlainValues& values, uint64_t seed,
               uint64_t* sums);

// That of NULL is 0.
std::vector<uint64_t> HashesOf(const arrow::Array& array, uint64_t seed);

// Whether a flat value that converts to the stored type `to` keeps its hash.
bool HashesAlike(const arrow::DataType& from, const arrow::DataType& to);

// The seed of a column's share in fingerprints.
constexpr uint64_t ColumnSeed(uint64_t table_seed, int field_id) {
  return Combine(table_seed, field_id);
}

std::vector<KeyHash> HashKeys(const std::vector<Array>& parts, uint64_t table_seed);

}  // namespace zipchain
