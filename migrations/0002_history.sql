CREATE TABLE history (
  -- What `history list` shows and `history undo` reverses. It is outside the digest. Pages expire whole.
  page     INTEGER NOT NULL,  -- the id of the page's first entry
  first_id INTEGER NOT NULL,  -- of this row's first entry; the others follow it
  entries  BLOB NOT NULL,     -- those that one commit added to the page, encoded
  PRIMARY KEY (page, first_id)
) STRICT, WITHOUT ROWID;
