CREATE TABLE assembly_children (
  -- Which assembly another assembly belongs to. A row whose child is missing makes the assembly partial.
  child    INTEGER PRIMARY KEY,
  assembly INTEGER NOT NULL,
  role     TEXT NOT NULL
) STRICT;

CREATE TRIGGER keep_deleted_child AFTER DELETE ON assembly_children WHEN old.child > 0 BEGIN
  -- Runs only for manual edits. No assembly has a negative id, so the parent opens as partial.
  INSERT OR REPLACE INTO assembly_children VALUES (-old.child, old.assembly, old.role);
END;
