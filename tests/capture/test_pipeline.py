from datetime import UTC, datetime
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.capture import names
from memory_service.capture.pipeline import prepare
from memory_service.protocol.memories import Capture

NOTE = "We use advisory locks for the billing queue."

odd_names = st.text(st.sampled_from("aZİß+/# \t\u200b\u0301支:"), max_size=12)
odd_tags = st.lists(st.builds(str.__add__, st.sampled_from(["", "Project:", " track : ", "BRANCH:"]), odd_names))


def placed(content=NOTE, **fields):
    now = datetime(2026, 5, 1, tzinfo=UTC)
    return prepare(Capture(content, **fields), memory_id=UUID(int=1), now=now, principal="local")


@pytest.mark.parametrize(
    ("fields", "kind", "basis"),
    [
        ({"thought_type": "Hand-Off", "source": "hook"}, "dispatch_summary", "thought_type"),
        ({"thought_type": "Execution Fact"}, "execution_fact", "thought_type"),
        ({"thought_type": "note", "source": "Test_Runner"}, "execution_fact", "source"),
        ({"source": "HOOK:user_prompt_submit"}, "user_prompt", "source"),
        ({"source": "hook:SubagentStop"}, "dispatch_summary", "source"),
        ({"source": "hook:SomethingNew"}, "hook_event", "source"),
        ({"source": "git hook"}, "hook_event", "source"),
        ({"content": "can you run the tests again?", "source": "api"}, "user_prompt", "content"),
    ],
)
def test_the_first_sign_decides_the_kind(fields, kind, basis):
    memory = placed(**fields).memory
    assert (memory.kind, memory.placement.basis) == (kind, basis)


@pytest.mark.parametrize("source", ["webhook-docs", "prompt-engineering-guide", "webhook", "hooks-manual", "mcp"])
def test_a_source_that_only_mentions_noise_is_none(source):
    assert placed(source=source).memory.kind == "durable_memory"


@pytest.mark.parametrize(
    "content", ["hello world", "test", "note 1", "a", "Pool size is 20", "Always run lint before a push."]
)
def test_weak_evidence_hides_nothing(content):
    assert not placed(content).memory.noise


def test_projects_keep_their_other_characters():
    assert [names.project(name) for name in ("C++", "c#", " North/API", "支付", " \u200b")] == [
        *("c++", "c#", "north/api", "支付", "default")
    ]


@given(odd_names, odd_names, odd_names, odd_names, odd_tags)
def test_canonical_tags_mirror_the_fields_and_a_record_can_be_sent_back(project, track, branch, agent_id, tags):
    memory = placed(project=project, track=track, branch=branch, agent_id=agent_id, tags=tags[:60], source="ci").memory
    fields = {name: getattr(memory, name) for name in ("project", "track", "branch")}
    canonical = [tag for tag in memory.tags if tag.partition(":")[0] in fields and ":" in tag]
    assert canonical == sorted(f"{name}:{value}" for name, value in fields.items() if value)
    assert memory.tags == sorted(set(memory.tags))
    again = placed(**fields, agent_id=memory.agent_id, tags=memory.tags, source="ci")
    assert (again.memory, again.removed_tags) == (memory, [])
