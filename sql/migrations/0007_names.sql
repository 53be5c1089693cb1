-- Only names change. `rules` is the version of all the rules whose output is kept with a record, not of the tokeniser alone.
ALTER TABLE memories RENAME shelf TO visibility;
ALTER TABLE memories RENAME CONSTRAINT memories_shelf_check TO memories_visibility_check;
ALTER TABLE word_lists RENAME shelf TO visibility;
ALTER TABLE word_lists RENAME tokeniser TO rules;
ALTER TABLE passages RENAME shelf TO visibility;
ALTER TABLE totals RENAME shelved_records TO hidden_records;
ALTER TABLE totals RENAME shelved_words TO hidden_words;
ALTER TABLE totals RENAME tokeniser TO rules;
ALTER INDEX memories_recent_shelved RENAME TO memories_recent_hidden;
ALTER INDEX memories_session_shelved RENAME TO memories_session_hidden;
ALTER INDEX word_lists_shelved RENAME TO word_lists_hidden;
DO $$
DECLARE model smallint;
BEGIN
    FOREACH model IN ARRAY ARRAY(SELECT id FROM models) LOOP
        EXECUTE format('ALTER INDEX IF EXISTS passages_shelved_%1$s RENAME TO passages_hidden_%1$s', model);
    END LOOP;
END $$;
