"""Telling what a person or an agent wrote from what programs put around it."""

import re

# Blocks that an editor or the agent itself adds.
_WRAPPERS = (
    "ide_opened_file ide_selection ide_diagnostics hook_context local-command-caveat local-command-stdout "
    "local-command-stderr bash-stdout bash-stderr command-message environment_context user_instructions "
    "additional_data attached_files turn_aborted session_context"
).split()
_NOBODYS_WORDS = ("system-reminder", "system_instruction", "system-instruction", "persisted-output")
_IMAGE = r"data:[\w.+-]{1,40}/[\w.+-]{1,80};base64,[A-Za-z0-9+/=]++"


def typed(prompt: str) -> str:
    """What the person wrote. Empty if they wrote nothing."""
    prompt = said(prompt)
    for tag in _WRAPPERS:
        prompt = split(prompt, tag)[0]
    if names := split(prompt, "command-name")[1]:
        return " ".join([names[0], *split(prompt, "command-args")[1]]).strip()
    return "" if prompt.strip() == "[image]" else prompt.strip()


def said(text: str) -> str:
    """Any message, without the blocks that were slipped into it and the bytes of its images."""
    for tag in _NOBODYS_WORDS:
        text = split(text, tag)[0]
    return (re.sub(_IMAGE, "[image]", text) if ";base64," in text else text).strip()


def fingerprint(text: str) -> str:
    """The same for a text by any route, whatever that does to its spacing and its markup."""
    return re.sub(r"\W+", "", unescaped(text))


def unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def inside(text: str, tag: str) -> str:
    return "\n".join(split(text, tag)[1]).strip()


def split(text: str, tag: str) -> tuple[str, list[str]]:
    """The text outside the blocks of a tag, and inside each. A tag that is never closed was typed, and stays."""
    outside, blocks, position = [], [], 0
    while (start := text.find(f"<{tag}>", position)) >= 0 and (end := text.find(f"</{tag}>", start)) >= 0:
        outside.append(text[position:start])
        blocks.append(text[start + len(tag) + 2 : end])
        position = end + len(tag) + 3
    return "".join(outside) + text[position:], blocks
