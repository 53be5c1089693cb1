-- name: word_lists
SELECT memory, user_id, visibility, length, terms, counts, places FROM word_lists WHERE scope = $1 AND memory = ANY($2::uuid[])

-- name: add_postings
INSERT INTO postings (scope, memory, length, user_id, term, count, places)
SELECT $1, $2, $3, $7, word.* FROM unnest($4::bigint[], $5::smallint[], $6::bigint[]) word

-- name: drop_postings
DELETE FROM postings WHERE scope = $1 AND memory = $2 AND term = ANY($3::bigint[]) AND user_id = $4

-- name: set_word_list
UPDATE word_lists SET visibility = $3, length = $4, terms = $5, counts = $6, places = $7, rules = coalesce($8, rules),
    user_id = $9
WHERE scope = $1 AND memory = $2

-- name: grow
INSERT INTO sizes AS z
SELECT $1, grown.* FROM unnest($2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[]) grown
ON CONFLICT (scope, user_id) DO UPDATE
SET records = z.records + excluded.records, words = z.words + excluded.words,
    hidden_records = z.hidden_records + excluded.hidden_records, hidden_words = z.hidden_words + excluded.hidden_words

-- name: add_language
UPDATE totals SET languages = languages || $2::text WHERE scope = $1 AND $2::text <> ALL(languages)

-- name: outdated_scopes
SELECT scope FROM totals WHERE rules < $1

-- name: outdated_records
SELECT m.* FROM memories m JOIN word_lists w ON w.scope = m.scope AND w.memory = m.id
WHERE m.scope = $1 AND m.id > $2 AND w.rules < $3 ORDER BY m.id LIMIT 20

-- name: scope_is_current
UPDATE totals SET rules = $2 WHERE scope = $1
