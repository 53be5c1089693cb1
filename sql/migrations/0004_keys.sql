-- API keys, as hashes. A row is never deleted and changes only when it is revoked, so the service stays closed once it
-- has had a key, and two counts tell a process whether its copy is current. `projects` is null for all of them.
CREATE TABLE api_keys (
    id         text COLLATE "C" PRIMARY KEY,
    hash       bytea NOT NULL,
    workspace  text COLLATE "C" NOT NULL,
    principal  text NOT NULL,
    role       text NOT NULL,
    projects   text[],
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);
