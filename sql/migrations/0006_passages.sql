-- Search ranks the passages of a record (recall/passages.py). `places` has a bit for each passage that holds the term,
-- and `place` is the passage that a vector was made of.
ALTER TABLE word_lists ADD places bigint[] NOT NULL DEFAULT '{}';
ALTER TABLE word_lists ALTER places SET STATISTICS 0;
ALTER TABLE postings ADD places bigint NOT NULL DEFAULT 1;
ALTER TABLE postings DROP CONSTRAINT postings_pkey;
ALTER TABLE postings ADD CONSTRAINT postings_pkey PRIMARY KEY (scope, term, memory) INCLUDE (count, length, places);
ALTER TABLE passages ADD place smallint NOT NULL DEFAULT 0;

-- Records of more than one passage are indexed and embedded again in the background. Their old vectors serve until then.
UPDATE word_lists w SET tokeniser = 0 FROM memories m
WHERE m.scope = w.scope AND m.id = w.memory AND length(m.content) > 700;
UPDATE totals SET tokeniser = 0;

INSERT INTO passages (scope, memory, ordinal, shelf, model, start, stop, embedding)
SELECT p.scope, p.memory, -1, p.shelf, p.model, p.start, p.stop, p.embedding
FROM passages p JOIN word_lists w ON w.scope = p.scope AND w.memory = p.memory
WHERE p.ordinal = 0 AND p.embedding IS NOT NULL AND w.tokeniser = 0;
UPDATE passages p SET model = 0, embedding = NULL, leased_until = NULL FROM word_lists w
WHERE w.scope = p.scope AND w.memory = p.memory AND p.ordinal = 0 AND w.tokeniser = 0;
