#include <cstring>

#include "millwright/geometry.hpp"

namespace millwright {

static_assert(std::endian::native == std::endian::little,
              "CellSet serialization requires a little-endian platform");

std::optional<CellSet> CellSet::from_bytes(const Box& bounds, std::string_view bytes) {
  if (bounds.empty() || bytes.size() != (bounds.get_volume() + 7) / 8) return std::nullopt;
  CellSet cells(bounds);
  std::memcpy(cells.words_.data(), bytes.data(), bytes.size());
  return cells;
}

size_t CellSet::size() const {
  size_t count = 0;
  for (const uint64_t word : words_) count += std::popcount(word);
  return count;
}

bool CellSet::empty() const {
  return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
}

CellSet CellSet::compute_difference(const CellSet& other) const {
  CellSet difference = *this;
  if (bounds_ == other.bounds_) {
    for (size_t word_index = 0; word_index < words_.size(); ++word_index)
      difference.words_[word_index] &= ~other.words_[word_index];
  } else {
    other.any_of_in_box(bounds_, [&](Pos pos) {
      difference.erase(pos);
      return false;
    });
  }
  return difference;
}

CellSet CellSet::copy_with_minimal_bounds() const {
  Box minimal_bounds{bounds_.max, bounds_.min};
  for_each([&](Pos pos) { minimal_bounds = minimal_bounds.unite(Box::from_pos(pos)); });
  CellSet result(minimal_bounds);
  for_each([&](Pos pos) { result.insert(pos); });
  return result;
}

std::string CellSet::to_bytes() const {
  return {reinterpret_cast<const char*>(words_.data()), (bounds_.get_volume() + 7) / 8};
}

}  // namespace millwright
