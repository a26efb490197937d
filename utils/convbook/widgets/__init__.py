"""The course's widgets. Each works on its own in any notebook."""
