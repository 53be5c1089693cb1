"""Secrets here are built by concatenation, so that no scanner takes them for real."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from memory_service.capture.redact import redact, redact_json


def filler(length: int, alphabet: str = "aB3dE5gH7jK9") -> str:
    return (alphabet * length)[:length]


WORD = "tr0ub" + "4dor"
GITHUB = "gh" + "p_" + filler(36)
BEGIN = "-----BEGIN RSA PRIV" + "ATE KEY-----"
END = "-----END RSA PRIV" + "ATE KEY-----"
LINE = filler(64, "MIIE+v/Q9x")

TOKENS = [
    ("aws-access-key", "AK" + "IA" + filler(16, "Q7W2")),
    ("github-token", GITHUB),
    ("github-token", "github" + "_pat_" + filler(22) + "_" + filler(59)),
    ("gitlab-token", "gl" + "pat-" + filler(20)),
    ("anthropic-key", "sk-" + "ant-api03-" + filler(95, "aB3-dE_5")),
    ("openai-key", "sk-" + filler(48)),
    ("openai-key", "sk-" + "proj-" + filler(120, "aB3-dE_5")),
    ("stripe-key", "sk" + "_live_" + filler(24)),
    ("slack-token", "xo" + "xb-" + filler(12, "12") + "-" + filler(24)),
    ("google-key", "AI" + "za" + filler(35)),
    ("huggingface-token", "hf" + "_" + filler(34, "aBcD")),
    ("npm-token", "npm" + "_" + filler(36)),
    ("pypi-token", "pypi" + "-AgE" + filler(90)),
    ("docker-token", "dckr" + "_pat_" + filler(27)),
    ("sendgrid-key", "SG" + "." + filler(22) + "." + filler(43)),
    ("digitalocean-token", "dop" + "_v1_" + filler(64, "a1")),
    ("shopify-token", "shp" + "at_" + filler(32, "a1")),
    ("vault-token", "hv" + "s." + filler(90)),
    ("groq-key", "gs" + "k_" + filler(52)),
    ("xai-key", "xa" + "i-" + filler(80)),
    ("linear-key", "lin" + "_api_" + filler(40)),
    ("telegram-token", filler(10, "12") + ":A" + "A" + filler(33)),
    ("private-key", "AGE-SECRET" + "-KEY-1" + filler(58, "Q7W2")),
    ("jwt", "ey" + "J" + filler(20) + ".ey" + "J" + filler(30) + "." + filler(43)),
]

ASSIGNMENTS = [
    ("password", "postgres://app:§@db.example:5432/shop"),
    ("password", "redis://:§@cache/0"),
    ("password", "user ann, pass §"),
    ("password", "export DB_PASSWORD=§ && make"),
    ("password", "PGPASSWORD='§' psql"),
    ("password", "DB_PASS=§\nDB_HOST=db"),
    ("password", "db:\n  password: §\n  port: 5432"),
    ("password", '{"password": "§", "user": "app"}'),
    ("password", r'"{\"password\": \"§\"}"'),
    ("password", r'"PASSWORD=§\nUSER=app"'),
    ("password", '{"password": "§'),
    ("password", "config['password'] = '§'"),
    ("password", 'password: str = "§"'),
    ("password", "Server=db;Pwd=§;Database=shop"),
    ("password", "**Password:** §"),
    ("password", "senha: §"),
    ("password", "login --password § --verbose"),
    ("password", "login --password=§"),
    ("password", "curl -s -u app:§ example.test"),
    ("password", "mysql -u root -p§ shop"),
    ("password", "docker login -u app -p §"),
    ("password", "(use password=§)."),
    ("password", "token=$T&password=§&next=1"),
    ("api-key", "X-Api-Key: §"),
    ("api-key", "Client(apiKey='§')"),
    ("secret", "client_secret = §"),
    ("secret", "SECRET_KEY_BASE=§"),
    ("token", "/feed?access_token=§&page=2"),
    ("authorization", "curl -H 'Authorization: Bearer §'"),
    ("authorization", '{"Authorization": "Basic §"}'),
]

HARMLESS = [
    "the user tests pass on node18.2",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 0194f3c2-7b1e-7c3a-9d2f-5a6b7c8d9e0f",
    "max_tokens=100",
    "token: str",
    "def login(password: str, token: Optional[str] = None) -> None:",
    'password = os.environ["X"]',
    'PASSWORD=os.getenv("X")',
    "password = getpass()",
    "token = fetch_token(user, 3)",
    "const apiKey = process.env.API_KEY;",
    "connect(user=user, password=password)",
    "self.password = password",
    "def read(self, pwd=None):",
    "token = line.split()[1]",
    "token = await refresh()",
    "Client(token=self.token).get(password=lambda: ask())",
    "password = new_password",
    'input("Password: ") + suffix("x")',
    "if password == other1:",
    "PASSWORD=$PASSWORD TOKEN=${TOKEN} SECRET=$(cat file)",
    "token: ${{ secrets.DEPLOY }}",
    "api_key=<your key>",
    "API_KEY=your-api-key-here",
    "password: ********",
    "password: required",
    "password_file=/run/db1",
    "PWD=/home/app2",
    'eos_token="</s>" next_page_token=abc123def456',
    "the token expires after 15 minutes",
    "About the password: never share it.",
    "Tests pass: 1200",
    "Use the --password flag, or --no-password instead.",
    "Send a Bearer token in the header, as in Authorization: Bearer $TOKEN or Authorization: Bearer token",
    "Authorization: handled by the gateway",
    "postgres://app:${DB_PASSWORD}@db/shop",
    "http://localhost:8080/users/ana@example.test ssh://git@host:22/repo",
    "docker://alpine:edge@sha256:abc",
    "sk-learn-compatible-estimators-v2 and task-" + filler(30),
    f"A key starts with {BEGIN} and ends with {END}.",
    f"-----BEGIN CERTIFICATE-----\n{LINE}\n-----END CERTIFICATE-----",
]


@pytest.mark.parametrize(("type_", "token"), TOKENS, ids=[type_ for type_, _ in TOKENS])
@pytest.mark.parametrize("context", ["§", "Use §.", 'KEY="§"', r"line\n§\n", "API_TOKEN=§"])
def test_a_provider_token_is_replaced_whole(type_: str, token: str, context: str) -> None:
    assert redact(context.replace("§", token)) == (context.replace("§", f"[REDACTED:{type_}]"), [type_])


@pytest.mark.parametrize(("type_", "context"), ASSIGNMENTS)
def test_an_assigned_secret_goes_and_its_context_stays(type_: str, context: str) -> None:
    assert redact(context.replace("§", WORD)) == (context.replace("§", f"[REDACTED:{type_}]"), [type_])


@pytest.mark.parametrize(
    ("context", "password"),
    [
        ("POSTGRES_PASSWORD=§", "post" + "gres"),
        ("db:\n  password: §\n", "sword" + "fish"),
        ("host=db password=§ port=1", "sword" + "fish"),
        ('password = "§"', "correct horse " + r"\"battery\""),
        ("PASSWORD=§", "a&b;c,d" + "#1!"),
        ("PASSWORD=§", "correct." + "horse"),
        ("db:\n  password: §\n", "my_secret" + "_password"),
        ("password=§", "-Summer" + "(2024)x"),
        ("password='§'", "<x9" + "{k"),
        ("PASSWORD=§ next", filler(500)),
        ("amqp://app:§@queue/a", "p@ss:" + "w#rd"),
        ("amqp://app:§@queue/a", "ab/cd" + "+ef="),
        ("amqp://app:§@queue/a", "123" + "456"),
    ],
)
def test_no_part_of_an_awkward_password_is_left(context: str, password: str) -> None:
    assert redact(context.replace("§", password))[0] == context.replace("§", "[REDACTED:password]")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n    ", r"\n", r"\\n"])
@pytest.mark.parametrize(
    "lines",
    [
        [BEGIN, LINE, "Qx==", END],
        [BEGIN, LINE, LINE, "Qx9"],
        [BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", LINE],
        [LINE, LINE, "Qx==", END],
    ],
    ids=["whole", "no end", "encrypted", "no beginning"],
)
def test_a_private_key_goes_even_when_cut_off_or_escaped(lines: list[str], newline: str) -> None:
    text = f'Found "{newline.join(lines)}"\nRotate it today.'
    assert redact(text) == ('Found "[REDACTED:private-key]"\nRotate it today.', ["private-key"])


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_speaks_of_secrets_stays(text: str) -> None:
    assert redact(text) == (text, [])


def test_types_are_sorted_and_listed_once() -> None:
    assert redact(f"password={WORD} {GITHUB} {GITHUB}")[1] == ["github-token", "password"]


def test_json_is_redacted_at_every_depth_and_the_argument_is_untouched() -> None:
    value = {"a": [{"dbPassword": "plain words", "note": GITHUB}], "Authorization": "Bearer abc", "api_key": [WORD]}
    original = json.dumps(value)
    assert redact_json(value) == (
        {
            "a": [{"dbPassword": "[REDACTED:password]", "note": "[REDACTED:github-token]"}],
            "Authorization": "Bearer [REDACTED:authorization]",
            "api_key": ["[REDACTED:api-key]"],
        },
        ["api-key", "authorization", "github-token", "password"],
    )
    assert json.dumps(value) == original


def test_other_json_leaves_pass_unchanged() -> None:
    value = {"password": None, "token": 7, "secret": True, "api_key": "$KEY", "max_tokens": "100", 3: [1.5, ""]}
    assert redact_json(value) == (value, [])


def test_keys_that_redact_alike_all_survive() -> None:
    mark = "[REDACTED:github-token]"
    assert redact_json({GITHUB: 1, GITHUB + "x": 2, mark: 3})[0] == {f"{mark} (2)": 1, f"{mark} (3)": 2, mark: 3}


def test_depth_is_no_limit() -> None:
    value: object = GITHUB
    for _ in range(5_000):
        value = [value]
    assert redact_json(value)[1] == ["github-token"]


def test_importing_it_loads_nothing_heavy() -> None:
    code = (
        "import re, sys; before = set(sys.modules); import memory_service.capture.redact;"
        "print(*(name for name in set(sys.modules) - before if not name.startswith('memory_service')))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) <= {"collections.abc"}


PIECES = [
    *("password", "TOKEN", "api_key", "--secret", "Authorization", "Bearer ", "://", "curl -u ", "mysql -p", "word"),
    *"=: \n\"'\\@/$.,;&-_()[]1",
    *(WORD, BEGIN, END, LINE, "[REDACTED:password]"),
    *(token for _, token in TOKENS[:3]),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)
documents = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(texts)
def test_redacting_twice_changes_nothing_more(text: str) -> None:
    once, types = redact(text)
    assert redact(once) == (once, [])
    assert bool(types) == (once != text)


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(texts.filter(lambda text: GITHUB not in text), texts.filter(lambda text: GITHUB not in text))
def test_a_token_never_survives_its_surroundings(before: str, after: str) -> None:
    assert GITHUB not in redact(f"{before} {GITHUB} {after}")[0]


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(documents)
def test_redacting_json_twice_changes_nothing_more(document: object) -> None:
    once, _ = redact_json(document)
    assert redact_json(once) == (once, [])
