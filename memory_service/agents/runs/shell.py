"""Reading a command line far enough to say what it runs. Nothing here runs it, and no line is an error."""

import re

_TOKEN = r"""(?xs)
    (?P<skip> [ \t\r]++ | \\\n | \#[^\n]*+ )
  | (?P<bracket> [()] | [{}](?=[\s;|&)]) )
  | (?P<redirection> (?: &>>? | \d?(?:<<<|<<-?|>>|>\||[<>]) ) (?: &[\d-] )? )
  | (?P<operator> && | \|\| | \|&? | [;&\n] )
  | (?P<word> (?: [^\s"'\\;&|<>()$] | \$\([^()]{0,400}+\) | \$ | \\. | '[^']*+'? | "(?:[^"\\]|\\.)*+"? )++ )
"""
_QUOTED = r"""(?xs)
    \$'(?P<dollar>(?:[^'\\]|\\.)*+)' | '(?P<single>[^']*+)' | "(?P<double>(?:[^"\\]|\\.)*+)" | \\(?P<escaped>['" ])
"""
_HEREDOC = r"""(?<!<)<<-?[ ]?\\?["']?([A-Za-z_][\w-]*)"""
# It matches whether or not a file follows, as failing would start again from each `echo` in the text.
_ECHO = r"""\b((?:echo|printf)(?: -\w+)?) (?:'[^']*+'?|"(?:[^"\\]|\\.)*+"?|[^\n'";&|>])++(>>? ?[^&\s])?"""
# What stands before the program that does the work.
_LAUNCHER = r"""
    \w+=\S* | if | then | elif | else | do
  | (?: (?:doppler|op|infisical|dotenvx|railway|bws|sops)[ ](?:run|exec-env) | (?:mise|rtx)[ ](?:exec|x) | dotenv
      | (?:aws-vault|chamber|kubectl|opam|stack|cabal)[ ]exec ) (?:[ ]\S+)*? [ ]--
  | nix[ ](?:develop|shell) (?:[ ]\S+)*? [ ](?:-c|--command)
  | (?: docker | podman ) (?: [ -]compose (?:[ ](?:-[fp]|--profile|--env-file)[ ]\S+)* )? [ ](?:exec|run)
    (?: [ ](?:-[evwup]|--(?:env|env-file|volume|workdir|user|name|network|platform))[ ]\S+ | [ ]-\S+ )*+ [ ]\S+
  | (?:npm|pnpm|yarn|bun) (?: [ ](?:-[CFw]|--(?:filter|dir|prefix|cwd))[ ]\S+ | [ ]-\S+ )*+ [ ](?:exec|dlx|x)(?:[ ]--)?
  | (?:python[\d.]*|py) (?: [ ]-[WX][ ]\S+ | [ ]-[A-Zu\d]\S* )*+ (?:[ ]-m)?
  | (?: direnv[ ]exec | rustup[ ]run | env[ ]-u ) [ ]\S+
  | (?:ba|z)?sh(?![ ]-n)(?:[ ]-[a-z]+)? | php(?![ ]-l)(?:[ ]-d[ ]\S+)*
  | (?: sudo | env | time | nice | nohup | command(?![ ]-[vV]) | exec | xvfb-run | xcrun | caffeinate | stdbuf | arch
      | g?timeout | npx | pnpx | bunx | uvx | corepack | cross-env | dotenv | c8 | nyc | rtk(?:[ ]proxy)? | fvm | sail
      | (?:bundle|asdf|rbenv|pyenv|ddev)[ ]exec | go[ ]tool | (?:pwsh|powershell)
      | (?:uv|poetry|pdm|hatch|pipenv|pipx|rye|pixi|coverage|conda|mamba|micromamba|devbox|doppler|railway)[ ]run )
    (?: [ ](?:--(?:with|extra|group|python|project|directory|package|from|env-file|name)|-[npe])[ ]\S+
      | [ ]-\S+ | [ ]\d+[smh]?(?=[ ]) )*+
"""
# A script such as `tasks/lint/shell`, of which only the folder says what it does.
_IN_FOLDER_OF_CHECKS = r"^[^=]*(?:tasks|scripts?)/(?:lint|test|build|deploy)/[\w.-]+$"
_SHOWS_FILES = r"""(?xi)
    (?: cat | tac | bat | head | tail | sed | awk | less | more | nl | cut | sort | [ef]?grep | rg | ag | diff | jq | yq
      | xxd | od | strings | base64 | type | get-content | gc | select-string | xargs | find[ ].*-exec | while
      | git(?:[ ]-C[ ]\S+|[ ]--\S+)*[ ](?:diff|show|blame|grep|cat-file|(?:log|stash)[ ].*-p)
      | gh[ ]pr[ ]diff )(?:[ ]|$)
"""
_MOST_CHARS = 20_000
_MOST_WORDS = 40
_MOST_DEPTH = 20
_MOST_STEPS = 100


class Step:
    """One command of a line. Its redirections and the commands that it is piped into are kept apart from its words."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.piped_into: list[list[str]] = []
        self.redirections: dict[str, str] = {}  # such as {">": "build.log"}
        self.then = "\n"  # the operator after it
        self.subshells: tuple[int, ...] = ()  # those that it stands in, each known by where it opens

    @property
    def program(self) -> str:
        """The words from the working program on: `pytest -q` for `CI=1 uv run .venv/bin/pytest -q`."""
        words = [word.replace(" ", "_") for word in self.words[:_MOST_WORDS]]
        while words:
            if re.search(_IN_FOLDER_OF_CHECKS, words[0]):
                return " ".join(words)
            if "=" not in words[0]:
                words[0] = words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
            line = " ".join(words)
            launcher = re.match(rf"(?x)(?:{_LAUNCHER})[ ]", line)
            if not launcher:
                return line
            words = line[launcher.end() :].split()
        return ""


def steps(line: str) -> list[Step]:
    """The commands of a line in their order. Those of a `bash -c '…'` stand in its place."""
    return [inner for step in _steps(line) for inner in _unwrapped(step)][:_MOST_STEPS]


def _steps(line: str) -> list[Step]:
    found: list[Step] = []
    step, redirection = Step(), ""
    groups: list[tuple[int, str]] = []  # for each open bracket, how many steps came before it
    closed: list[Step] = []  # the steps of a group that has just ended, which share what follows its bracket
    for token in re.finditer(_TOKEN, f"{line[:_MOST_CHARS]}\n"):
        if token["word"] and redirection:
            for one in (*closed, step):
                one.redirections[redirection] = _unquoted(token["word"])
        elif token["word"]:
            if not step.words:
                step.subshells = tuple(start for start, bracket in groups if bracket == "(")
            (step.piped_into[-1] if step.piped_into else step.words).append(_unquoted(token["word"]))
        elif token["bracket"] in ("(", "{") and len(groups) < _MOST_DEPTH:
            groups.append((len(found), token["bracket"]))
        elif token["bracket"] and groups:
            closed = found[groups.pop()[0] :][:_MOST_WORDS]
        elif token["operator"] in ("|", "|&"):
            step.piped_into.append([])
        elif token["operator"] and (step.piped_into[-1] if step.piped_into else step.words or closed):
            for one in closed:
                one.piped_into += step.piped_into
            found += [step] if step.words else []
            if found:
                found[-1].then = token["operator"]
            step, closed = Step(), []
        if not token["skip"]:
            redirection = "" if "&" in (token["redirection"] or "")[1:] else token["redirection"]
    return found


def _unwrapped(step: Step) -> list[Step]:
    if not _is_shell_call(step.words[-3:]) or step.words[0] == "echo" or not (inner := _steps(step.words[-1])):
        return [step]
    for one in inner:
        one.piped_into += step.piped_into
        one.redirections |= step.redirections
        one.subshells = (*step.subshells, -1, *one.subshells)
    inner[-1].then = step.then
    return inner


def line_of(command: object) -> str:
    """The line that a shell was given, without the text of any file that it writes."""
    if isinstance(command, list):
        words = [word for word in command if isinstance(word, str)]
        command = words[2] if _is_shell_call(words) else " ".join(words)
    if not isinstance(command, str):
        return ""
    line = _without_heredocs(command) if "<<" in command else command
    if re.match(r"\S*sh -", line) and len(found := _steps(line)) == 1 and _is_shell_call(found[0].words):
        line = found[0].words[2]
    return re.sub(_ECHO, lambda echo: f"{echo[1]} … {echo[2]}" if echo[2] else echo[0], line) if ">" in line else line


def shows_files(line: str) -> bool:
    """Whether the output may be the contents of a file."""
    return any(
        re.match(_SHOWS_FILES, step.program) or any(words[:1] == ["xargs"] for words in step.piped_into)
        for step in steps(line)
    )


def _is_shell_call(words: list[str]) -> bool:
    return len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc", "-ec", "-ic")


def _without_heredocs(command: str) -> str:
    lines, end = [], None
    for line in command.split("\n"):
        if end is None:
            lines.append(line)
            end = opening[1] if (opening := re.search(_HEREDOC, line)) else None
        elif line.strip() == end:
            end = None
    return "\n".join(lines)


def _unquoted(word: str) -> str:
    def plain(part: re.Match[str]) -> str:
        if part["dollar"] is not None:
            return part["dollar"].replace("\\n", "\n").replace("\\'", "'")
        return part["single"] or part["escaped"] or re.sub(r'\\([\\"$`])|\\\n', r"\1", part["double"] or "")

    return re.sub(_QUOTED, plain, word)
