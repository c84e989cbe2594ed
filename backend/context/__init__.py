"""What stands between any tool and the agent: search, the response cache, the gateway, Lua and the prompt."""
