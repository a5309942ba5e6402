#include "simulation/definitions.hpp"

#include "simulation/compilation.hpp"
#include "simulation/systems.hpp"
#include "simulation/tag_compiler.hpp"

namespace millwright {
namespace {

/// Node order determines the first node, so unlike the order of other fields it is part of the fingerprint.
Hash hash_node_order(const Field& block) {
  const Field nodes = block["power"]["nodes"];
  Hash order;
  if (!nodes.is<Object>()) return order;
  for (const Member& node : nodes.value().get<Object>()->members) {
    if (!is_comment_key(node.key)) order = order.combine(node.key);
  }
  return order;
}

void compile_blocks(Compilation& compilation, BlockTypes& types) {
  for (const auto& [id, document] : compilation.result.sources[SourceKind::block]) types.add(id, {});
  compilation.for_each_document(SourceKind::block, [&](const Id& id, const Field& root) {
    if (id.get_text() == "minecraft:air") root.report_error("air cannot be defined");
    root.expect_fields(make_names("properties", "port", "power", "load", "apc", "signal", "store", "stores",
                                  "pipe", "hooks", "color"));
    types.add(id, read_block_type(root));
    compilation.record_definition(SourceKind::block, id, root, make_names("on_signal", "off_signal"),
                                  hash_node_order(root));
  });
  for (const std::string& name_space : compilation.result.sources.open_namespaces)
    types.open_namespace(name_space);
}

/// Keys without the `millwright.` prefix are ignored: a Minecraft pack contains many unrelated translations.
void compile_languages(Compilation& compilation) {
  constexpr std::string_view prefix = "millwright.";
  compilation.for_each_document(SourceKind::language, [&](const Id& id, const Field& root) {
    auto& phrases = compilation.result.languages[std::string(id.get_path())];
    for (const auto& [name, key, value] : root.read_entries()) {
      const auto pattern = name.starts_with(prefix) ? value.read_string() : std::nullopt;
      // Translation tools write an empty string for untranslated entries.
      if (pattern && !pattern->empty()) phrases[std::string(name.substr(prefix.size()))] = *pattern;
    }
  });
}

}  // namespace

std::shared_ptr<const Definitions> compile(Sources sources, Diagnostics& diagnostics) {
  const auto types = std::make_shared<BlockTypes>();
  const auto result =
      std::make_shared<Definitions>(Definitions{.sources = std::move(sources), .blocks = types});
  Compilation compilation{*result, diagnostics, IngredientReader(*types, result->tags)};
  compile_blocks(compilation, *types);
  TagCompiler block_tags(compilation, SourceKind::tag, result->tags);
  TagCompiler(compilation, SourceKind::function_tag, result->function_tags).report_errors();
  compile_languages(compilation);
  compile_systems(compilation);
  block_tags.report_errors(compilation.ingredients.get_used_tags());
  return diagnostics.get_error_count() == 0 ? result : nullptr;
}

DefinitionChanges compare_definitions(const Definitions& before, const Definitions& after) {
  DefinitionChanges changes;
  for (size_t index = 0; index < after.fingerprints.size(); ++index) {
    const auto& old_fingerprints = before.fingerprints.at(index);
    const auto& new_fingerprints = after.fingerprints.at(index);
    for (const auto& [id, fingerprint] : new_fingerprints) {
      const Hash* old_fingerprint = find_or_null(old_fingerprints, id);
      if (old_fingerprint == nullptr) changes.added.push_back(id);
      if (old_fingerprint != nullptr && *old_fingerprint != fingerprint) changes.changed.push_back(id);
    }
    for (const auto& [id, fingerprint] : old_fingerprints) {
      if (!new_fingerprints.contains(id)) changes.removed.push_back(id);
    }
  }
  for (auto* ids : {&changes.added, &changes.changed, &changes.removed}) sort_unique(*ids);
  return changes;
}

}  // namespace millwright
