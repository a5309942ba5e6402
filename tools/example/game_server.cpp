// Millwright's server inside a program that has a block and a command of its own. It serves the folder that
// it is given.

#include <cstdio>

#include <millwright/server/server.hpp>
#include <millwright/simulation/machinery.hpp>

using namespace millwright;

namespace {

void serve(const char* world) {
  ServerOptions options{.world = world};
  // In front of the scripts, so that they can modify these too.
  options.loader.sources.insert(options.loader.sources.begin(),
                                Declarations().add(BlockBuilder("game:forge").acceptor(1000).build()));
  Server server(std::move(options));
  Machinery machinery(server.simulation());
  server.commands().add(
      {.syntax = "forge POS", .help = "Builds a forge.", .run = [&](Call& call) {
         return machinery.set_block(call.pos(0), "game:forge").map([] { return Value(Object()); });
       }});
  server.run();
}

}  // namespace

int main(int count, char** arguments) try {
  serve(count > 1 ? arguments[1] : "world");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
