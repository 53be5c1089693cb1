"""A graph that remembers each user from one run to the next. It needs the extra `langgraph`, and a running service."""

from langchain_core.language_models import FakeListChatModel
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import BaseStore

from memory_service.client import Client
from memory_service.frameworks.langgraph import MemoryStore

model = FakeListChatModel(responses=["Noted.", "Try the lentil soup."])  # put your own model here


def answer(state: MessagesState, *, store: BaseStore):
    message = state["messages"][-1]
    known = [item.value["text"] for item in store.search(("notes",), query=message.text, limit=3)]
    print("Known:", known)
    store.put(("notes",), message.id, {"text": message.text})
    return {"messages": model.invoke([("system", f"The user said before: {known}"), message])}


with Client() as client:
    store = MemoryStore(client, user_id=lambda: get_config()["configurable"]["user_id"], project="example")
    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(store=store)
    for text in ("I am allergic to peanuts.", "What food can I eat?"):
        reply = graph.invoke({"messages": [("user", text)]}, {"configurable": {"user_id": "ana"}})
        print(reply["messages"][-1].text)
