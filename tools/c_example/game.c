// A C host of Millwright: it sets a block, runs a second of ticks, and prints the events and a reply.
// usage: game [WORLD_DIRECTORY [PACK...]]

#include <millwright/millwright.h>
#include <stdio.h>
#include <stdlib.h>

static void check_status(mw_status status) {
  if (status >= MW_OK) return;
  fprintf(stderr, "%s\n", mw_get_last_error());
  exit(EXIT_FAILURE);
}

int main(int argument_count, char** arguments) {
  const char* directory = argument_count > 1 ? arguments[1] : NULL;
  const size_t pack_count = argument_count > 2 ? (size_t)argument_count - 2 : 0;
  const char* const* pack_paths = pack_count > 0 ? (const char* const*)arguments + 2 : NULL;

  mw_world* world = NULL;
  check_status(mw_open_world(directory, pack_paths, pack_count, &world));
  check_status(mw_subscribe(world, "block."));
  check_status(mw_set_block(world, 0, 0, 0, "bricks"));
  check_status(mw_tick(world, 20));

  const char* json = NULL;
  while (mw_poll_event(world, &json) == MW_OK) puts(json);
  check_status(mw_execute(world, "getblock 0 0 0", &json));
  puts(json);
  check_status(mw_close_world(world));
  return EXIT_SUCCESS;
}
