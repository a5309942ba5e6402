// libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds are written to FUZZ_CORPUS.

#include <algorithm>
#include <cstdint>

#include "fuzz/targets.hpp"

#include "support/temp_directory.hpp"

namespace {

const millwright::FuzzTarget& get_selected_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const millwright::FuzzTarget* target : millwright::fuzz_targets) {
    if (name != nullptr && target->name == name) return *target;
  }
  throw std::invalid_argument("FUZZ_TARGET is unset or names an unknown target; see tools/fuzz");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("FUZZ_CORPUS");
  for (int seed_count = 0; const std::string& seed : get_selected_target().create_seeds()) {
    if (corpus != nullptr) millwright::write_file(corpus + ("/seed-" + std::to_string(++seed_count)), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const millwright::FuzzTarget& target = get_selected_target();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
