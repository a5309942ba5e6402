#include "core/hash.hpp"

#include <array>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "core/json.hpp"

namespace millwright {

Hash::Hash(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  bits_ = (__uint128_t{hash.high64} << 64U) | hash.low64;
}

Hash Hash::from_value(const Value& value) {
  if (const auto* object = value.get<Object>()) {
    Hash members;
    for (const Member& member : object->members) {
      if (!is_comment_key(member.key)) members += Hash(member.key).combine(from_value(member.value));
    }
    return members.combine("{}");
  }
  if (const auto* items = value.get<Array>()) {
    Hash sequence("[]");
    for (const Value& item : *items) sequence = sequence.combine(from_value(item));
    return sequence;
  }
  return Hash(to_json(value));
}

Hash Hash::combine(Hash next) const {
  const std::array<__uint128_t, 2> operands{bits_, next.bits_};
  return Hash(std::string_view(reinterpret_cast<const char*>(operands.data()), sizeof operands));
}

std::string to_text(Hash hash) {
  return fmt::format("{:016x}{:016x}", static_cast<uint64_t>(hash.bits_ >> 64U),
                     static_cast<uint64_t>(hash.bits_));
}

}  // namespace millwright
