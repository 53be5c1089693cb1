-- name: word_lists
SELECT memory, shelf, length, terms, counts FROM word_lists WHERE scope = $1 AND memory = ANY($2::uuid[])

-- name: add_postings
INSERT INTO postings (scope, memory, length, term, count)
SELECT $1, $2, $3, word.* FROM unnest($4::bigint[], $5::smallint[]) word

-- name: drop_postings
DELETE FROM postings WHERE scope = $1 AND memory = $2 AND term = ANY($3::bigint[])

-- name: set_word_list
UPDATE word_lists SET shelf = $3, length = $4, terms = $5, counts = $6, tokeniser = coalesce($7, tokeniser)
WHERE scope = $1 AND memory = $2

-- name: add_to_totals
UPDATE totals
SET records = records + $2, words = words + $3, shelved_records = shelved_records + $4, shelved_words = shelved_words + $5
WHERE scope = $1

-- name: outdated_scopes
SELECT scope FROM totals WHERE tokeniser < $1

-- name: outdated_records
SELECT m.id, m.content FROM memories m JOIN word_lists w ON w.scope = m.scope AND w.memory = m.id
WHERE m.scope = $1 AND m.id > $2 AND w.tokeniser < $3 ORDER BY m.id LIMIT 20

-- name: scope_is_current
UPDATE totals SET tokeniser = $2 WHERE scope = $1
