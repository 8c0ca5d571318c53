"""Small helpers that every layer uses, such as times and progress."""
