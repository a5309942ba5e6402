#include "server/texture_commands.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "command/commands.hpp"
#include "server/reloader.hpp"

namespace millwright {
namespace {

constexpr uint64_t max_texture_bytes = uint64_t{1} << 20U;
constexpr uint64_t max_texture_page_bytes = uint64_t{8} << 20U;

std::string encode_base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder =
      iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  std::string text(Encoder(bytes.begin()), Encoder(bytes.end()));
  text.append((3 - bytes.size() % 3) % 3, '=');
  return text;
}

Object describe_texture(const std::string& id, const ListedFile& file) try {
  if (file.size > max_texture_bytes) throw std::runtime_error("the file is larger than 1 MiB");
  return Object().with("id", id).with("png", encode_base64(file.read()));
} catch (const std::runtime_error& error) {
  return Object().with("id", id).with("error", std::string(error.what()));
}

Value describe_texture_page(const std::map<std::string, ListedFile>& textures, int64_t offset,
                            int64_t limit) {
  Array page;
  uint64_t byte_count = 0;
  for (auto entry = std::next(textures.begin(), std::min(offset, std::ssize(textures)));
       entry != textures.end() && std::ssize(page) < limit && byte_count < max_texture_page_bytes; ++entry) {
    page.emplace_back(describe_texture(entry->first, entry->second));
    byte_count += std::min(entry->second.size, max_texture_bytes);
  }
  return Object().with("total", textures.size()).with("textures", std::move(page));
}

SnapshotRead snapshot_texture_list(const Call& call, const Reloader& reloader) {
  const WordSpan words = call.find<WordSpan>(0).value_or(WordSpan());
  return [paths = reloader.get_pack_paths(), disabled = reloader.get_disabled_packs(),
          prefixes = std::vector<std::string>(words.begin(), words.end()),
          offset = call.find<int64_t>("offset").value_or(0),
          limit = call.find<int64_t>("limit").value_or(1000)]() -> Result<Value> {
    auto textures = list_textures(paths, disabled);
    std::erase_if(textures, [&](const auto& entry) {
      return !prefixes.empty() && std::ranges::none_of(prefixes, [&](const std::string& prefix) {
        return entry.first.starts_with(prefix);
      });
    });
    return describe_texture_page(textures, offset, limit);
  };
}

std::vector<std::string> render_texture_list(const Value& data) {
  const Array& textures = *data.find("textures")->get<Array>();
  std::vector<std::string> lines;
  lines.reserve(textures.size());
  for (const Value& texture : textures) lines.push_back(*texture.find("id")->get<std::string>());
  return lines;
}

}  // namespace

void add_texture_commands(Commands& commands, const Reloader* reloader) {
  commands.add_placeholder(
      "TEXTURE", {Placeholder::Type::word, "The id of a texture or its start, such as `demo:block/`."});
  commands.add({.syntax = "texture list [TEXTURE...] [limit=N] [offset=N]",
                .help = "Lists the packs' textures, or those named. In JSON, each has its `png` in base64.",
                .feedback = "{total} {total|texture|textures}",
                .access = Access::read_only,
                .is_transactional = false,
                .run = [=](Call& call) { return snapshot_texture_list(call, *reloader)(); },
                .is_long_running = [](const Call&) { return true; },
                .take_snapshot = [=](Call& call) { return snapshot_texture_list(call, *reloader); },
                .render_lines = render_texture_list});
}

}  // namespace millwright
