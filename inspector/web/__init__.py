"""The web page of `tourtrust inspect`: a server, the data behind each view, and static files."""
