-- Which project each checkout belongs to. A `mark` stands for a remote, a clone or a folder without git. `declared` is
-- the name in its `.memory-project` file, or empty. `names` are those that it has gone by.
CREATE TABLE checkouts (
    workspace text COLLATE "C" NOT NULL,
    mark      text COLLATE "C" NOT NULL,
    declared  text COLLATE "C" NOT NULL,
    project   text COLLATE "C" NOT NULL,
    names     text[] NOT NULL,
    PRIMARY KEY (workspace, mark, declared)
);
CREATE INDEX checkouts_by_project ON checkouts (workspace, project);

-- Its count tells a process that the names which it has cached are out of date.
CREATE TABLE renames (
    workspace text COLLATE "C" NOT NULL,
    at        timestamptz NOT NULL
);

-- A `.memory-project` file from before this time goes on naming its project without anyone's agreement.
ALTER TABLE scopes ADD upgraded_at timestamptz;
UPDATE scopes SET upgraded_at = now();
