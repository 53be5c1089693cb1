"""Reading a command line far enough to say what it runs. Nothing here runs it, and no line is an error."""

import re
from copy import copy
from itertools import dropwhile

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
_SSH = r"ssh(?:[ ]-[iJlop][ ]\S+|[ ]-\S+)*+[ ]\S+"
# What stands before the program that does the work.
_LAUNCHER = r"""
    \w+=\S* | if | then | elif | else | do
  | (?: (?:doppler|op|infisical|dotenvx|railway|bws|sops)[ ](?:run|exec-env) | (?:mise|rtx)[ ](?:exec|x) | dotenv
      | (?:aws-vault|chamber|kubectl|opam|stack|cabal)[ ]exec | devenv[ ]shell | flox[ ]activate ) (?:[ ]\S+)*? [ ]--
  | nix[ ](?:develop|shell) (?:[ ]\S+)*? [ ](?:-c|--command)
  | (?: docker | podman ) (?: [ -]compose (?:[ ]-\S+[ ](?!exec|run)\S+)*+ )? [ ](?:exec|run)
    (?: [ ](?:-[evwup]|--(?:env|env-file|volume|workdir|user|name|network|platform))[ ]\S+ | [ ]-\S+ )*+ [ ]\S+
  | (?:npm|pnpm|yarn|bun) (?: [ ](?:-[CFw]|--(?:filter|dir|prefix|cwd))[ ]\S+ | [ ]-\S+ )*+ [ ](?:exec|dlx|x)(?:[ ]--)?
  | (?:python[\d.]*|py|\$\{?PYTHON\w*\}?) (?: [ ]-[WX][ ]\S+ | [ ]-[A-Zu\d]\S* )*+ (?:[ ]-m)?
  | (?: node | tsx | ts-node | ruby | perl ) (?! .*[ ]--(?:test|check|run)\b | (?:[ ]-\S+)*[ ]-[a-z]*[cepv][ ] )
    (?: [ ](?:--(?:import|require|loader)|-[rI])[ ]\S+ | [ ]-\S+ )*+
  | (?: direnv[ ]exec | rustup[ ]run | env[ ]-[uC] | sudo[ ]-u | script[ ]-q ) [ ]\S+
  | go[ ]run(?=[ ]\S+@)
  | (?:ba|z)?sh(?![ ]-n)(?:[ ]-[a-z]+)? | php(?![ ]-l)(?:[ ]-d[ ]\S+)*
  | (?: sudo | env | time | nice | nohup | command(?![ ]-[vV]) | exec | xvfb-run | xcrun | caffeinate | stdbuf | arch
      | g?timeout | npx | pnpx | bunx | uvx | corepack | cross-env | dotenv | c8 | nyc | rtk(?:[ ]proxy)? | fvm | sail
      | (?:bundle|asdf|rbenv|pyenv|ddev)[ ]exec | go[ ]tool | (?:pwsh|powershell) | wsl | unbuffer | valgrind
      | (?: uv | poetry | pdm | hatch | pipenv | pipx | rye | pixi | coverage | conda | mamba | micromamba | devbox
          | doppler | railway | volta ) (?:[ ](?:tool|(?:-C|--directory|--project)[ ]\S+))? [ ]run | fnm[ ]exec )
    (?: [ ](?:--(?:with|extra|group|python|project|directory|package|from|env-file|name)|-[npe]|-s(?=[ ][A-Z]))[ ]\S+
      | [ ]-\S+ | [ ][\d.]+[smh]?(?=[ ]) )*+
"""
_ENDING_OF_A_PROGRAM = r"\.(?:exe|cmd)$|(?<=gradlew)\.bat$|(?<=\w)@[\w.^~-]+$"
# What hands a whole line to another shell, here or elsewhere.
_HANDS_ON = rf"""(?x)
    (?!echo) (?: (?:.*[ /])? \w*sh[ ]-[a-z]*c | {_SSH} | nix-shell[ ].*--run
      | (?:cmd|pwsh|powershell)(?:\.exe)?(?:[ ]-\w+)*?[ ](?i:/c|-c|-command) )
"""
_CAPTURE = r"(\w+)=\$\((.+)\)"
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
        return self._launched()[1]

    @property
    def path(self) -> str:
        """The working program as it was written, such as `.venv/bin/pytest`."""
        return self._launched()[0]

    def _launched(self) -> tuple[str, str]:
        words = [word.replace(" ", "_") for word in self.words[:_MOST_WORDS]]
        while words:
            path = words[0].replace("\\", "/")
            if "=" not in path:
                name = re.sub(_ENDING_OF_A_PROGRAM, "", path.rpartition("/")[2])
                words[0] = name.partition(".")[0] if "node_modules/" in path else name
            line = " ".join(words)
            launcher = re.match(rf"(?x)(?:{_LAUNCHER}|{_SSH})[ ]", line)
            if not launcher:
                return path, line
            words = line[launcher.end() :].split()
        return "", ""

    def from_pipe(self, position: int) -> "Step":
        """The step as if it began with one of the commands that it is piped into, as in `yes | npm test`."""
        step = copy(self)
        step.words, *step.piped_into = self.piped_into[position:]
        if step.words[:1] == ["xargs"]:
            step.words = list(dropwhile(lambda word: re.match(r"xargs$|[-{\d]", word), step.words))
        return step


def steps(line: str) -> list[Step]:
    """The commands of a line in their order. Those of a `bash -c '…'` or an `out=$(…)` stand in its place."""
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
    if len(step.words) == 1 and (capture := re.fullmatch(_CAPTURE, step.words[0])):
        inner = _steps(capture[2])
        step.redirections[">"] = f"${capture[1]}"
    else:
        inner = _steps(step.words[-1]) if re.fullmatch(_HANDS_ON, " ".join(step.words[:-1][-_MOST_WORDS:])) else []
    if not inner:
        return [step]
    for one in inner:
        if step.words[0] == "ssh":  # the same command on another host is another run
            one.words[:0] = step.words[:-1]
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
