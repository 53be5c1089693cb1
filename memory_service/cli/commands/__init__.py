"""The commands, by the module that holds them."""

BY_MODULE = {
    "serving": ["serve", "start", "stop", "status", "distribute", "compact"],
    "connecting": ["connect", "disconnect", "doctor"],
    "writing": ["capture", "correct", "outcome", "link"],
    "reading": ["search", "recent", "context", "show", "lineage", "compare"],
    "sessions": ["sessions", "timeline", "turns"],
    "removing": ["forget", "prune"],
    "rescan": ["rescan"],
    "rules": ["rules"],
    "audit": ["audit", "stats"],
    "archive": ["export", "import"],
    "projects": ["projects"],
    "pausing": ["pause", "resume"],
    "users": ["share", "users"],
    "demo": ["demo"],
    "eval": ["eval"],
    "fact": ["fact"],
    "ingest": ["ingest"],
    "keys": ["keys"],
    "mcp": ["mcp"],
}
