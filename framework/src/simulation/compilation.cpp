#include "simulation/compilation.hpp"

namespace millwright {

void Compilation::for_each_document(SourceKind kind,
                                    const std::function<void(const Id&, const Field&)>& visitor) {
  for (const auto& [id, document] : result.sources[kind]) {
    if (document != nullptr) visitor(id, Field(*document, diagnostics));
  }
}

Hash Compilation::record_definition(SourceKind kind, const Id& id, const Field& root,
                                    std::span<const std::string_view> hook_names, Hash input_hash) {
  if (!hook_names.empty() && root["hooks"].expect_fields(hook_names)) {
    for (const std::string_view hook : hook_names) {
      const Field field = root["hooks"][hook];
      const auto function = field.read_id();
      if (!function) continue;
      if (const auto exists = result.sources.require_document(SourceKind::function, *function); !exists) {
        field.report_error(exists.error());
      }
      result.hooks[kind][id].emplace(hook, *function);
    }
  }
  const auto [tags, defaults] = ingredients.take_dependencies();
  const Hash fingerprint = Hash::from_value(root.value()).combine(tags).combine(input_hash);
  result.fingerprints[kind].emplace(id, fingerprint);
  return fingerprint.combine(defaults);
}

}  // namespace millwright
