"""Small helpers that every layer uses: times, and progress."""
