#pragma once

#include "datapack/pack.hpp"

namespace millwright {

inline const Packs& get_demo_packs() {
  static const Packs packs = [] {
    Diagnostics diagnostics;
    return read_packs(std::vector<std::string>{SOURCE_DIR "/datapacks/demo"}, {}, diagnostics);
  }();
  return packs;
}

}  // namespace millwright
