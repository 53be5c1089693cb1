"""What a shell command did that is worth remembering: a run with its verdict, commits and pull requests.

Nothing here knows an agent. A command is given as the shell got it, with its here-documents.
"""

from memory_service.agents.runs.commits import Message, commits_of
from memory_service.agents.runs.results import Run, run_of

__all__ = ["Message", "Run", "commits_of", "run_of"]
