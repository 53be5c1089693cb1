"""What passes through a session and must not be kept. Every value is made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.agents import machinery
from memory_service.agents.records import records_at_end, translate
from memory_service.agents.registry import AGENTS
from memory_service.capture.redact import redact
from tests.support.databases import everything_stored
from tests.support.hooks import REPORT, bash, event, failed_bash, free_url, post, prompt, run_hook, tool
from tests.support.services import environment

VALUES = ("kW7vq2" + "Lx9Zr4", "plum" + "-Otter-42", "9f8e7d6c5b4a" + "39281706f5e4d3c2b1a0")
ANNOUNCED = [
    "psql -c \"ALTER USER a PASSWORD '§'\"",
    "CREATE USER a IDENTIFIED BY '§';",
    "redis-cli -h cache -a § ping",
    "gh secret set DEPLOY --body §",
    "echo § | docker login -u ci --password-stdin",
    "docker login -u ci --password-stdin <<< §",
    "vault kv put secret/shop db=§",
    "kubectl create secret generic db --from-literal=url=§",
    "aws ssm put-parameter --name /shop/db --value §",
    "aws configure set aws_secret_access_key §",
    "npm config set //registry.test/:_authToken §",
    "mongosh -u app -p § shop",
    "sqlcmd -U sa -P §",
    "cypher-shell -u neo4j -p §",
    "mc alias set store http://store.test minio §",
    "openssl pkcs12 -in a.p12 -passin pass:§",
    "curl -H 'X-Api-Key: §' https://shop.test",
    "curl -H 'Cookie: theme=dark; sid=§' https://shop.test",
    "curl 'https://shop.test/a?sig=§'",
    "Set-Cookie: session=§; Path=/",
    "DB_PW=§ ./run",
    "export REDIS_AUTH=§",
    "AZURE_STORAGE_KEY=§ az storage blob list",
    "./shop --dsn 'app:§@tcp(db)/shop'",
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "DB_PASSWORD", "value": "§"}',
    "kind: Secret\ndata:\n  url: §\n",
    "<password>§</password>",
    "| user | password |\n|---|---|\n| app | § |",
    "machine shop.test login app password §",
    "the password is `§`",
    "The password for the staging database is §.",
    "I changed the admin password to §",
    "my API key is §",
    "Das Passwort ist §",
    "数据库密码是 §",
    "数据库的密码是什么？\nThe user chose: §",
    "パスワードは「§」です",
    "пароль от базы: §",
    "veritabanı şifresi §",
    "mật khẩu là §",
    "服务器root密码§",
    "user: dana\npass: §",
    "wifi pass: §",
    "My 2FA seed is §",
    "le mdp est §",
    "la pass es §",
    "token是§",
    "数据库password是§",
    "influx setup -u admin -p § -o shop",
    "net user dana § /add",
    "ConvertTo-SecureString '§' -AsPlainText",
    "bcrypt.hash('§', 10)",
    "la contraseña nueva es §, prueba otra vez",
    "use § as the password for the test db",
    "log in as dana@shop.test with § and look",
    "Seed the first user (admin / §)",
    "Set `SMTP_PASS` to `§` in staging",
    "assert settings.db_password == '§'",
    "assert '§' == 'x'\n where '§' = Settings().secret_key",
    ".env: line 4: §: command not found",
    "A new JWT secret:\n\n```\n§\n```",
    "user.set_password('§')",
    "browser fill '#password' '§'",
    "sed -i 's/changeme/§/' config/secrets.yml",
]
HARMLESS = [
    "the password is wrong",
    "The password is required, and the token is expired.",
    "Send the password to Dana, and set the token to expire.",
    "the password is stored in `DB_PASSWORD`",
    "Fixed the password reset in 3f786850e387550fdab836ed7e6dc881de23001b",
    "The token of session 0b9d6c1e-52f4-4c0a-9a53-7d1f0e2b8c44 was refreshed",
    "Passwords are hashed with argon2id, keys with sha256.",
    "printenv DB_PASSWORD; echo $API_TOKEN | docker login --password-stdin",
    "git credential fill | sed -n 's/^password=//p'",
    "Wrap it in `<private>` to keep it out.",
    "The password bug is mended on branch fix-login-421",
    "The token's md5 is 9f8e7d6c5b4a39281706f5e4d3c2b1a0",
    "la contraseña es obligatoria",
    "desenha o painel2d e la clave es retry3times",
    "docker run -u app -p 5353:53/udp dns",
    "kubectl get secret shop-db-creds-01",
    "if token == 'h1' then skip",
    "密码使用 AES-256-GCM 加密",
    "token是过期的, the db pass finished",
    "Login works on iOS17 / Android14.",
    "Set `TOKEN_TTL` to `3600s`",
    "sed -i 's/oldName/newName2/' src/token.ts",
]
PRINTED = [
    *(bash(command, "§") for command in ("printenv DB_PASSWORD", "echo $API_TOKEN", "op read op://shop/db/pw")),
    bash("psql -c 'select * from users'", " 1 | ann | §"),
    failed_bash("printenv DB_PASSWORD MISSING", "§"),
    failed_bash("psql -f report.sql", " 1 | failed | §\nERROR: division by zero"),
    failed_bash("./show", 'ERROR_HOOK=§\n{"error": null, "value": "§"}'),
    failed_bash("redis-cli -a § ping", "ERR invalid argument §"),
    failed_bash("DB_PW=§ pytest", "E   OSError: cannot use §\nFAILED test_db.py::test_login[§]\n1 failed in 1s"),
    bash("make deploy PASSWORD='two §'"),
    bash("pytest; printenv X", "§"),
    bash("npm run build && echo $API_TOKEN", "§"),
    tool("mcp__vault__get", {"name": "db", "unlock": "§"}, "§"),
    tool("TaskOutput", {"task_id": "b1"}, {"task": {"task_id": "b1", "status": "completed", "output": "§"}}),
    event("AfterSomething", output="§", stdout="§", result="§", error="It broke\n§"),
]
PRIVATE = [
    prompt("Plan the move. <private>§</private> Then ship."),
    prompt("Plan the move. <PRIVATE>§"),
    prompt("<private>a <private>b</private> §</private>"),
    prompt(f"Plan <private>{'word ' * 40_000}§</private> the move."),
    event("Stop", last_assistant_message=f"{REPORT} <private>\n§\n</private>"),
    bash("pytest -k <private>a §</private>", "1 passed"),
    bash("git commit -m 'Fix it <private>§</private>'", "[main 1a2b3c4] Fix it <private>§</private>"),
]


def holding(value, payload):
    return json.loads(json.dumps(payload).replace(json.dumps("§")[1:-1], value))


def records(payload, **options):
    return translate(AGENTS["claude-code"], payload, **options)


@pytest.mark.parametrize("text", ANNOUNCED)
@pytest.mark.parametrize("value", VALUES)
def test_a_secret_is_known_by_what_announces_it(text, value):
    once = redact(text.replace("§", value))[0]
    assert value not in once
    assert redact(once) == (once, [])


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_ids_and_talk_of_secrets_stay(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize("payload", PRINTED + PRIVATE)
@pytest.mark.parametrize("value", [*VALUES, "marzipan"])
def test_what_a_tool_prints_and_what_is_private_is_in_no_record(payload, value):
    made = records(holding(value, payload))
    assert made
    assert value not in json.dumps(made)


@pytest.mark.parametrize("text", ["Invalid API key provided: §", "voici la clé API : §"])
def test_a_key_that_looks_like_a_hash_is_known_by_what_announces_it(text):
    assert VALUES[2] not in redact(text.replace("§", VALUES[2]))[0]


@pytest.mark.parametrize(
    "payload",
    [
        failed_bash("./load", "bash: export: `§': not a valid identifier"),
        failed_bash("python load.py", "HTTPError: 401 for url: https://shop.test/a?q=Oslo&appid=§"),
        failed_bash("pytest", "FAILED test_db.py::test_connect[app-§] - assert 0\n1 failed in 1s"),
    ],
)
@pytest.mark.parametrize("value", ["xk4" + "PqzRtwQ71bNvcd", "Harbor" + "2031!"])
def test_an_error_may_quote_a_secret_that_nothing_announces(payload, value):
    assert value not in json.dumps(records(holding(value, payload)))


def test_the_answer_to_a_question_about_a_password_is_one():
    assert VALUES[0] not in redact(f"I need the sudo password. What is it?\nThe user chose: {VALUES[0]}")[0]


def test_an_error_keeps_its_names_and_ids():
    error = "Error: getUserById2Async failed in /tmp/xk4PqzRtwQ71bNvcd for ?id=0b9d6c1e-52f4-4c0a-9a53-7d1f0e2b8c44"
    assert error in records(failed_bash("./load", error))[0]["content"]


@given(st.text(), st.text(), st.text())
def test_private_text_is_hidden_whatever_stands_around_it(before, inside, after):
    assert "marzipan" not in redact(f"{before}<private>marzipan{inside}</private>{after}")[0]


def test_a_failure_keeps_its_command_its_status_and_its_errors():
    (record,) = records(failed_bash("psql shop", "Connecting\npsql: error: connection refused", 2))
    assert record["content"] == "PostToolUseFailure: Bash psql shop (exit 2)\npsql: error: connection refused"
    assert machinery.without_output(record["content"], is_call=True) == record["content"]


def test_output_is_kept_when_that_is_asked_for():
    assert records(bash("ls", "cart.py"), keep_output=True)[0]["content"] == "PostToolUse: Bash ls\ncart.py"


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("pytest | tail", "marzipan\n3 passed in 1s", "success"),
        ("pytest | tail", "marzipan\nFAILED test_a.py::test_b\n1 failed in 1s", "failure"),
        ('./scripts/test.sh; echo "exit $?"', "marzipan\nexit 1", "failure"),
        ("npm run build | tail", "marzipan", "unknown"),
        ("npm run build | tail", "> marzipan build", "success"),
    ],
)
def test_the_outline_of_a_background_run_gives_its_verdict(command, output, outcome):
    (start,) = records(tool("Bash", {"command": command}, {"stdout": "", "backgroundTaskId": "b1"}))
    task = {"task_id": "b1", "status": "completed", "exitCode": 0, "output": output}
    (end,) = records(tool("TaskOutput", {"task_id": "b1"}, {"task": task}))
    assert "marzipan" not in json.dumps(end)
    assert records_at_end(start, end)[0]["metadata"]["outcome"] == outcome


@pytest.mark.parametrize(
    "line", ["Error: the server refused {}.", "fatal: no access for '{}'", "FAILED test_s3b4cket.py::test_b - got {}"]
)
def test_a_background_error_does_not_repeat_the_secret_of_its_command(line):
    output = f"{line.format('Zq7vKw8tRmx')}\nFAILED test_s3b4cket.py::test_b\n1 failed in 1s"
    command = {"command": "DB_PASSWORD=Zq7vKw8tRmx pytest"}
    (start,) = records(tool("Bash", command, {"stdout": "", "backgroundTaskId": "b1"}))
    task = {"task_id": "b1", "status": "failed", "exitCode": 1, "output": output}
    (end,) = records(tool("TaskOutput", {"task_id": "b1"}, {"task": task}))
    assert "Zq7vKw8tRmx" not in json.dumps(end)
    assert records_at_end(start, end)[0]["metadata"]["failing"] == ["test_s3b4cket.py::test_b"]


@pytest.mark.slow
async def test_no_secret_of_a_session_reaches_the_database(api, settings):
    said = [event("Stop", last_assistant_message=f"{REPORT}\n{text}") for text in ANNOUNCED]
    for payload in [*PRINTED, *PRIVATE, *said, *map(prompt, ANNOUNCED), *map(bash, ANNOUNCED)]:
        await post(api, holding(VALUES[0], payload))
    stored = await everything_stored(settings.database_url)
    assert "printenv DB_PASSWORD" in stored
    assert VALUES[0].lower() not in stored.lower()


@pytest.mark.parametrize("keep", ["off", "on"])
async def test_the_spool_holds_output_only_when_that_is_asked_for(tmp_path, keep):
    env = environment(tmp_path, MEMORY_URL=free_url(), MEMORY_AUTOSTART="off", MEMORY_KEEP_OUTPUT=keep)
    await run_hook(env | {"MEMORY_HOOK_SECONDS": "60"}, bash("printenv DB_PASSWORD", "marzipan"), "claude-code")
    spooled = b"".join(file.read_bytes() for file in (tmp_path / "spool").rglob("*") if file.is_file())
    assert b"printenv" in spooled
    assert (b"marzipan" in spooled) == (keep == "on")
