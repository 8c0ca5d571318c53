"""From a file's bytes to a store's rows: parsing in a child process, chunking, saving and embedding."""
