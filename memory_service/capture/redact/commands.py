"""Secrets that a command is given: after a short flag, as a bare argument, or through a pipe."""

from collections.abc import Iterator

from memory_service.capture.redact.values import ORDINARY_WORD, Rule, Span, compiled, is_literal, is_no_word, matches

# The rest of one command, which may go on after a backslash.
_SAME = r"(?: (?:[^\n|;&\\]|\\\n?){0,240}?)??"
# A word of the shell, without its quotes.
_WORD = r"""(?:\\?["'])?(?P<secret>(?<=')[^'\n]{1,512}+(?=')|(?<=")[^"\n\\]{1,512}+(?=\\?")|[^\s"'`\\;|]++)"""
_AFTER_A_USER = r"""["']?[^\s:%]{0,128}+[:%](?P<secret>[^\s"'`\\]++)"""
_FLAGS = r"(?: -[\w-]++(?:=\S++)?)*+"

# A program, and what stands right before its secret.
_BEFORE_A_SECRET = (
    ("mysql mariadb", r"(?:mysql|mariadb)[a-z]{0,5}", "-p"),
    ("redis-cli valkey-cli", r"(?:redis|valkey)-cli", r"(?:-a|--pass|(?i:auth)(?: default)?) "),
    ("sshpass", "sshpass", "-p ?"),
    ("login", r"(?:docker|podman|buildah|skopeo|oras|az|oc|cf|registry) login", "-p "),
    ("mongo twine cypher-shell", r"mongo(?:sh|dump|restore|import|export)?|twine upload|cypher-shell", "-p "),
    ("sqlcmd mosquitto zip ipmitool", r"sqlcmd|mosquitto_[ps]ub|(?:un)?zip|ipmitool", "-P "),
    ("7z rar", r"7za? [aex]|(?:un)?rar [aex]", "-p"),
    ("ldap -password", r"ldap[a-z]{3,6}|security add-\w{1,10}-password", "-w "),
    ("keychain security", r"security (?:unlock-keychain|create-keychain|import)", "-[pP] "),
    ("securestring", "ConvertTo-SecureString", r"(?:-String )?(?=[\"'])"),
    ("/add", r"net user \S++(?= \S++ /add)", ""),
    ("ssh-keygen", "ssh-keygen", "-[NP] "),
    ("openssl", "openssl", r"(?:-pass(?:in|out|word)? [\"']?pass:|-[kK] |-hmac )"),
    ("keytool jarsigner", "keytool|jarsigner", r"-(?:src|dest)?storepass "),
    ("keytool jarsigner", "keytool|jarsigner", r"-(?:src|dest)?keypass "),
    ("htpasswd", r"htpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4}", r"(?:\S++ )?[\w.@-]++ (?=\S++(?:$|\s*[\n|;&>]))"),
    ("alias", "mc alias set", r"https?://\S++ \S++ "),
    ("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password)", r"\S++ "),
    ("gh glab", r"gh secret set|glab variable set", r"(?:-b|--body|-v|--value)[ =]"),
    ("put-parameter secret", r"put-parameter|keyvault secret set", r"--value[ =]"),
    ("pulumi", r"pulumi config set(?=[^\n|;&]{0,200}--secret)", r"(?!-)\S++ (?!-)"),
    ("secrets", r"(?:doppler|dotnet user-)[ ]?secrets set", r"(?!-)[^\s=]++ (?!-)"),
)
# Commands whose every `name=value` is a secret, whatever the name.
_STORES = r"""(?x) \b
    (?: (?:vault|bao)[ ](?:kv[ ](?:put|patch)|write) | create[ ]secret[ ]generic | secrets[ ]set
      | op[ ]item[ ](?:create|edit) )
    [ ] (?: [^\n|;&\\] | \\\n? ){1,2000}+
"""
_STORED = rf"(?:--from-literal[= ][\"']?| [\"']?(?!-))[\w.\[\]-]{{1,80}}+=(?!@){_WORD}"
# Commands that read a secret from their input.
_READERS = r"""(?x:
    [^\n|;&]{0,160}?
    (?: --(?:password|passphrase|token)-(?:stdin|fd) | --with-(?:token|api-key) | \blogin\b | \bsudo[ ]-[a-z]?S
      | \b(?:ch)?passwd\b | \bsecrets?[ ](?:set|put|create|versions[ ]add)\b | \benv[ ]add\b | \bpass[ ]insert\b
      | \bsecret-tool[ ]store\b | \bkinit\b | \bcryptsetup\b ))"""


def _is_given(value: str) -> bool:
    return is_literal(value) and not value.startswith(("-", ">")) and not matches(ORDINARY_WORD, value)


def _find_stored(text: str) -> Iterator[Span]:
    for command in compiled(_STORES).finditer(text):
        for match in compiled(_STORED).finditer(text, *command.span()):
            if _is_given(match["secret"]):
                yield *match.span("secret"), "secret"


RULES = (
    *(
        Rule("password", hints, rf"\b(?:{program}){_SAME} {flag}{_WORD}", _is_given)
        for hints, program, flag in _BEFORE_A_SECRET
    ),
    Rule("password", "curl", rf"\bcurl{_SAME} (?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_AFTER_A_USER}"),
    Rule("password", "http xh", rf"\b(?:https?|xh){_SAME} (?:-a |--auth[ =]){_AFTER_A_USER}"),
    Rule("password", "smbclient", rf"\bsmbclient{_SAME} -U ?{_AFTER_A_USER}"),
    Rule("password", "lftp", rf"\blftp{_SAME} -u [\w.@-]++,{_WORD}"),
    # After a user, this flag of any program is a password, unless it is a port.
    Rule("password", "-u /u:", rf" (?:-[uU] |/u:)\S++ (?:-[pP] |/p:)(?![\d.]++:){_WORD}", is_no_word),
    Rule(
        "password", "bcrypt", rf"\bbcrypt(?:js)?\.(?:hash|compare|checkpw)\w{{0,4}}\(b?(?=\\?[\"']){_WORD}", is_no_word
    ),
    Rule("password", "sqlplus", rf"\bsqlplus{_FLAGS} \w{{1,64}}+/(?P<secret>[^\s@]++)"),
    Rule("password", "auth", rf"(?:^|[\n>\"'] ?)AUTH (?:[a-z]{{1,32}} )?{_WORD}", is_no_word),
    Rule(
        "token",
        "login authtoken",
        rf"\b(?:(?:vault|bao|wandb|cargo) login|(?:add-)?authtoken){_FLAGS} {_WORD}",
        is_no_word,
    ),
    Rule(
        "password",
        "echo printf",
        rf"\b(?:echo|printf){_FLAGS}(?: [\"']?%s(?:\\n)?[\"']?)? {_WORD}[\\\"']{{0,2}} ?\|{_READERS}",
        _is_given,
    ),
    Rule("password", "<<<", rf"(?m)(?:^|(?<=[|;&])|(?<=: )){_READERS}[^\n|;&<]{{0,160}}+<<< ?{_WORD}", _is_given),
    Rule("secret", "base64", rf"\b(?:echo|printf){_FLAGS} {_WORD}[\\\"']{{0,2}} ?\| ?base64\b", _is_given),
    Rule(
        "secret",
        "sed",
        r"""\bsed -i\S{0,8}+ (?:'' )?["']s[/|#][^/|#\n]{1,80}+[/|#](?P<secret>[^/|#\s=]{1,256}+)[/|#]g?["']"""
        r" \S{0,80}?(?:\.env|secret|credential)",
        is_no_word,
    ),
    # SQL
    Rule(
        "password",
        "password identified",
        r"""(?i)(?:\bpassword(?: ?\(| | for \S{1,80}+ ?= ?)|\bidentified (?:with \w++ )?by )[NE]?(?:\\?'|'\\''|'')"""
        r"""(?P<secret>[^'\\\s][^'\\\n]{0,127}+)(?=\\?'(?!\w))""",
        _is_given,
    ),
    Rule("password", "identified", rf"\bIDENTIFIED BY (?!RANDOM|PASSWORD|VALUES){_WORD}", _is_given),
)
FINDERS = tuple((hint, _find_stored) for hint in ("vault ", "bao ", "secret", "op item"))
