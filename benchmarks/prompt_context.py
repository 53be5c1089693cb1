"""How often a prompt brings context: when a record answers it, and when it is about something else.

    python benchmarks/prompt_context.py SET.json KINDS.jsonl

The set's records are stored, and its questions are sent as prompts, each in a session of its own. So are the
`user_prompt` items of the second file, which were typed in other projects. MEMORY_MODEL chooses the model.
"""

import argparse
import json
from pathlib import Path
from uuid import uuid4

from memory_service.cli.throwaway import throwaway_service
from memory_service.evaluation.running import wait_for_embeddings


def context_for(client, prompt):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": str(uuid4()), "prompt": prompt}
    added = client.hook(agent="claude-code", payload=payload).hook_specific_output
    return added.additional_context if added else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("kinds", type=Path)
    arguments = parser.parse_args()
    retrieval_set = json.loads(arguments.set.read_bytes())
    items = [json.loads(line) for line in arguments.kinds.read_bytes().splitlines() if line.strip()]
    records, questions = retrieval_set["records"], retrieval_set["questions"]
    with throwaway_service() as client:
        stored = client.capture_batch([{"content": one["content"], "kind": "durable_memory"} for one in records])
        ids = {one["id"]: str(result.memory.id) for one, result in zip(records, stored.results, strict=True)}
        wait_for_embeddings(client)
        asked = [(context_for(client, one["query"]), one["evidence"]) for one in questions]
        others = [context_for(client, item["content"]) for item in items if item["kind"] == "user_prompt"]
    answered = sum(any(ids[key] in text for key in evidence) for text, evidence in asked)
    print(f"{len(asked)} questions: {sum(bool(text) for text, _ in asked)} brought context, {answered} with the answer")
    print(f"{len(others)} unrelated prompts: {sum(map(bool, others))} brought context")


if __name__ == "__main__":
    main()
