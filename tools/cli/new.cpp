#include <filesystem>

#include <fmt/core.h>

#include "packs.hpp"
#include "starter.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

/// The namespace used in the files of starter/.
constexpr std::string_view placeholder_namespace = "starter";

/// Returns the name of `directory`, sanitized and truncated to a valid namespace.
std::string derive_namespace(const std::string& directory) {
  std::string pack_namespace = to_lowercase(fs::path(normalize_path(directory)).filename().string());
  std::ranges::replace_if(
      pack_namespace, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
  pack_namespace =
      pack_namespace.substr(std::min(pack_namespace.size(), pack_namespace.find_first_not_of('_')), 64);
  return pack_namespace.empty() || pack_namespace == "minecraft" ? std::string(placeholder_namespace)
                                                                 : pack_namespace;
}

std::string substitute_namespace(std::string_view text, std::string_view pack_namespace) {
  std::string result;
  for (size_t offset = 0; (offset = text.find(placeholder_namespace)) != std::string_view::npos;) {
    result.append(text.substr(0, offset)).append(pack_namespace);
    text.remove_prefix(offset + placeholder_namespace.size());
  }
  return result.append(text);
}

int run_new_subcommand(const std::string& directory) {
  const std::string pack_namespace = derive_namespace(directory);
  const auto get_output_path = [&](const StarterFile& file) {
    return fs::path(directory) / substitute_namespace(file.path, pack_namespace);
  };
  // An existing directory is accepted if it is empty or contains only `.git`.
  if (fs::exists(directory)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      if (entry.path().filename() == ".git") continue;
      throw std::runtime_error(directory +
                               " is not empty, and no file will be overwritten; choose a new directory");
    }
  }
  for (const StarterFile& file : get_starter_files())
    write_output_file(get_output_path(file), substitute_namespace(file.text, pack_namespace));
  for (const char* kind : {"assemblies", "machine_recipes", "scripts"})
    fs::create_directories(fs::path(directory) / "data" / pack_namespace / kind);
  fmt::print(
      "Wrote a pack with the namespace '{0}' to {1}. Next:\n\n  millwright test {1}\n"
      "  millwright serve world --datapacks {1} --watch\n",
      pack_namespace, escape_control_characters(directory));
  return 0;
}

}  // namespace

Subcommand create_new_subcommand() {
  const auto directory = std::make_shared<std::string>();
  return {"new",
          "Write a starter pack",
          {{"DIR", directory.get(), "A new or empty directory, whose name becomes the namespace", "", true}},
          [directory] { return run_new_subcommand(*directory); }};
}

}  // namespace millwright
