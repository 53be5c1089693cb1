import { Client } from "memory-service-client";

const memory = new Client(); // MEMORY_URL and MEMORY_API_KEY, or new Client({ url, apiKey })

await memory.captureMessages({
  user_id: "ada",
  messages: [{ role: "user", content: "I am allergic to peanuts, so leave them out of my recipes." }],
});
await memory.capture({ user_id: "ada", content: "Ada cooks her recipes for four people." });

const context = await memory.context({ user_id: "ada", query: "peanuts in recipes", max_tokens: 500 });
console.log(context.text); // ready for your model's prompt
