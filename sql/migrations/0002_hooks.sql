-- The records that hooks have put before an agent's session, so that a prompt brings none of them again.
CREATE TABLE injections (
    scope      integer NOT NULL,
    memory     uuid NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (scope, memory, session_id),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE INDEX injections_by_time ON injections (scope, at);
