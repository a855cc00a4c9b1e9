"""Look at a run: its log, a debugger, explanations, differences, and a web page."""
