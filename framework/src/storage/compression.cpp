#include "storage/compression.hpp"

#include <utility>

#include <zstd.h>

#include "state/rows.hpp"

namespace millwright {
namespace {

[[noreturn]] void throw_damaged_frame() {
  throw CorruptSave("a compressed blob cannot be decoded");
}

}  // namespace

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

std::string Compressor::compress(std::string_view bytes, Goal goal) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, goal == Goal::speed ? -1 : 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context_.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string_view take_frame(std::string_view& bytes) {
  const size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw_damaged_frame();
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

std::string Decompressor::decompress(std::string_view frame, uint64_t max_size) {
  // zstd's two error values are larger than any size.
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size <= max_size) {
    std::string bytes(size, '\0');
    if (ZSTD_decompressDCtx(context_.get(), bytes.data(), size, frame.data(), frame.size()) == size)
      return bytes;
  }
  throw_damaged_frame();
}

}  // namespace millwright
