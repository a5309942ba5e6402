#include "progress_bar.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

namespace millwright {

void ProgressBar::handle_message(const ConsoleConnection::Message& message) {
  if (message.kind == ConsoleConnection::Message::Kind::progress) {
    draw_bar(message.value);
  } else {
    erase_bar();
  }
}

void ProgressBar::draw_bar(const Value& progress) {
  if (isatty(STDERR_FILENO) == 0) return;
  const int64_t percent = std::clamp<int64_t>(*progress.find("progress")->get<int64_t>(), 0, 100);
  fmt::print(stderr, "\r[{:<25}] {}%", std::string(percent / 4, '#'), percent);
  visible_ = true;
}

void ProgressBar::erase_bar() {
  if (std::exchange(visible_, false)) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace millwright
