-- Where the passages of a long record start and stop, so that a search need not cut it again.
ALTER TABLE memories ADD cuts integer[];

-- The newest of the records that wait are embedded first.
ALTER TABLE passages ADD occurred_at timestamptz;
DROP INDEX passages_queue;
CREATE INDEX passages_queue ON passages (model, visibility, occurred_at DESC NULLS LAST) WHERE ordinal = 0;

-- With the term first, one descent finds it in any number of projects.
ALTER TABLE postings DROP CONSTRAINT postings_pkey;
ALTER TABLE postings ADD CONSTRAINT postings_pkey PRIMARY KEY (term, scope, user_id, memory) INCLUDE (count, length, places);

-- The transcripts that were stored whole, so that `ingest` need not read them again. A deletion clears its project's.
CREATE TABLE ingested (
    scope   integer NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    digest  text COLLATE "C" NOT NULL,
    records integer NOT NULL,
    PRIMARY KEY (scope, user_id, digest)
);
