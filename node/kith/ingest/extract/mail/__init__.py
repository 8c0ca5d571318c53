"""Messages, the files that hold them, and the calendars and address books that travel with them."""
