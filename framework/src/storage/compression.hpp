#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace millwright {

/// Makes zstd frames that have their size and a checksum.
class Compressor {
public:
  enum class Goal : uint8_t { size, speed };

  Compressor();
  std::string compress(std::string_view bytes, Goal goal = Goal::size);

private:
  std::shared_ptr<ZSTD_CCtx_s> context_;
};

/// Whether `bytes` start with zstd's magic number.
inline bool is_compressed_frame(std::string_view bytes) {
  return bytes.starts_with("\x28\xb5\x2f\xfd");
}

/// Removes the first frame from `bytes`, and returns it. Throws CorruptSave if it is incomplete.
std::string_view take_frame(std::string_view& bytes);

class Decompressor {
public:
  Decompressor();
  /// Throws CorruptSave if `frame` is damaged or holds more than `max_size` bytes.
  std::string decompress(std::string_view frame, uint64_t max_size);

private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
};

}  // namespace millwright
