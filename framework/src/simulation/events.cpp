#include "millwright/events.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace millwright {

Result<EventKinds> find_events_by_prefix(std::string_view prefix) {
  constexpr auto event_names = get_enum_names(EventKind{});
  EventKinds kinds;
  for (size_t index = 0; index < event_names.size(); ++index)
    kinds[index] = event_names[index].starts_with(prefix);
  if (kinds.any()) return kinds;
  return add_suggestion(
      check_spelling(prefix, event_names).get_suggestion(),
      fail<"unknown_event", "No event starts with '{0}'; there are {1}">(prefix, join(event_names)));
}

}  // namespace millwright
