#pragma once

#include "core/containers.hpp"
#include "world/section.hpp"

namespace millwright {

/// Limits the work of a search, in block reads, to a multiple of the volume of the sections that it examines.
/// It depends only on the sequence of calls, so a search that exhausts it is still deterministic.
class SearchBudget {
public:
  bool is_exhausted() const { return spent_ > base_reads + reads_per_section * examined_sections_.size(); }
  void charge_reads(uint64_t read_count) { spent_ += read_count; }
  /// Charges for one read at `pos`, and credits its section the first time.
  void charge_read_at(Pos pos) {
    ++spent_;
    if (const Pos key = Section::get_key(pos); key != last_section_)
      examined_sections_.insert(last_section_ = key);
  }

private:
  static constexpr uint64_t base_reads = uint64_t{1} << 22U;
  static constexpr uint64_t reads_per_section = 96 * Section::volume;

  uint64_t spent_ = 0;
  Pos last_section_{INT32_MAX};
  HashSet<Pos> examined_sections_;
};

}  // namespace millwright
