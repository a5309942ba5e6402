#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <zip.h>

namespace millwright {

/// Writes the zip `path`, with the given entry names and contents.
inline void write_zip_archive(const std::string& path,
                              const std::vector<std::pair<std::string, std::string>>& files,
                              zip_int32_t compression = ZIP_CM_DEFAULT) {
  zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, text] : files) {
    const auto index =
        zip_file_add(zip, name.c_str(), zip_source_buffer(zip, text.data(), text.size(), 0), 0);
    zip_set_file_compression(zip, index, compression, 0);
  }
  if (zip_close(zip) != 0) throw std::runtime_error("cannot write " + path);
}

}  // namespace millwright
