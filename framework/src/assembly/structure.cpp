#include "assembly/structure.hpp"

#include "assembly/assembly_group.hpp"

namespace millwright::linking {

const Id& Structure::get_definition() const {
  return instance ? instance->definition : assembly->definition;
}

Pos Structure::get_core() const {
  return instance ? instance->core : assembly->get_master().core;
}

const std::string& Structure::get_owner() const {
  return instance ? instance->formed_by : assembly->formed_by;
}

int Structure::get_level() const {
  return instance ? 0 : assembly->get_level();
}

bool are_connected(ConnectionType type, const Structure& a, const Structure& b) {
  if (type == ConnectionType::proximity) return true;
  if (a.footprint && b.footprint) return are_connected(type, *a.footprint, *b.footprint);
  if (a.footprint) return b.composite->is_connected(type, *a.footprint);
  if (b.footprint) return a.composite->is_connected(type, *b.footprint);
  return a.composite->is_connected(type, *b.composite);
}

}  // namespace millwright::linking
