"""The simulated Delhi: its places, its tourists and its attackers."""
