#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace millwright {

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// Also creates the parent directories of `path`.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

/// A temporary directory that is removed recursively on destruction.
class TempDirectory {
public:
  TempDirectory() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  TempDirectory(const TempDirectory&) = delete;
  ~TempDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& get_path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }

private:
  std::string path_ = std::filesystem::temp_directory_path() / "millwright-XXXXXX";
};

}  // namespace millwright
