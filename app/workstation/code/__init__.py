"""The Code screen: history, nodes, source and activity."""
