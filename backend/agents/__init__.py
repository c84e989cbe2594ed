"""The agents of a workspace: who is here, what they do, their messages and their to-do lists."""
