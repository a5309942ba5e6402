#include "multiblock/nbt.hpp"

#include <array>
#include <memory>

#define ZLIB_CONST
#include <zlib.h>

namespace millwright {
namespace {

enum NbtTagType : uint8_t {
  end_tag,
  byte_tag,
  short_tag,
  int_tag,
  long_tag,
  float_tag,
  double_tag,
  byte_array_tag,
  string_tag,
  list_tag,
  compound_tag,
  int_array_tag,
  long_array_tag
};

/// Payload sizes in bytes of the tag types up to `double_tag`.
constexpr std::array<size_t, 7> fixed_sizes{0, 1, 2, 4, 8, 4, 8};

struct MalformedNbt {
  Failure failure;
};

Failure make_truncated_error() {
  return fail<"invalid_structure.truncated", "The file ends too early; copy or export it again">();
}

Failure make_too_large_error() {
  return fail<"too_large.nbt", "A structure file may be at most {0} MiB unpacked">(Nbt::max_bytes >> 20U);
}

/// Reads payloads sequentially. Throws MalformedNbt, which can happen only during parse_root.
struct NbtCursor {
  struct SequenceHeader {
    uint8_t type;
    size_t count;
  };

  std::string_view read_bytes(size_t count) {
    if (count > remaining.size()) throw MalformedNbt{make_truncated_error()};
    const std::string_view bytes = remaining.substr(0, count);
    remaining.remove_prefix(count);
    return bytes;
  }
  uint64_t read_unsigned(size_t size) {
    uint64_t value = 0;
    for (const char byte : read_bytes(size)) value = value << 8U | static_cast<uint8_t>(byte);
    return value;
  }
  uint8_t read_type() {
    const uint64_t type = read_unsigned(1);
    if (type <= long_array_tag) return static_cast<uint8_t>(type);
    throw MalformedNbt{
        fail<"invalid_structure.tag", "The file is damaged: {0} is not a type of NBT tag">(type)};
  }
  std::string_view read_string() { return read_bytes(read_unsigned(2)); }

  /// Reads the header of a list or an array.
  SequenceHeader read_sequence_header(uint8_t tag_type) {
    const uint8_t item_type = tag_type == list_tag         ? read_type()
                              : tag_type == byte_array_tag ? uint8_t{byte_tag}
                              : tag_type == int_array_tag  ? uint8_t{int_tag}
                                                           : uint8_t{long_tag};
    const auto count = static_cast<int32_t>(read_unsigned(4));
    return {item_type, item_type == end_tag || count < 0 ? 0 : static_cast<size_t>(count)};
  }

  void skip_payload(uint8_t tag_type, int depth = 0) {
    if (depth > Nbt::max_depth) {
      throw MalformedNbt{
          fail<"too_large.nbt_depth", "A structure file may nest at most {0} levels">(Nbt::max_depth)};
    }
    if (tag_type <= double_tag) {
      read_bytes(fixed_sizes.at(tag_type));
    } else if (tag_type == string_tag) {
      read_string();
    } else if (tag_type == compound_tag) {
      for (uint8_t member_type = read_type(); member_type != end_tag; member_type = read_type()) {
        read_string();
        skip_payload(member_type, depth + 1);
      }
    } else if (const auto [item_type, count] = read_sequence_header(tag_type); item_type <= double_tag) {
      read_bytes(count * fixed_sizes.at(item_type));
    } else {
      for (size_t index = 0; index < count; ++index) skip_payload(item_type, depth + 1);
    }
  }

  std::string_view remaining;
};

}  // namespace

Result<std::string> Nbt::decompress(std::string_view file) {
  if (file.size() > max_bytes) return make_too_large_error();
  if (!file.starts_with("\x1f\x8b")) return std::string(file);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(file.data()),
                  .avail_in = static_cast<uInt>(file.size())};
  constexpr int gzip_only = 16;
  if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> stream_guard(&stream, inflateEnd);
  std::string bytes;
  int status = Z_OK;
  while (status == Z_OK && bytes.size() <= max_bytes) {
    constexpr uInt chunk_size = 1U << 16U;
    bytes.resize(stream.total_out + chunk_size);
    stream.next_out = reinterpret_cast<Bytef*>(&bytes[stream.total_out]);
    stream.avail_out = chunk_size;
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.resize(stream.total_out);
  }
  if (bytes.size() > max_bytes) return make_too_large_error();
  if (status == Z_BUF_ERROR) return make_truncated_error();
  if (status == Z_STREAM_END) return bytes;
  return fail<"invalid_structure.gzip", "The file is damaged: {0}">(stream.msg != nullptr ? stream.msg : "");
}

Result<Nbt> Nbt::parse_root(std::string_view bytes) {
  if (!bytes.empty() && bytes[0] != compound_tag) {
    return fail<"invalid_structure.format",
                "The file is not NBT, which .nbt, .schem and .litematic files are">();
  }
  try {
    NbtCursor cursor{bytes};
    cursor.read_type();
    cursor.read_string();
    const Nbt root(compound_tag, cursor.remaining);
    cursor.skip_payload(compound_tag);
    return root;
  } catch (const MalformedNbt& malformed) {
    return malformed.failure;
  }
}

Nbt Nbt::operator[](std::string_view name) const {
  if (type_ != compound_tag) return {};
  NbtCursor cursor{bytes_};
  for (uint8_t type = cursor.read_type(); type != end_tag; type = cursor.read_type()) {
    if (cursor.read_string() == name) return {type, cursor.remaining};
    cursor.skip_payload(type);
  }
  return {};
}

void Nbt::for_each_child(const std::function<void(std::string_view, Nbt)>& visit) const {
  NbtCursor cursor{bytes_};
  const auto visit_and_skip = [&](std::string_view name, uint8_t type) {
    visit(name, Nbt(type, cursor.remaining));
    cursor.skip_payload(type);
  };
  if (type_ == compound_tag) {
    for (uint8_t type = cursor.read_type(); type != end_tag; type = cursor.read_type())
      visit_and_skip(cursor.read_string(), type);
  } else if (type_ > double_tag && type_ != string_tag) {
    const auto [type, count] = cursor.read_sequence_header(type_);
    for (size_t index = 0; index < count; ++index) visit_and_skip({}, type);
  }
}

std::optional<int64_t> Nbt::as_integer() const {
  if (type_ < byte_tag || type_ > long_tag) return std::nullopt;
  const size_t unused_bits = 64 - 8 * fixed_sizes.at(type_);
  return static_cast<int64_t>(NbtCursor{bytes_}.read_unsigned(fixed_sizes.at(type_)) << unused_bits) >>
         unused_bits;
}

std::optional<std::string_view> Nbt::as_string() const {
  return type_ == string_tag ? std::optional(NbtCursor{bytes_}.read_string()) : std::nullopt;
}

std::optional<std::vector<uint64_t>> Nbt::as_long_array() const {
  if (type_ != long_array_tag) return std::nullopt;
  NbtCursor cursor{bytes_};
  std::vector<uint64_t> words(cursor.read_sequence_header(type_).count);
  for (uint64_t& word : words) word = cursor.read_unsigned(8);
  return words;
}

std::optional<std::string_view> Nbt::as_byte_array() const {
  if (type_ != byte_array_tag) return std::nullopt;
  NbtCursor cursor{bytes_};
  return cursor.read_bytes(cursor.read_sequence_header(type_).count);
}

}  // namespace millwright
