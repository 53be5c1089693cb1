"""Where Gemini CLI keeps its hooks and its MCP servers."""

from pathlib import Path

from memory_service.agents.gemini import AGENT
from memory_service.agents.setup import Json, Setup


class _Setup(Setup):
    def user_folder(self) -> Path:
        return (self.moved_home() or Path.home()) / self.folder

    def hook(self, event: str, command: str) -> Json:
        milliseconds = self.seconds(event) * 1000
        return {"hooks": [{"type": "command", "command": command, "timeout": milliseconds, "name": "memory"}]}


SETUP = _Setup(
    AGENT,
    "Gemini CLI",
    folder=".gemini",
    sessions="tmp/*/chats/**/*.jsonl",
    hooks_file="settings.json",
    servers_file="settings.json",
    events="SessionStart BeforeAgent AfterTool AfterAgent Notification SessionEnd",
    home_variable="GEMINI_CLI_HOME",
    steps=("Trust the folders that you work in, and allow the memory tools when it asks.",),
    project_steps=("Accept its warning about the project's new hooks.",),
)
