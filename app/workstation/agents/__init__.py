"""The Agents screen, and writing to an agent."""
