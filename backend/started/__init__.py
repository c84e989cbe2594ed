"""Agents that the host starts and speaks to, through the Agent Client Protocol."""
