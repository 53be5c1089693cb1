-- The changes to a record's text, tags, track and branch. A new text is a new record, which names the `earlier` one.
CREATE TABLE edits (
    scope     integer NOT NULL,
    memory    uuid NOT NULL,
    position  integer NOT NULL,
    field     text NOT NULL,
    before    text,
    after     text,
    earlier   uuid,
    edited_by text NOT NULL,
    edited_at timestamptz NOT NULL,
    PRIMARY KEY (scope, memory, position),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

-- What a hook told a user's agent in answer to the prompt or event `memory`, an entry a row. `quotes` marks the records
-- that an entry repeats (store/told.py). Once one of them is forgotten, the entry loses its text.
CREATE TABLE told (
    scope    integer NOT NULL,
    memory   uuid NOT NULL,
    position integer NOT NULL,
    user_id  text COLLATE "C" NOT NULL,
    quotes   text[] NOT NULL,
    text     text,
    PRIMARY KEY (scope, memory, position),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

-- Those before the latest, which is in `verification`, the newest first.
ALTER TABLE facts ADD earlier_verifications json;
