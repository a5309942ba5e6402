#include "server/output_budget.hpp"

namespace millwright {

EventSlice OutputBudget::store_event(std::string_view line) {
  std::shared_ptr<std::string> buffer = current_buffer_.lock();
  if (buffer == nullptr || buffer->size() + line.size() > event_buffer_bytes) {
    buffer.reset(new std::string, [used_bytes = used_bytes_](const std::string* text) {
      *used_bytes -= text->size();
      delete text;
    });
    buffer->reserve(event_buffer_bytes);
    current_buffer_ = buffer;
  }
  const size_t offset = buffer->size();
  buffer->append(line);
  *used_bytes_ += line.size();
  return {std::move(buffer), offset, line.size()};
}

OutputPressure OutputBudget::get_pressure() const {
  if (*used_bytes_ >= full_bytes) return OutputPressure::full;
  return *used_bytes_ >= high_bytes ? OutputPressure::high : OutputPressure::normal;
}

}  // namespace millwright
