"""The paper's seven agents, and the system that runs them."""
