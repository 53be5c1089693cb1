"""Reading a command line far enough to say what it runs. Nothing here runs it, and no line is an error."""

import re

_TOKEN = r"""(?xs)
    (?P<skip> [ \t\r]++ | \\\n | \#[^\n]*+ | [(){}](?=\s|$|[^,}]) | [)}]$ )
  | (?P<redirection> (?: &>>? | \d?(?:<<<|<<-?|>>|>\||[<>]) ) (?: &[\d-] )? )
  | (?P<operator> && | \|\| | \|&? | [;&\n] )
  | (?P<word> (?: [^\s"'\\;&|<>()$] | \$\([^()]{0,400}+\) | \$ | \\. | '[^']*+'? | "(?:[^"\\]|\\.)*+"? )++ )
"""
_HEREDOC = r"""(?<!<)<<-?[ ]?\\?["']?([A-Za-z_][\w-]*)"""
# It matches whether or not a file follows, as failing would start again from each `echo` in the text.
_ECHO = r"""\b((?:echo|printf)(?: -\w+)?) (?:'[^']*+'?|"(?:[^"\\]|\\.)*+"?|[^\n'";&|>])++(>>? ?[^&\s])?"""
# What stands before the program that does the work.
_LAUNCHER = r"""(?x)
    \w+=\S*
  | (?: sudo | env | time | nice | nohup | command | exec | xvfb-run | npx | bunx | uvx | pipx[ ]run | bundle[ ]exec
      | (?:uv|poetry|pdm|hatch|pipenv|rye|pixi|coverage)[ ]run | (?:npm|pnpm|yarn)[ ](?:exec|dlx) | timeout
      | (?:python[\d.]*|py)(?:[ ]-[A-Zu])*(?:[ ]-m)? | php | (?:ba|z)?sh )
    (?: [ ]--(?:with|extra|group|python|project|directory|package)[ ]\S+ | [ ]-\S+ | [ ]\d+[smh]? )*
  | docker(?:[ -]compose)?[ ](?:exec|run) (?: [ ]-[evwu][ ]\S+ | [ ]-\S+ )* [ ]\S+
"""
_MOST_CHARS = 20_000


class Step:
    """One command of a line, without its redirections and whatever it is piped into."""

    def __init__(self, words: list[str], piped_into: list[list[str]], then: str) -> None:
        self.words = words
        self.piped_into = piped_into
        self.then = then  # the operator after it

    @property
    def program(self) -> str:
        """The words from the working program on: `pytest -q` for `CI=1 uv run .venv/bin/pytest -q`."""
        words = [word.replace(" ", "_") for word in self.words[:40]]
        while words:
            if "=" not in words[0]:
                words[0] = words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
            line = " ".join(words)
            launcher = re.match(_LAUNCHER, line)
            if not launcher or not line[launcher.end() :].startswith(" "):
                return line
            words = line[launcher.end() :].split()
        return ""


def steps(line: str) -> list[Step]:
    found: list[Step] = []
    pipeline: list[list[str]] = [[]]
    is_target = False
    for token in re.finditer(_TOKEN, f"{line[:_MOST_CHARS]}\n"):
        if token["word"] and not is_target:
            pipeline[-1].append(_unquoted(token["word"]))
        elif token["operator"] in ("|", "|&"):
            pipeline.append([])
        elif token["operator"] and pipeline[-1]:
            found.append(Step(pipeline[0], pipeline[1:], token["operator"]))
            pipeline = [[]]
        if not token["skip"]:
            is_target = bool(token["redirection"]) and "&" not in token["redirection"][1:]
    return found


def line_of(command: object) -> str:
    """The line that a shell was given, without the text of any file that it writes."""
    if isinstance(command, list):
        words = [word for word in command if isinstance(word, str)]
        command = words[2] if _is_shell_call(words) else " ".join(words)
    if not isinstance(command, str):
        return ""
    line = _without_heredocs(command) if "<<" in command else command
    if re.match(r"\S*sh -", line) and len(found := steps(line)) == 1 and _is_shell_call(found[0].words):
        line = found[0].words[2]
    return re.sub(_ECHO, lambda echo: f"{echo[1]} … {echo[2]}" if echo[2] else echo[0], line) if ">" in line else line


def _is_shell_call(words: list[str]) -> bool:
    return len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")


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
    return re.sub(r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)\"""", r"\1\2", word) if "'" in word or '"' in word else word
