#include "world/section.hpp"

namespace millwright {
namespace {

std::vector<Section::Run> encode_cell_runs(const Section::Cells& cells) {
  std::vector<Section::Run> runs;
  for (auto first = cells.begin(); first != cells.end();) {
    const auto end = std::find_if(first, cells.end(), [&](StateId state) { return state != *first; });
    runs.push_back({*first, static_cast<uint32_t>(end - first)});
    first = end;
  }
  return runs;
}

}  // namespace

/// Calls `visit(cell, palette_index)` for every cell with a non-zero index, and for some cells with index 0.
template <class Visitor>
void Section::for_each_palette_index(Visitor&& visit) const {
  for (size_t word = 0; word < words_.size(); ++word) {
    size_t cell = (first_word_ + word) * (64 / bits_per_index_);
    for (uint64_t packed_indices = words_[word]; packed_indices != 0; packed_indices >>= bits_per_index_)
      visit(cell++, packed_indices & ((1U << bits_per_index_) - 1));
  }
}

Section::Section(const Cells& cells) : Section(encode_cell_runs(cells)) {}

Section::Section(std::span<const Run> runs) {
  palette_ = {{std::ranges::max(runs, {}, &Run::length).state, 0}};
  size_t cell = 0;
  for (const Run& run : runs) {
    const size_t palette_index = find_or_add_palette_entry(run.state);
    palette_[palette_index].count += run.length;
    for (size_t run_cell = cell; palette_index != 0 && run_cell < cell + run.length; ++run_cell)
      set_palette_index(run_cell, palette_index);
    cell += run.length;
  }
}

void Section::set(size_t cell, StateId state) {
  --palette_[get_palette_index(cell)].count;
  const size_t palette_index = find_or_add_palette_entry(state);
  if (++palette_[palette_index].count == volume) {
    palette_ = {{state, volume}};
    bits_per_index_ = first_word_ = 0;
    words_ = std::vector<uint64_t>();
  } else {
    set_palette_index(cell, palette_index);
  }
}

std::vector<Section::Run> Section::to_runs() const {
  std::vector<Run> runs;
  any_of_runs(0, volume, [&](size_t palette_index, size_t first, size_t end) {
    runs.push_back({palette_[palette_index].state, static_cast<uint32_t>(end - first)});
    return false;
  });
  return runs;
}

void Section::renumber_states(std::span<const StateId> new_ids) {
  // An unused entry must not equal a used one.
  constexpr StateId no_state = UINT32_MAX;
  for (auto& [state, count] : palette_) state = count > 0 ? new_ids[state] : no_state;
}

Section::Cells Section::to_cells() const {
  Cells cells;
  cells.fill(palette_[0].state);
  for_each_palette_index(
      [&](size_t cell, size_t palette_index) { cells[cell] = palette_[palette_index].state; });
  return cells;
}

void Section::set_palette_index(size_t cell, size_t palette_index) {
  const size_t bit = cell * bits_per_index_;
  const uint64_t mask = (uint64_t{1} << bits_per_index_) - 1;
  if (bit / 64 - first_word_ >= words_.size()) grow_to_include_word(bit / 64);
  uint64_t& word = words_[bit / 64 - first_word_];
  word = (word & ~(mask << (bit % 64))) | (palette_index << (bit % 64));
}

void Section::grow_to_include_word(size_t word) {
  const size_t words_per_layer = 256 * bits_per_index_ / 64;
  const size_t start = word / words_per_layer * words_per_layer;
  if (words_.empty()) first_word_ = start;
  const size_t first = std::min<size_t>(first_word_, start);
  std::vector<uint64_t> new_words(std::max(first_word_ + words_.size(), start + words_per_layer) - first);
  std::ranges::copy(words_, new_words.begin() + (first_word_ - first));
  first_word_ = first;
  words_ = std::move(new_words);
}

size_t Section::find_or_add_palette_entry(StateId state) {
  size_t free_index = palette_.size();
  for (size_t palette_index = 0; palette_index < palette_.size(); ++palette_index) {
    if (palette_[palette_index].state == state) return palette_index;
    if (palette_[palette_index].count == 0) free_index = palette_index;
  }
  if (free_index == palette_.size()) palette_.emplace_back();
  if (palette_.size() > size_t{1} << bits_per_index_) increase_index_width();
  palette_[free_index] = {state, 0};
  return free_index;
}

void Section::increase_index_width() {
  Section wider;
  wider.bits_per_index_ = std::max(1U, bits_per_index_ * 2);
  wider.first_word_ = 2 * first_word_;
  wider.words_.resize(2 * words_.size());
  for_each_palette_index(
      [&](size_t cell, size_t palette_index) { wider.set_palette_index(cell, palette_index); });
  bits_per_index_ = wider.bits_per_index_;
  first_word_ = wider.first_word_;
  words_ = std::move(wider.words_);
}

}  // namespace millwright
