#pragma once

#include "world/world.hpp"

namespace millwright {

/// Reads nearby blocks faster than World::get, by caching the last section. Any edit invalidates it.
class BlockReader {
public:
  explicit BlockReader(const World& world) : world_(world) {}

  StateId get_state(Pos pos) {
    if (const Pos key = Section::get_key(pos); key != section_key_) {
      section_key_ = key;
      section_ = world_.find_section(key);
    }
    return section_ != nullptr ? section_->get(to_cell_index(pos)) : air;
  }

private:
  const World& world_;
  Pos section_key_{INT32_MAX};
  const Section* section_ = nullptr;
};

}  // namespace millwright
