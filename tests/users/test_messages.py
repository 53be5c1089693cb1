"""Conversations, as the OpenAI and Anthropic APIs shape them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.capture.messages import parts_of
from memory_service.capture.resending import Conversation
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.users import CaptureMessages

ALLERGY = "btw im allergic to peanuts, can you suggest a snack?"
SNACK = "Try roasted chickpeas, or an apple with cheese."
OPENAI = [
    {"role": "system", "content": "You are a helpful cook."},
    {"role": "user", "content": "hi!"},
    {"role": "user", "content": [{"type": "text", "text": ALLERGY}, {"type": "image_url", "image_url": {"url": "x"}}]},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": {"name": "snacks", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "chickpeas, apples"},
    {"role": "assistant", "content": SNACK},
    {"role": "user", "content": "thanks"},
]
ANTHROPIC = [
    {"role": "user", "content": ALLERGY},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "name": "snacks", "input": {}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "chickpeas"}]}]},
    {"role": "assistant", "content": [{"type": "text", "text": SNACK}]},
]


async def send(api, messages, **fields):
    return await api.ok("POST", "/v1/capture/messages", {"messages": messages, "user_id": "ana"} | fields)


def said(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


@pytest.mark.parametrize(("messages", "noise"), [(OPENAI, 5), (ANTHROPIC, 2)], ids=["openai", "anthropic"])
async def test_what_was_said_is_recalled_and_the_rest_is_noise(api, messages, noise):
    stored = (await send(api, messages))["stored"]
    assert [(one["content"], one["kind"], one["tier"]) for one in stored if not one["noise"]] == [
        (ALLERGY, "durable_memory", "warm"),
        (SNACK, "durable_memory", "warm"),
    ]
    assert sum(one["noise"] for one in stored) == noise
    question = "what food allergies does the user have?"
    assert (await api.found(question, user_id="ana"))[0] == ALLERGY
    assert "said by the user, session" in (await api.context(question, user_id="ana"))["text"]
    assert await api.found(question, user_id="ben") == []
    assert ALLERGY in (await api.context(user_id="ana"))["text"].partition("## Latest messages")[2]


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("can u fix my cv? im a nurse btw", "what is the user's job?"),
        ("we just moved to Lyon, any tips for the weekend?", "where does the user live?"),
        ("hi im Tomek, need help with an email", "who am I?"),
        ("Ich habe Flugangst, geht das auch mit dem Zug?", "what is the user afraid of?"),
        ("Rex keeps chewing the sofa, he's a 1yo labrador", "用户养了什么宠物？"),
    ],
)
async def test_what_a_user_told_in_passing_is_found_by_a_question_about_them(api, message, question):
    await api.note("Refunds take five working days.", shared=True)
    await send(api, said(message))
    assert await api.found(question, user_id="ana") == [message]
    assert message in (await api.context(question, user_id="ana"))["text"]
    assert await api.found(question, user_id="ben") == []
    assert await api.found("explain quantum tunnelling", user_id="ana") == []


@pytest.mark.parametrize("session", [{}, {"session_id": "chat-1"}])
async def test_a_conversation_sent_again_adds_only_its_new_turns(api, session):
    texts = ["I moved to Porto.", "How is it?", "It rains a lot.", "How is it?", "My dog is called Pico."]
    await send(api, said(*texts[:2]), **session)
    again = await send(api, said(*texts), **session)
    assert ([one["content"] for one in again["stored"]], again["known"]) == (texts[2:], 2)
    assert await api.listed(user_id="ana", include_noise=True) == texts[::-1]
    assert len((await send(api, said(*texts), user_id="ben", **session))["stored"]) == len(texts)


@pytest.mark.parametrize(
    "opening", [said("hi!", "Hello, how can I help?"), [{"role": "assistant", "content": "I am Cook. Ask away."}]]
)
async def test_conversations_that_open_with_the_same_greetings_are_two_sessions(api, opening):
    await send(api, opening)
    chats = [said(request, "Is that for two?", "It is for four.") for request in ("I need a cake.", "I need a soup.")]
    replies = [await send(api, [*opening, *chat]) for chat in chats]
    assert [len(reply["stored"]) for reply in replies] == [3, 3]
    assert replies[0]["session_id"] != replies[1]["session_id"]
    assert (await send(api, [*opening, *chats[0]]))["stored"] == []


BOOKINGS = said(
    *("Book Monday", "How many people?", "Two", "Indoors?", "Yes", "Monday is booked"),
    *("Book Friday too", "How many people?", "Two", "On the terrace?", "Yes", "Friday is booked"),
)
NAMED = {"session_id": "chat-1"}


async def kept(api):
    """The texts of each session, both in order."""
    sessions = {}
    for one in reversed((await api.ok("GET", "/v1/recent", user_id="ana", include_noise=True, limit=99))["results"]):
        sessions.setdefault(one["session_id"], []).append(one["content"])
    return list(sessions.values())


def texts(messages):
    return [one["content"] for one in messages]


@pytest.mark.parametrize(
    ("session", "step", "window"),
    [
        (NAMED, 1, 1),
        (NAMED, 2, 2),
        *((one, *sizes) for one in ({}, NAMED) for sizes in ((1, 2), (2, 3), (2, 4), (1, 99))),
    ],
)
async def test_each_message_is_stored_once_however_much_history_comes_with_it(api, session, step, window):
    for stop in range(step, len(BOOKINGS) + 1, step):
        await send(api, BOOKINGS[max(stop - window, 0) : stop], **session)
        assert (await send(api, BOOKINGS[max(stop - window, 0) : stop], **session))["stored"] == []
    assert (await send(api, BOOKINGS, **session))["stored"] == []
    assert await kept(api) == [texts(BOOKINGS)]
    assert await api.listed(user_id="ana") == texts(BOOKINGS)[::-1]


@pytest.mark.parametrize("session", [{}, NAMED])
async def test_an_edited_turn_or_another_answer_adds_only_itself(api, session):
    start = ["I need a flight", "Where to?"]
    for ending in (["Oslo", "On which day?"], ["Bergen", "When?"], ["Bergen", "What date?", "3 May", "Booked"]):
        await send(api, said(*start, *ending), **session)
    assert await kept(api) == [[*start, "Oslo", "On which day?", "Bergen", "When?", "What date?", "3 May", "Booked"]]


@pytest.mark.parametrize("answer", ["For how many?", "What is in the fridge?"])
async def test_conversations_that_open_with_the_same_request_are_two_sessions(api, answer):
    first = said("Plan my dinner", "For how many?", "Four", "Any allergies?", "Sesame", "Then make a risotto.")
    second = said("Plan my dinner", answer, "Only me, and leeks", "Any allergies?", "Shellfish")
    for chat in (first, second, first, second):
        await send(api, chat)
    assert await kept(api) == [texts(first), texts(second)]


@pytest.mark.parametrize("session", [{}, NAMED])
async def test_a_forgotten_message_does_not_return_with_a_window_or_another_answer(api, session):
    chat = said("I have gout", "Since when?", "Last May", "Avoid beer.", "And wine?", "A little.")
    await api.ok("DELETE", f"/v1/memories/{(await send(api, chat[:4], **session))['stored'][0]['id']}")
    for again in (chat[:1], chat[:5], chat[2:], said("I have gout", "Does it hurt?", "At night")):
        await send(api, again, **session)
    stored = await api.listed(user_id="ana", include_noise=True)
    assert stored[::-1] == [*texts(chat[1:]), "Does it hurt?", "At night"]


@pytest.mark.parametrize("field", [{"name": "Bo"}, {"occurred_at": "2026-03-08"}])
async def test_the_same_words_of_another_speaker_or_day_are_another_message(api, field):
    (message,) = said("I ran 5 km today")
    replies = [await send(api, [one], **NAMED) for one in (message, message | field, message | field)]
    assert [len(reply["stored"]) for reply in replies] == [1, 1, 0]


async def test_a_short_answer_to_a_question_is_recalled_and_courtesies_are_not(api):
    chat = ["Bonjour !", "Do you smoke?", "No.", "Where do you live?", "Nice", "Anything else?", "Danke", "Bye", "yes"]
    await send(api, said(*chat))
    assert (await api.listed(user_id="ana"))[::-1] == chat[1:6]
    assert "No." in (await api.context("does the user smoke?", user_id="ana"))["text"]


async def test_an_erased_user_can_say_the_same_anew_but_their_old_session_stays_out(api):
    for session in ({}, {"session_id": "chat-1"}):
        await send(api, said(ALLERGY), **session)
    await api.ok("DELETE", "/v1/users/ana")
    assert (await send(api, said(ALLERGY), session_id="chat-1"))["stored"] == []
    assert [len((await send(api, said(ALLERGY)))["stored"]) for _ in range(2)] == [1, 0]


async def test_a_forgotten_message_does_not_return_with_its_conversation(api):
    first, _ = (await send(api, said(ALLERGY, SNACK)))["stored"]
    await api.ok("DELETE", f"/v1/memories/{first['id']}")
    await send(api, said(ALLERGY, SNACK))
    assert await api.listed(user_id="ana") == [SNACK]


async def test_the_answer_to_a_question_is_found_by_the_question_before_it(api):
    await send(
        api, said("I went out with the children.", "Where did you spend your holiday?", "In Madeira, two weeks.")
    )
    assert "In Madeira, two weeks." in (await api.found("where did the user spend the holiday?", user_id="ana"))[:2]


async def test_a_bad_message_is_named_and_nothing_is_stored(api):
    body = {"messages": [*said(ALLERGY), {"role": "robot", "content": "Beep"}], "user_id": "ana"}
    response = await api.send_json("POST", "/v1/capture/messages", body)
    assert (response.status_code, "messages[1].role" in response.json()["detail"]) == (422, True)
    assert await api.listed(user_id="ana") == []


_WORDS = st.sampled_from(["user", "assistant", "tool", "text", "tool_use", "tool_result", "function"])
_KEYS = st.sampled_from(["role", "content", "type", "text", "tool_calls", "function", "input", "name", "occurred_at"])
_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(st.lists(st.builds(lambda role, rest: {"role": role} | rest, _WORDS, st.dictionaries(_KEYS, _JSON)), max_size=3))
def test_any_messages_give_distinct_captures_or_a_refusal(messages):
    with suppress(ServiceError):
        parts = parts_of(CaptureMessages(messages=messages))
        _, keys = Conversation(parts, "ana", None).placed_among({})
        assert len(set(keys)) == len(parts)
        assert all(one.text.strip() for one in parts)


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({"role": "user", "parts": [{"text": ALLERGY}]}, "content"),
        ({"role": "assistant", "content": "", "parts": [{"type": "text", "text": SNACK}]}, "content"),
        ({"role": "user", "content": [{"text": ALLERGY}]}, "content"),
        ({"role": "user", "content": [{"type": "text", "content": ALLERGY}]}, "content"),
        ({"role": "user", "body": ALLERGY}, "content"),
        ({"type": "human", "content": ALLERGY}, "role"),
        ({"type": "human", "data": {"content": ALLERGY}}, "role"),
    ],
)
def test_a_message_of_another_format_is_refused_and_not_lost(message, field):
    with pytest.raises(ServiceError, match=rf"messages\[0\]\.{field}"):
        parts_of(CaptureMessages(messages=[message]))


def test_what_holds_no_text_does_not_stop_its_conversation():
    silent = [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "web_search_call", "status": "completed"},
        {"role": "assistant"},
        {"role": "user", "content": [{"type": "image", "source": {}}]},
    ]
    assert [one.text for one in parts_of(CaptureMessages(messages=[*silent, *said(ALLERGY)]))] == [ALLERGY]


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None, "audio": {"id": "a1", "transcript": SNACK}}, SNACK),
        ({"content": [{"type": "output_audio", "transcript": SNACK}]}, SNACK),
        ({"content": f"<think>No nuts,\nthen.</think>\n{SNACK}"}, SNACK),
        ({"content": None, "function_call": {"name": "snacks", "arguments": "{}"}}, "Tool call: snacks {}"),
    ],
)
def test_the_text_of_an_answer_is_read_wherever_its_api_puts_it(message, text):
    assert [one.text for one in parts_of(CaptureMessages(messages=[{"role": "assistant"} | message]))] == [text]


async def test_a_briefing_says_who_said_what(api):
    await send(api, said(ALLERGY, SNACK))
    text = (await api.context(user_id="ana"))["text"]
    assert f"said by the user\n {ALLERGY}" in text
    assert f"said by the assistant\n {SNACK}" in text


async def test_a_message_is_found_by_the_name_of_who_said_it(api):
    names = ["Ana", "Ben", *(f"Guest {number}" for number in range(10))]  # the last few are embedded at once
    await send(
        api,
        [{"role": "user", "name": name, "content": f"I am moving house{'!' * at}"} for at, name in enumerate(names)],
    )
    await api.embedded()
    for name in ("Ana", "Ben"):
        (best, other, *_) = (await api.search(f"is {name} relocating?", user_id="ana", explain=True))["results"]
        assert (best["metadata"]["name"], best["explain"]["cosine"] > other["explain"]["cosine"] + 0.1) == (name, True)
