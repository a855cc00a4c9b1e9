"""The parts of an agent's name: trust@hotel, user:asha, clock."""


def role_of(agent: str) -> str:
    return "user" if agent.startswith("user:") else agent.partition("@")[0]


def domain_of(agent: str) -> str:
    """The sub-domain, or "" for an agent of the main container."""
    return "" if agent.startswith("user:") else agent.partition("@")[2]
