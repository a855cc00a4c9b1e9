"""The papers' equations, as pure functions over arrays. Nothing here knows of agents or SQL."""
