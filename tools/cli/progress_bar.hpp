#pragma once

#include "console_connection.hpp"

namespace millwright {

/// Draws the progress of a long command on standard error, if that is a terminal.
class ProgressBar {
public:
  /// A progress message draws the bar. Any other message erases it, so that the message text can be printed.
  void handle_message(const ConsoleConnection::Message& message);

private:
  void draw_bar(const Value& progress);
  void erase_bar();

  bool visible_ = false;
};

}  // namespace millwright
