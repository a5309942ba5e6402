#include "server/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// The queue is preallocated, at about 400 bytes per line.
constexpr size_t max_queued_lines = 4096;

void write_log(spdlog::level::level_enum level, std::string_view text) {
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t(escape_control_characters(text)));
}

}  // namespace

void log_to_standard_error(const std::string& min_level) {
  // A dedicated thread writes the log. The oldest lines are dropped on overflow, so that a blocked pipe
  // cannot stall ticks.
  spdlog::init_thread_pool(max_queued_lines, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_color_sink_mt>("millwright"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
  spdlog::set_level(spdlog::level::from_str(min_level));
}

void log_debug(std::string_view text) {
  write_log(spdlog::level::debug, text);
}

void log_info(std::string_view text) {
  write_log(spdlog::level::info, text);
}

void log_warning(std::string_view text) {
  write_log(spdlog::level::warn, text);
}

void log_error(std::string_view text) {
  write_log(spdlog::level::err, text);
}

void log_line(LogLevel level, std::string_view text) {
  (level == LogLevel::info ? log_info : level == LogLevel::warning ? log_warning : log_error)(text);
}

}  // namespace millwright
