"""Secrets that are known by their shape, wherever they stand."""

from collections.abc import Callable

from memory_service.capture.redact.values import Rule, has, is_literal, is_no_word, looks_generated, matches

# A token also starts after an escape, as in "line\nghp_…" or "key%3Dghp_…".
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _token(type_: str, hints: str, pattern: str, accept: Callable[[str], bool] = bool) -> Rule:
    return Rule(type_, hints, rf"(?a){_START}(?P<secret>{pattern})(?![A-Za-z0-9])", accept)


_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_BEGIN = rf"-{{4,5}} ?BEGIN {_KEY_LABEL}"
_KEY_END = rf"-{{4,5}} ?END {_KEY_LABEL}"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_NEWLINE = r"(?:[\r\n]|\\{1,4}[rn])"
_GAP = rf"(?:{_NEWLINE}|[ \t])++"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,120}+"
_KEY_LAST_LINE = rf"{_NEWLINE}++[ \t]*+{_BASE64}++(?=$|[\r\n\\\"'.…])"
_WHOLE_KEY = rf"{_KEY_BEGIN}(?s:(?!----).)*+{_KEY_END}"
_KEY_LINES = rf"(?:(?:{_GAP})?{_BASE64}{{16,}}+)++(?:{_KEY_LAST_LINE})?"
_KEY_WITHOUT_END = rf"{_KEY_BEGIN}(?:{_GAP}{_KEY_HEADER}){{0,4}}+{_KEY_LINES}"
# The end line is optional here and checked afterwards: failing would retry from every line of a long block.
_KEY_WITHOUT_BEGIN = rf"(?<![A-Za-z0-9+/=\\])(?:{_BASE64}{{40,}}+{_GAP})++(?:(?:{_BASE64}++{_GAP})?{_KEY_END})?"

_URL_USER = r"(?:\[REDACTED:[a-z-]+\]|[^\s:/\[\"]{0,128}+)"
_URL_PASSWORD = r"""[^\s/"]{1,512}(?=@)|[^\s"@:]{1,128}+(?<!/)(?=@)"""
_NOT_A_PORT = r"(?!\d{1,5}[/?#,)'])"
_AUTHORIZATION = r"""authorization[\\"'\]]{0,4} ?[:=,] {0,4}[\\"']{0,4}"""
_CREDENTIAL = r"[\w.~+/-]++=*+"

SHAPES = (
    # Prose that names both lines of a key has neither a line break nor key material between them.
    Rule("private-key", "private", rf"(?P<secret>{_WHOLE_KEY})", lambda key: has(rf"{_NEWLINE}|\w{{16}}", key)),
    Rule("private-key", "private", rf"(?P<secret>{_KEY_WITHOUT_END})", bool),
    Rule("private-key", "---end", rf"(?P<secret>{_KEY_WITHOUT_BEGIN})", lambda key: key.endswith("-")),
    _token("private-key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    _token("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3}(?<!\.)"),
    _token("aws-access-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}+"),
    _token("github-token", "github_pat_", r"github_pat_\w{22,}+", looks_generated),
    _token("gitlab-token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    _token("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}+", looks_generated),
    _token(
        "openai-key", "sk-", r"sk-[\w-]{20,}+", lambda key: has(r"\w{16}|[A-Z].{,9}\d", key) and looks_generated(key)
    ),
    _token("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    _token("slack-token", "xox xapp-", r"(?:xox[abceprs]|xapp)-\d[A-Za-z0-9-]{9,}+"),
    _token("google-key", "aiza gocspx- ya29.", r"AIza[\w-]{35,}+|GOCSPX-[\w-]{28,}+|ya29\.(?:\w\.)?[\w-]{20,}+"),
    _token("memory-service-key", "msk_", r"msk_[0-9a-f]{12}_[0-9a-f]{48}"),
    _token("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}+"),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}+"),
    _token("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}+"),
    _token("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}+"),
    _token("sendgrid-key", "sg.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    _token("digitalocean-token", "_v1_", r"do[por]_v1_[a-f0-9]{64}"),
    _token("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    _token("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}+", looks_generated),
    _token("groq-key", "gsk_", r"gsk_[A-Za-z0-9]{48,}+"),
    _token("xai-key", "xai-", r"xai-[A-Za-z0-9]{60,}+"),
    _token("linear-key", "lin_api_", r"lin_api_[A-Za-z0-9]{40}"),
    _token("telegram-token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    Rule("webhook", "hooks.slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,}+)"),
    Rule("webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/(?P<secret>[\w-]{40,}+)"),
    Rule("password", "://", rf"://{_URL_USER}:{_NOT_A_PORT}(?P<secret>{_URL_PASSWORD})@(?!sha256:)"),
    Rule("password", "@tcp( @unix(", r"""(?<![\w.-])[\w.-]{1,64}+:(?P<secret>[^\s"'`]{1,128}?)@(?:tcp|unix)\("""),
    Rule("password", "jdbc:oracle", r"jdbc:oracle:\w++:\w{1,64}+/(?P<secret>[^\s@]{1,128}+)@"),
    # A token in place of the user, as in a Git remote or a Sentry address.
    Rule("token", "://", r"https?://(?P<secret>[\w-]{16,256}+)(?::x-oauth-basic|:)?@", is_no_word),
    Rule("password", ":5432:", r"(?<![\w.*-])[\w.*-]{1,128}+:5432:[\w*-]++:[\w*-]++:(?P<secret>[^\s\"'`\\]++)"),
    Rule(
        "password-hash",
        "$2 $argon2",
        r"(?P<secret>\$2[aby]\$\d\d\$[\w./]{53}|\$argon2\w{1,2}\$v=[\w$=,+/]{40,}+)",
        bool,
    ),
    Rule(
        "authorization",
        "authorization",
        rf"(?i){_AUTHORIZATION}(?:bearer|basic|token|apikey|bot) ++(?P<secret>{_CREDENTIAL})",
        lambda value: is_literal(value) and not matches(r"[A-Z]?[a-z]{1,14}\.?|[A-Z_]+", value),
    ),
    Rule(
        "authorization",
        "bearer",
        rf"(?i)\bbearer ++(?P<secret>{_CREDENTIAL})",
        lambda value: len(value) >= 16 and has(r"\d", value),
    ),
)
