"""JADE's ideas on Mesa: messages, agents, containers, a directory and a simulated clock."""
