#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The server log, which is spdlog's default logger. Thread-safe. Control characters are escaped, so that
// user-supplied text cannot forge a log line or inject terminal escape sequences.

namespace millwright {

enum class LogLevel : uint8_t;

/// Sends messages of `min_level` (`debug`, `info`, `warning` or `error`) and above to standard error. A host
/// that configures spdlog itself need not call this.
void log_to_standard_error(const std::string& min_level);

void log_debug(std::string_view text);
void log_info(std::string_view text);
void log_warning(std::string_view text);
void log_error(std::string_view text);
void log_line(LogLevel level, std::string_view text);

}  // namespace millwright
