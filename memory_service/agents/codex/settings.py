"""Where Codex keeps its hooks and its MCP servers."""

from memory_service.agents.codex import AGENT
from memory_service.agents.setup import Setup

SETUP = Setup(
    AGENT,
    "Codex",
    folder=".codex",
    sessions="sessions/**/*.jsonl*",
    hooks_file="hooks.json",
    servers_file="config.toml",
    events="SessionStart UserPromptSubmit PostToolUse SubagentStop Stop PreCompact SessionEnd",
    home_variable="CODEX_HOME",
    servers_key="mcp_servers",
    steps=("Trust the new hooks in `/hooks`. Codex skips them until you do, and again whenever they change.",),
    project_steps=("Trust the project, or Codex does not read its `.codex` folder.",),
)
