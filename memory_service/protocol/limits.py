"""Every limit of the protocol. Input over a limit is refused whole, never cut."""

KIB = 1024
MIB = 1024 * KIB

BODY_BYTES = 16 * MIB
BODY_VALUES = 1_000_000
CONTENT_BYTES = 1 * MIB
METADATA_BYTES = 16 * KIB
JSON_DEPTH = 32
TAGS = 64
LIST_ITEMS = 4 * TAGS  # of a list as it is sent, with its repeats, unless it has a limit of its own
BATCH_ITEMS = 1_000
QUERY_CHARS = 64_000
PAGE_SIZE = 200
FACT_KEY_CHARS = 512
FACT_VALUE_BYTES = 64 * KIB
EVIDENCE_IDS = 200
VERIFICATIONS = 200  # the earlier ones that a version of a fact keeps
NAME_CHARS = 256
NOTE_CHARS = 16_000

LISTED_CONTENT_CHARS = 4_000
WITHHELD = 100
