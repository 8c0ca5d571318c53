"""All that differs between Linux, macOS and Windows. Code outside this folder does not ask which system it is on."""
