// A game plugin: a shared library that links the static libraries. docs/embedding.md quotes it.

#include <millwright/simulation/machinery.hpp>

using namespace millwright;

namespace {

void must(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message());
}

}  // namespace

/// Returns the number of dropped items that the events report, which is 3, or -1 after an error.
extern "C" int run_plugin(const char* pack_path) try {
  Machinery machinery;
  must(machinery.define(Declarations().add(BlockBuilder("game:chest").store(64).build())));
  must(machinery.enable_scripts());
  must(machinery.load_packs({pack_path}));

  int64_t dropped_count = 0;
  const auto callback = machinery.on_event("store.dropped", [&](const Event& event) {
    dropped_count += std::get<StoreEvent>(event.data).contents.get_total();
  });
  must(machinery.set_block({0, 0, 0}, "game:chest", "alice"));
  machinery.insert_resource({0, 0, 0}, "game:coal", 3).value();

  const std::string bytes = machinery.save_to_bytes().value();
  must(machinery.load_from_bytes(bytes));

  machinery.execute("setblock 0 0 0 a:scripted").value();
  must(machinery.remove_callback(callback.value()));
  return static_cast<int>(dropped_count);
} catch (const std::exception&) {
  return -1;
}
