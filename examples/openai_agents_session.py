"""An agent that finds what its user said in another chat. It needs the extra `openai-agents`, and a running service."""

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from memory_service.client import Client
from memory_service.frameworks.openai_agents import MemorySession, memory_tools

set_tracing_disabled(True)
model = ScriptedModel(  # put your own model here
    [
        [assistant_message("Noted.")],
        [function_call("search_memory", {"query": "food allergies"}, call_id="call_1")],
        [assistant_message("Try the lentil soup.")],
    ]
)

with Client() as client:
    agent = Agent("Cook", model=model, tools=memory_tools(client, user_id="ana", project="example"))
    for chat, text in (("monday", "I am allergic to peanuts."), ("friday", "What can I cook tonight?")):
        session = MemorySession(client, chat, user_id="ana", project="example")
        result = Runner.run_sync(agent, text, session=session)
        print(*(item.output for item in result.new_items if item.type == "tool_call_output_item"))
        print(result.final_output)
