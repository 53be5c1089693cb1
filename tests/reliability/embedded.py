"""The processes of a home's embedded PostgreSQL, and what must hold in a store whatever happened to them."""

from contextlib import suppress

import psutil

from tests.support.databases import connected

# Each counts the rows that break a rule.
_FAULTS = {
    "content that is not what was sent": """
        SELECT count(*) FROM memories WHERE checksum <> encode(sha256(convert_to(content, 'UTF8')), 'hex')""",
    "records without one word list": """
        SELECT count(*) FROM memories m
        WHERE 1 <> (SELECT count(*) FROM word_lists w
                    WHERE w.scope = m.scope AND w.memory = m.id AND w.visibility = m.visibility)""",
    "postings that differ from the word lists": """
        SELECT count(*) FROM postings
        FULL JOIN (SELECT scope, memory, unnest(terms) AS term FROM word_lists WHERE visibility = 0) w
            USING (scope, term, memory)
        WHERE postings.memory IS NULL OR w.memory IS NULL""",
    "records that are not embedded to their end": """
        SELECT count(*) FROM memories m WHERE length(content) IS DISTINCT FROM (
            SELECT max(stop) FROM passages p WHERE p.scope = m.scope AND p.memory = m.id AND embedding IS NOT NULL)""",
    "sizes that differ from the records": """
        SELECT count(*) FROM sizes FULL JOIN (SELECT scope, user_id, count(*) FROM memories GROUP BY 1, 2) m
            USING (scope, user_id)
        WHERE coalesce(records + hidden_records, 0) <> coalesce(m.count, 0)""",
    "words or vectors of another user than their record": """
        SELECT count(*) FROM (
            SELECT memory FROM (
                SELECT id AS memory, user_id FROM memories UNION SELECT memory, user_id FROM word_lists
                UNION SELECT memory, user_id FROM postings UNION SELECT memory, user_id FROM passages) t
            GROUP BY memory HAVING count(*) > 1) u""",
    "current facts and records that lack each other": """
        SELECT count(*) FROM (SELECT scope, memory FROM facts WHERE valid_to IS NULL) f
        FULL JOIN (SELECT scope, id FROM memories WHERE fact_key IS NOT NULL) m ON m.scope = f.scope AND m.id = f.memory
        WHERE m.id IS NULL OR f.memory IS NULL""",
}


async def faults_in(url):
    async with connected(url) as connection:
        return {fault: rows for fault, counting in _FAULTS.items() if (rows := await connection.fetchval(counting))}


def postgres_of(home):
    """The postmaster, then its children."""
    postmaster = psutil.Process(int((home / "postgres/18/postmaster.pid").read_text().split()[0]))
    return [postmaster, *postmaster.children()]


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
