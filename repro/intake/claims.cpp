#include "repro/intake/claims.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "repro/case/spelling.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string after(const std::string& number) { return std::to_string(size_in(number) + 1); }

std::vector<Claim> claims_of_type(const Statement& it) {
  const DType type = parse_enum<DType>(it.values[0]);
  if (is_8_bit(type)) return {{"kv-dtype", it.values, Firmness::bare}};
  // Alone, fp32 is more often the reference's type than the kernel's.
  if (type == DType::fp32) return {};
  return {{"dtype", it.values, Firmness::bare}, {"kv-dtype", it.values, Firmness::implied}};
}

/// FlashAttention's (left, right) counts the tokens beside the query's own.
std::vector<Claim> claims_of_window(const Statement& it) {
  const Texts& values = it.values;
  const bool is_pair = values.size() == 2 && (size_in(values[1]) <= 0 || values[0] == values[1]);
  if (is_pair || (it.quantity == "window-left" && values.size() == 1))
    return {{"window", {after(values[0])}}};
  return {{"window", values == Texts{"-1"} ? Texts{"0"} : values}};
}

std::vector<Claim> claims_of_pairs(const Statement& it) {
  if (it.values.size() % 2 != 0) return {};
  Texts pairs;
  for (size_t i = 0; i < it.values.size(); i += 2)
    pairs.push_back(fmt::format("{}:{}", it.values[i], it.values[i + 1]));
  return {{"seq-lens", {join(pairs, ",")}, it.firmness}};
}

}  // namespace

int64_t size_in(const std::string& text) {
  return std::clamp<int64_t>(parse_integer(text), -1, INT32_MAX);
}

std::vector<Claim> claims_in(const Statement& it) {
  const std::string& quantity = it.quantity;
  const Texts& values = it.values;
  const bool is_pair = values.size() == 2;
  if (quantity == "bare-type") return claims_of_type(it);
  if (quantity == "types")
    return {{"dtype", values, it.firmness}, {"kv-dtype", values, it.firmness}};
  if (quantity.starts_with("window")) return claims_of_window(it);
  if (quantity == "pairs") return claims_of_pairs(it);
  if (quantity == "page-ids") return {{quantity, {join(values, ",")}}};
  if (quantity == "gqa" && is_pair && values[1] == "1") return {{quantity, {values[0]}}};
  if (quantity == "kv-lengths" && values.size() == 1) return {{"ctx", values}};
  if (quantity == "query-lengths" && values.size() == 1) return {{"qlen", values}};
  if (quantity == "head-sizes" && size_in(values[0]) > size_in(values[1]))
    return {{"head-size", {values[0]}, it.firmness}, {"v-head-size", {values[1]}, it.firmness}};
  if (quantity == "head-sizes") return {{"head-size", values, it.firmness}};
  if (quantity == "qlen-and-ctx") return {{"qlen", values}, {"ctx", values, Firmness::loose}};
  if (quantity == "heads-and-qlen" && is_pair)
    return {{"num-q-heads", {values[0]}}, {"qlen", {values[1]}}};
  if (quantity == "heads" && is_pair && size_in(values[1]) > 0 &&
      size_in(values[0]) % size_in(values[1]) == 0)
    return {{"num-q-heads", {values[0]}, it.firmness}, {"num-kv-heads", {values[1]}, it.firmness}};
  return {{quantity.starts_with("heads") ? "num-q-heads" : quantity, values, it.firmness}};
}

}  // namespace pa
