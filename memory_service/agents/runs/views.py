"""How much of a step's output a command line shows: through its pipes, or from the log that it wrote."""

import re

from memory_service.agents.runs.shell import Step

_GREPS = (["grep"], ["egrep"], ["rg"])
# They change no line, and drop none but blank ones, warnings and the lines at one end.
_KEEPS_ERRORS = r"""(?xi)
    (?: head | tail | tee | cat ) (?:[ ].*)? | sed[ ]-n[ ]1,\d+p
  | grep[ ]-\w*v\w*[ ] (?: (?: \^(?:\\s\*)?\$ | \^?(?:npm[ ])?warn(?:ing)?:? | deprecat\w+ ) (?:\\?\|)? )+
"""
_CUTS = {"head": r"head\b\D*(\d{0,9})|sed -n 1,(\d{1,9})p", "tail": r"tail\b\D*(\d{0,9})"}


class View:
    """`filters` are the commands that stand between the step and the reader, and `choosers` those that may drop
    an error. Of a hidden step some output went to a file that the line does not show.
    """

    def __init__(self, step: Step, later: list[Step]) -> None:
        files = {file for way, file in step.redirections.items() if not way.startswith("<")}
        readers = [one for one in later if not files.isdisjoint([*one.words[1:], one.redirections.get("<")])]
        self.readers = [] if step.piped_into else readers
        self.filters = list(step.piped_into)
        for one in self.readers[:1]:
            self.filters += [["cat"] if one.words[0] == "echo" else one.words, *one.piped_into]
        self.is_hidden = bool(files) and (len(files), len(self.readers)) != (1, 1)
        self.choosers = [words for words in self.filters if not re.fullmatch(_KEEPS_ERRORS, " ".join(words))]

    def kept_lines(self, end: str) -> int:
        """How many lines a `head` or a `tail` keeps; 0 if there is none."""
        cuts = (re.match(_CUTS[end], " ".join(words)) for words in self.filters)
        return min((int(cut[cut.lastindex or 0] or 10) for cut in cuts if cut), default=0)

    def greps(self, pattern: str) -> bool:
        """Whether it chooses lines only by a `grep` for this."""
        if len(self.choosers) != 1 or (words := self.choosers[0])[:1] not in _GREPS:
            return False
        is_inverted = any(re.fullmatch(r"-[a-zA-Z]*[vcq]\w*", word) for word in words)
        return not is_inverted and any(re.search(pattern, word) for word in words[1:])
