#include "datapack/layout.hpp"

namespace millwright {
namespace {

struct PackLayoutRule {
  std::string_view root;
  std::string_view directory;
  std::string_view extension;
  SourceKind kind;
};

constexpr auto pack_layout_rules = std::to_array<PackLayoutRule>({
    {"data", "blocks/", ".json", SourceKind::block},
    {"data", "tags/block/", ".json", SourceKind::tag},
    {"data", "tags/blocks/", ".json", SourceKind::tag},
    {"data", "tags/item/", ".json", SourceKind::item_tag},
    {"data", "tags/items/", ".json", SourceKind::item_tag},
    {"data", "tags/fluid/", ".json", SourceKind::fluid_tag},
    {"data", "tags/fluids/", ".json", SourceKind::fluid_tag},
    {"data", "resources/", ".json", SourceKind::resource},
    {"data", "multiblocks/", ".json", SourceKind::multiblock},
    {"data", "assemblies/", ".json", SourceKind::assembly},
    {"data", "multilib_assemblies/", ".json", SourceKind::assembly},
    {"data", "machine_recipes/", ".json", SourceKind::recipe},
    {"data", "scripts/", ".lua", SourceKind::script},
    {"data", "function/", ".mcfunction", SourceKind::function},
    {"data", "functions/", ".mcfunction", SourceKind::function},
    {"data", "tags/function/", ".json", SourceKind::function_tag},
    {"data", "tags/functions/", ".json", SourceKind::function_tag},
    {"data", "structure/", ".nbt", SourceKind::structure},
    {"data", "structure/", ".schem", SourceKind::structure},
    {"data", "structure/", ".litematic", SourceKind::structure},
    {"data", "structure/", ".schematic", SourceKind::structure},
    {"data", "structure/", ".mcstructure", SourceKind::structure},
    {"data", "structure/", ".snbt", SourceKind::structure},
    {"data", "structures/", ".nbt", SourceKind::structure},
    {"data", "structures/", ".schem", SourceKind::structure},
    {"data", "structures/", ".litematic", SourceKind::structure},
    {"data", "structures/", ".schematic", SourceKind::structure},
    {"data", "structures/", ".mcstructure", SourceKind::structure},
    {"data", "structures/", ".snbt", SourceKind::structure},
    {"assets", "lang/", ".json", SourceKind::language},
});

/// `root/name_space/remainder`
struct PackPathSegments {
  explicit PackPathSegments(std::string_view path)
      : root(take_segment(path)), name_space(take_segment(path)), remainder(path) {}

  static std::string_view take_segment(std::string_view& path) {
    const std::string_view first = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), first.size() + 1));
    return first;
  }

  std::string_view root;
  std::string_view name_space;
  std::string_view remainder;
};

}  // namespace

std::optional<PackEntry> classify_path(std::string_view path) {
  const std::string lower = to_lowercase(path);
  const PackPathSegments segments(lower);
  for (const PackLayoutRule& rule : pack_layout_rules) {
    std::string_view name = segments.remainder;
    if (segments.root != rule.root || !name.starts_with(rule.directory) || !name.ends_with(rule.extension))
      continue;
    name.remove_prefix(rule.directory.size());
    name.remove_suffix(rule.extension.size());
    return PackEntry{rule.kind, std::string(segments.name_space) + ':' + std::string(name)};
  }
  return std::nullopt;
}

std::optional<std::string> get_texture_id(std::string_view path) {
  constexpr std::string_view extension = ".png";
  const PackPathSegments segments(path);
  std::string_view name = segments.remainder;
  if (segments.root != "assets" || PackPathSegments::take_segment(name) != "textures" ||
      !name.ends_with(extension))
    return std::nullopt;
  name.remove_suffix(extension.size());
  return std::string(segments.name_space) + ':' + std::string(name);
}

bool can_contain_textures(std::string_view directory) {
  const PackPathSegments segments(directory);
  std::string_view remainder = segments.remainder;
  return segments.root == "assets" &&
         (remainder.empty() || PackPathSegments::take_segment(remainder) == "textures");
}

bool is_used_on_demand(SourceKind kind) {
  return kind == SourceKind::function || kind == SourceKind::structure || kind == SourceKind::language ||
         is_tag_kind(kind);
}

bool is_archive_extension(std::string_view extension) {
  return extension == ".zip" || extension == ".jar";
}

bool is_pack_extension(std::string_view extension) {
  return std::ranges::find(pack_layout_rules, extension, &PackLayoutRule::extension) !=
         pack_layout_rules.end();
}

bool can_contain_entries(std::string_view directory) {
  const std::string lower = to_lowercase(directory) + '/';
  const PackPathSegments segments(lower);
  return std::ranges::any_of(pack_layout_rules, [&](const PackLayoutRule& rule) {
    return segments.root == rule.root &&
           (segments.remainder.starts_with(rule.directory) || rule.directory.starts_with(segments.remainder));
  });
}

std::string suggest_directory_name(std::string_view directory) {
  const PackPathSegments segments(directory);
  if (segments.root != "data" || segments.remainder.empty() || can_contain_entries(directory)) return "";
  SpellChecker spelling(segments.remainder);
  for (const PackLayoutRule& rule : pack_layout_rules) {
    if (rule.root == segments.root)
      spelling.add_candidate(rule.directory.substr(0, rule.directory.size() - 1));
  }
  return spelling.is_probable_typo() ? spelling.get_suggestion() : "";
}

bool is_ignored_file(std::string_view name) {
  return name.starts_with('.') || name.starts_with('#') || name.starts_with("~$") || name.ends_with('~') ||
         name == "__MACOSX";
}

}  // namespace millwright
