"""Where documents come from: folders, files, pages and feeds, and the rules on what is read."""
